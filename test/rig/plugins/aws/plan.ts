import type { AttributePath } from "./protocol.ts";
import type { Schema, Shape } from "./shape.ts";
import { type State, stateIn } from "./state.ts";
import { succeeded, type Terraform } from "./terraform.ts";
import { type Bag, fingerprint, isBag, pack, toTerraform, UNKNOWN, type Value } from "./values.ts";

export interface Resource {
  terraform: Terraform;
  schema: Schema;
  urn: string;
}

export interface Plan {
  config: Bag;
  prior?: State;
  planned: State;
  replace: AttributePath[];
}

export async function plan({ terraform, schema, urn }: Resource, inputs: Bag, prior?: State): Promise<Plan> {
  const config = toTerraform(inputs, schema) as Bag;
  const reply = await terraform.call("PlanResourceChange", {
    type: schema.type,
    config: pack(config),
    prior: pack(prior?.value ?? null),
    next: pack(propose(prior?.value ?? null, config, schema)),
    private: prior?.private,
  });
  return { config, prior, planned: stateIn(succeeded(reply, `diffing ${urn}`)) as State, replace: reply.replace };
}

/** Terraform's "proposed new state": the configuration, with computed values carried over from the prior state. */
function propose(prior: Value, config: Value, shape: Shape): Value {
  if (shape.kind === "object" && isBag(prior) && isBag(config)) {
    return Object.fromEntries(
      shape.fields.map(({ terraform: name, shape: inner, computed, block }) => {
        const [old = null, wanted = null] = [prior[name], config[name]];
        return [name, block ? propose(old, wanted, inner) : (wanted ?? (computed ? old : null))];
      }),
    );
  }
  if (!("each" in shape) || !Array.isArray(prior) || !Array.isArray(config)) return config;
  const { each } = shape;
  if (shape.kind === "list") return config.map((wanted, index) => propose(prior[index] ?? null, wanted, each));
  return config.map(
    (wanted) => prior.find((old) => fingerprint(propose(old, wanted, each), each) === fingerprint(old, each)) ?? wanted,
  );
}

/** The inputs, with the stored output at each of the `ignoreChanges` paths. */
export function ignoring(inputs: Bag, outputs: Bag, paths: string[]): Bag {
  const steps = (path: string): string[] =>
    [...path.matchAll(/\[("(?:\\.|[^"])*")\]|[^.[\]]+/g)].map(([step, quoted]) => (quoted ? JSON.parse(quoted) : step));
  return paths.reduce((result, path) => restore(result, outputs, steps(path)) as Bag, inputs);
}

function restore(wanted: Value, old: Value, [step, ...rest]: string[]): Value {
  if (step === undefined) return old;
  if (wanted === UNKNOWN || typeof wanted !== "object" || typeof old !== "object" || !wanted || !old) return wanted;
  const result = structuredClone(wanted) as Bag;
  for (const key of step === "*" ? Object.keys({ ...old, ...wanted }) : [step]) {
    if (Array.isArray(wanted) && !(key in wanted)) continue;
    result[key] = restore(result[key] ?? null, (old as Bag)[key] ?? null, rest);
  }
  return result;
}
