import type { Plan, Resource } from "./plan.ts";
import { fieldNamed, type Schema } from "./shape.ts";
import { idOf, outputsOf, type State, stateIn } from "./state.ts";
import { failureOf, succeeded } from "./terraform.ts";
import { type Bag, pack } from "./values.ts";

export interface Applied {
  id: string;
  outputs: Bag;
  /** Set when the operation failed and the resource exists all the same. */
  failure?: string;
}

/** Where SDKv2 keeps a resource's timeouts, in nanoseconds, among its private data. */
const TIMEOUTS = "e2bfb730-ecaa-11e6-8f88-34363bc7c4c0";

/** The private data with the `customTimeouts` option applied, which works only for timeouts that SDKv2 declares. */
function timed(schema: Schema, data: Buffer | undefined, operation: string, seconds: number): Buffer | undefined {
  const declared = fieldNamed(schema, "timeouts")?.shape;
  if (!seconds || schema.framework || declared?.kind !== "object" || !fieldNamed(declared, operation)) return data;
  const meta = JSON.parse(data?.toString() || "{}");
  return Buffer.from(JSON.stringify({ ...meta, [TIMEOUTS]: { ...meta?.[TIMEOUTS], [operation]: seconds * 1e9 } }));
}

export function preview(schema: Schema, { planned }: Plan): Applied {
  return { id: idOf(planned), outputs: outputsOf(schema, planned) };
}

export async function apply({ terraform, schema, urn }: Resource, plan: Plan, seconds: number): Promise<Applied> {
  const { config, prior, planned } = plan;
  const reply = await terraform.call("ApplyResourceChange", {
    type: schema.type,
    config: pack(config),
    prior: pack(prior?.value ?? null),
    next: pack(planned.value),
    private: timed(schema, planned.private, prior ? "update" : "create", seconds),
  });
  const failure = failureOf(reply, `${prior ? "updating" : "creating"} ${urn}`);
  const state = stateIn(reply);
  // The bridge records nothing of a framework resource whose operation failed.
  if (failure && schema.framework) throw new Error(failure);
  if (!state || !idOf(state)) throw new Error(failure ?? `the provider reported that ${urn} does not exist`);
  return { id: idOf(state), outputs: outputsOf(schema, state), failure };
}

export async function remove({ terraform, schema, urn }: Resource, prior: State, seconds: number): Promise<void> {
  const reply = await terraform.call("ApplyResourceChange", {
    type: schema.type,
    config: pack(null),
    prior: pack(prior.value),
    next: pack(null),
    private: timed(schema, prior.private, "delete", seconds),
  });
  succeeded(reply, `deleting ${urn}`);
}
