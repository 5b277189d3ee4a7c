import type { Live } from "../aws/live.ts";
import type { Aws } from "../aws/session.ts";
import { Refusal } from "../model/errors.ts";
import type { Run } from "../stacks/run.ts";
import { withRun } from "../stacks/run.ts";
import type { Snapshot } from "../stacks/snapshot.ts";
import { awsResources, controlPlaneOf } from "../state/checkpoint.ts";
import { RESTORE_FROM_BUCKET } from "../state/copies.ts";
import { isFinished } from "../state/record.ts";
import type { ClusterRecord } from "../state/record-schema.ts";
import type { Store } from "../state/store/types.ts";

/** A cluster by name, which need not exist, and the place where its state is kept. */
export interface ClusterRef {
  name: string;
  aws: Aws;
  /** The state of all clusters, and this one's part of it. */
  state: Store;
  store: Store;
  record?: ClusterRecord;
  /** Gives a line to paste that runs a command on this cluster, for hints. */
  commandFor(command: string): string;
}

/** A cluster, with the engines that plan and change it. */
export interface Target extends ClusterRef, Run {}

/** Starts the engines for `work`, and stops them when it ends. */
export function withTarget<T>(
  cluster: ClusterRef,
  { host, signal, env }: Pick<Run, "host" | "signal"> & { env: NodeJS.ProcessEnv },
  work: (target: Target) => Promise<T>,
): Promise<T> {
  const { name, aws, store } = cluster;
  return withRun({ name, aws, store, host, signal }, { env, profile: aws.config.profile }, (run) =>
    work({ ...cluster, ...run }),
  );
}

/** Without this refusal, `up` would make again what exists, and `destroy` would leave it. */
export function assertStateHolds({ name, store }: ClusterRef, live: Live, snapshot: Snapshot): void {
  const { record, stored, current } = snapshot;
  // Something may have been adopted or deleted since either was read.
  const lacksControlPlane = live.cluster && !controlPlaneOf(stored) && !controlPlaneOf(current);
  const ids = [stored, current].flatMap(({ cluster }) => awsResources(cluster)).map(({ id }) => id);
  // A preview may meet a run that is making a group.
  const groups = record && isFinished(record) ? live.groups : [];
  const lacking = groups.filter(({ awsName }) => !ids.includes(awsName) && !ids.includes(`${name}:${awsName}`));
  if (!lacksControlPlane && lacking.length === 0) return;
  const what = lacksControlPlane ? "control plane" : `node group ${lacking.map((group) => group.name).join(", ")}`;
  throw new Refusal("state-damaged", `${name} exists, but the state at ${store.url} does not hold its ${what}.`, {
    hint:
      `Restore the latest versions of the files under .pulumi/stacks: ${RESTORE_FROM_BUCKET}. ` +
      `If there are none, delete the ${what} yourself and run this again.`,
  });
}
