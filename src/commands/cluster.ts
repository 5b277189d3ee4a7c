import { type Aws, assertAccount, connect, defaultRegion } from "../aws/session.ts";
import { buildConfig, readSource, type Source } from "../config/source.ts";
import type { Config } from "../model/config.ts";
import { Refusal } from "../model/errors.ts";
import type { Spec } from "../model/spec.ts";
import { type ClusterRecord, readRecord } from "../state/record.ts";
import { clusterStore, openState, stateTag } from "../state/store/index.ts";
import type { Store } from "../state/store/types.ts";
import type { Invocation } from "../ui/invocation.ts";
import { noName } from "./identity.ts";

/** The cluster that a command is about. */
export interface Target {
  name: string;
  aws: Aws;
  source: Source;
  /** The state of all clusters, and this one's part of it. */
  state: Store;
  store: Store;
  record?: ClusterRecord;
}

async function nameAndRegion(invocation: Invocation, source: Source): Promise<{ name: string; region?: string }> {
  const { name, region } = source;
  const known = region ?? (await defaultRegion(invocation.flags.profile));
  if (name && (known || !invocation.interactive)) return { name, region: known };
  if (!invocation.interactive) throw noName();
  const { askIdentity } = await import("../ui/wizard.ts");
  return askIdentity(invocation, { name, region, defaultRegion: known });
}

/** Reads nothing of the state, so it needs no permission. */
export async function locateTarget(invocation: Invocation): Promise<Omit<Target, "record">> {
  const { flags, io } = invocation;
  const source = await readSource(flags, io);
  const { name, region } = await nameAndRegion(invocation, source);
  const aws = await connect({ region, profile: flags.profile });
  assertAccount(aws, name, source.account);
  const state = await openState(aws, source.state, io.cwd);
  const store = clusterStore(state, aws.region, name);
  return { name, aws, source: { ...source, name, region: aws.region }, state, store };
}

export async function openTarget(invocation: Invocation): Promise<Target> {
  const target = await locateTarget(invocation);
  const record = await readRecord(target.store);
  assertAccount(target.aws, target.name, record?.spec.account);
  return { ...target, record };
}

/** For a command that needs the cluster to exist. */
export async function openCluster(invocation: Invocation): Promise<Required<Target>> {
  const target = await openTarget(invocation);
  if (target.record) return { ...target, record: target.record };
  const { whereabouts } = await import("./not-found.ts");
  const { name, aws, state } = target;
  throw new Refusal("no-such-cluster", `There is no cluster ${name} in ${aws.region} in the state at ${state.url}.`, {
    hint: await whereabouts(invocation, target),
  });
}

export const configOf = ({ flags }: Invocation, { source, record }: Target): Config =>
  buildConfig(source, flags, record?.config);

/** `previous` holds the choices to keep. With `moveTo`, the version moves, and images and add-ons with it. */
export async function specOf(target: Target, config: Config, previous?: Spec, moveTo?: string): Promise<Spec> {
  const { resolveSpec } = await import("../resolve/index.ts");
  return resolveSpec(config, { aws: target.aws, state: stateTag(target.state), previous, moveTo });
}

export async function resolveTarget(invocation: Invocation, target: Target): Promise<{ config: Config; spec: Spec }> {
  const config = configOf(invocation, target);
  return { config, spec: await specOf(target, config, target.record?.spec) };
}

export const declined = (): Refusal =>
  new Refusal("declined", "Nothing was changed.", { hint: "Run it again when you are ready." });
