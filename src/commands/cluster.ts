import { assertAccount, connect, defaultRegion } from "../aws/session.ts";
import { buildConfig, readSource, type Source } from "../config/source.ts";
import type { Config } from "../model/config.ts";
import { Refusal } from "../model/errors.ts";
import type { ClusterRef } from "../operations/target.ts";
import { lastApplied, latestRevision, readRecord } from "../state/record.ts";
import { clusterStore, openState } from "../state/store/index.ts";
import { commandLine } from "../ui/command-line.ts";
import type { Invocation } from "../ui/invocation.ts";
import { noName } from "./identity.ts";

/** The cluster that a command is about, and the file or flags that named it. */
export interface NamedCluster extends ClusterRef {
  source: Source;
}

async function nameAndRegion(invocation: Invocation, source: Source): Promise<{ name: string; region?: string }> {
  const { name, region } = source;
  const known = region ?? (await defaultRegion(invocation.flags.profile));
  if (name && (known || !invocation.interactive)) return { name, region: known };
  if (!invocation.interactive) throw noName();
  const { askIdentity } = await import("../ui/wizard.ts");
  return askIdentity(invocation, { name, region, defaultRegion: known });
}

/** It reads nothing of the state, so it needs no permission. */
export async function locateCluster(invocation: Invocation): Promise<NamedCluster> {
  const { flags, io } = invocation;
  const source = await readSource(flags, io);
  const { name, region } = await nameAndRegion(invocation, source);
  const aws = await connect({ region, profile: flags.profile });
  assertAccount(aws, name, source.account);
  const state = await openState(aws, source.state, io.cwd);
  const naming = { name, region: aws.region, file: flags.file, profile: flags.profile, state: flags.state };
  return {
    name,
    aws,
    source: { ...source, name, region: aws.region },
    state,
    store: clusterStore(state, aws.region, name),
    commandFor: (command) => commandLine(command, naming),
  };
}

/** Locates the cluster and reads its record, if it has one. */
export async function openNamedCluster(invocation: Invocation): Promise<NamedCluster> {
  const cluster = await locateCluster(invocation);
  const record = await readRecord(cluster.store);
  assertAccount(cluster.aws, cluster.name, record && latestRevision(record).spec.account);
  return { ...cluster, record };
}

/** The same, for a command that needs the cluster to exist. */
export async function openRecordedCluster(invocation: Invocation): Promise<Required<NamedCluster>> {
  const cluster = await openNamedCluster(invocation);
  const { name, aws, state, record } = cluster;
  if (record) return { ...cluster, record };
  const { notFoundHint } = await import("./not-found.ts");
  throw new Refusal("no-such-cluster", `There is no cluster ${name} in ${aws.region} in the state at ${state.url}.`, {
    hint: await notFoundHint(invocation, cluster),
  });
}

/** What a run that failed had wanted is no base for the next one. */
export const recordedConfig = ({ record }: NamedCluster): Config | undefined => record && lastApplied(record).config;

export const configOf = ({ flags }: Invocation, cluster: NamedCluster): Config =>
  buildConfig(cluster.source, flags, recordedConfig(cluster));
