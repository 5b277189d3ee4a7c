import { isDeepStrictEqual } from "node:util";
import { describeControlPlane, waitUntilDeleted } from "../aws/control-plane.ts";
import { Failure, Refusal } from "../model/errors.ts";
import { type Drift, stage } from "../model/host.ts";
import type { Spec } from "../model/spec.ts";
import { STACKS, type StackName } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import {
  type Checkpoints,
  outputsOf,
  pendingOperations,
  perStack,
  readCheckpoints,
  writeCheckpoints,
} from "../state/checkpoint.ts";
import { withoutForeignResources } from "../state/checkpoint-edits.ts";
import { assertNoStacksRemain, lostResourcesRefusal, readNewerCopy } from "../state/damage.ts";
import { driftBetween } from "../state/drift.ts";
import { readLock, withLock } from "../state/lock.ts";
import { withoutOthersTags } from "../state/other-tags.ts";
import { latestRevision, readRecord, vouchedSpec } from "../state/record.ts";
import { copyRecord, describeRecordMismatch } from "../state/record-copy.ts";
import type { ClusterRecord } from "../state/record-schema.ts";
import type { Store } from "../state/store/types.ts";
import { type Evidence, findLostResources } from "./recover/lost-resources.ts";
import { refresh } from "./refresh.ts";
import type { Run } from "./run.ts";

/** The state as it was read, and a private copy of it brought in line with AWS. Taking one writes nothing. */
export interface Snapshot {
  record?: ClusterRecord;
  /** The Spec that the stored checkpoints are known to have been made from by this build, if any. */
  vouched?: Spec;
  stored: Checkpoints;
  current: Checkpoints;
  drift: Record<StackName, Drift[]>;
}

export async function takeSnapshot(run: Run, record: ClusterRecord | undefined): Promise<Snapshot> {
  const [stored] = await Promise.all([readCheckpoints(run.store), record && waitForRunningDeletion(run)]);
  if (!record) await assertNoStacksRemain(run.store, stored);
  // The history is read while the refresh runs.
  const history = perStack(async (stack) => record && readNewerCopy(run.store, stack, stored[stack]));
  history.catch(() => {});
  const recovered = await perStack(async (stack) => {
    if (pendingOperations(stored[stack]).length === 0) return stored[stack];
    const { resolvePendingOperations } = await import("./recover/pending-operations.ts");
    return resolvePendingOperations(run, stored[stack]);
  });
  const refreshed = await (record
    ? stage(run.host, { id: "refresh", title: "Comparing the state with AWS" }, () => refresh(run, recovered))
    : refresh(run, recovered));
  const current = await perStack(async (stack) =>
    withoutOthersTags(withoutForeignResources(refreshed[stack], stored[stack]), recovered[stack]),
  );
  if (record) await checkForDamage(run, record, { stored, current, newer: await history });
  await writeCheckpoints(run.scratch, current);
  const drift = await perStack(async (stack) => driftBetween(withoutOthersTags(stored[stack]), current[stack]));
  return { record, vouched: vouchedSpec(record, stored), stored, current, drift };
}

/** Refuses stack files that have lost resources. A record from another run only costs the short cuts, and is noted. */
async function checkForDamage(run: Run, record: ClusterRecord, evidence: Omit<Evidence, "spec">): Promise<void> {
  const { store, host } = run;
  const { stored } = evidence;
  const [lost, mismatch] = await Promise.all([
    findLostResources(run, { ...evidence, spec: latestRevision(record).spec }),
    describeRecordMismatch(store, record, stored),
  ]);
  // Files that are read while another run writes them need not fit together.
  if ((lost.length === 0 && !mismatch) || !(await isAsRead(store, { record, stored }))) return;
  if (lost.length > 0) throw lostResourcesRefusal(store, stored, lost);
  if (mismatch) host.notify({ type: "note", level: "warning", message: mismatch });
}

const isAsRead = async (store: Store, { record, stored }: Pick<Snapshot, "record" | "stored">): Promise<boolean> =>
  isDeepStrictEqual(await Promise.all([readRecord(store), readCheckpoints(store)]), [record, stored]);

export const storedOutputs = ({ current }: Snapshot): Outputs => ({
  iam: outputsOf(current, "iam"),
  network: outputsOf(current, "network"),
  cluster: outputsOf(current, "cluster"),
});

/** A control plane that is being deleted has no pending operation in the state, so AWS is asked. */
async function waitForRunningDeletion({ aws, name, store, host, signal }: Run): Promise<void> {
  // A preview may meet a destroy that is alive, and is not to wait for it.
  if ((await describeControlPlane(aws, name))?.status !== "DELETING" || (await readLock(store))) return;
  await stage(host, { id: "deleting", title: "Waiting for AWS to delete the control plane" }, () =>
    waitUntilDeleted(aws, name, signal),
  );
}

/** Holds the cluster's one lock for `work`. Nothing is written before this. */
export async function whileLocked<T>(
  run: Run,
  command: string,
  snapshot: Snapshot,
  work: () => Promise<T>,
): Promise<T> {
  const { store, name } = run;
  const pids = [process.pid, ...STACKS.flatMap((stack) => run.engines[stack].start().worker.pid ?? [])];
  await run.toolchainReady();
  if (!snapshot.record) await store.prepare();
  let begun = false;
  return withLock(store, name, { command, principal: run.aws.callerArn, pids }, async () => {
    if (!(await isAsRead(store, snapshot))) {
      throw new Refusal("state-changed", `Another run changed ${name} after this one read its state.`, {
        hint: "Run the command again to see a plan for the cluster as it is now.",
      });
    }
    begun = true;
    // The record itself is stored by then, so a copy that fails is no reason to fail the run.
    return work().finally(() => copyRecord(store).catch(() => {}));
  }).catch((error: unknown) => {
    // A refusal's exit code says that nothing has changed.
    throw begun && error instanceof Refusal ? new Failure(error.code, error.message, error) : error;
  });
}
