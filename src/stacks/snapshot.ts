import { isDeepStrictEqual } from "node:util";
import { Failure, Refusal } from "../errors.ts";
import { type Drift, stage } from "../host.ts";
import { STACKS, type StackName } from "../programs/inputs.ts";
import {
  awsResources,
  type Checkpoints,
  pendingOperations,
  perStack,
  readCheckpoint,
  readCheckpoints,
  saltOf,
  writeCheckpoints,
} from "./checkpoint.ts";
import { driftBetween } from "./drift.ts";
import { withLock } from "./lock.ts";
import { type ClusterRecord, readRecord } from "./record.ts";
import { type Run, together } from "./run.ts";

/** The state as it was read, and a private copy of it brought in line with AWS. Taking one writes nothing. */
export interface Snapshot {
  record?: ClusterRecord;
  stored: Checkpoints;
  current: Checkpoints;
  drift: Record<StackName, Drift[]>;
}

export async function takeSnapshot(run: Run, record: ClusterRecord | undefined): Promise<Snapshot> {
  // Found while the state is read. A failure is reported by the first operation that needs it.
  if (record) run.pulumi().catch(() => {});
  const stored = await readCheckpoints(run.store);
  const recovered = await perStack(async (stack) => {
    if (pendingOperations(stored[stack]).length === 0) return stored[stack];
    const { recover } = await import("./recover/index.ts");
    return recover(run, stored[stack]);
  });
  await writeCheckpoints(run.scratch, recovered);

  const filled = STACKS.filter((stack) => awsResources(recovered[stack]).length > 0);
  const refresh = ({ engines, signal }: Run, stack: StackName): Promise<unknown> =>
    engines[stack].run({ verb: "refresh", backendUrl: run.scratch.backendUrl, salt: saltOf(recovered[stack]) }, signal);
  if (filled.length > 0) {
    await stage(run.host, { id: "refresh", title: "Comparing the state with AWS" }, () =>
      together(run, (shared) => filled.map((stack) => refresh(shared, stack))),
    );
  }
  const current = await perStack((stack) => readCheckpoint(run.scratch, stack));
  const drift = await perStack(async (stack) => driftBetween(stored[stack], current[stack]));
  return { record, stored, current, drift };
}

/** Holds the cluster's one lock for `work`. Nothing is written before this. */
export async function whileLocked<T>(
  run: Run,
  command: string,
  snapshot: Snapshot,
  work: () => Promise<T>,
): Promise<T> {
  const { store, name } = run;
  if (!snapshot.record) await store.prepare();
  const pids = [process.pid, ...STACKS.flatMap((stack) => run.engines[stack].pid ?? [])];
  let begun = false;
  return withLock(store, name, { command, principal: run.aws.callerArn, pids }, async () => {
    const now = await Promise.all([readRecord(store), readCheckpoints(store)]);
    if (!isDeepStrictEqual(now, [snapshot.record, snapshot.stored])) {
      throw new Refusal("state-changed", `Another run changed ${name} after this one read its state.`, {
        hint: "Run the command again to see a plan for the cluster as it is now.",
      });
    }
    begun = true;
    return work();
  }).catch((error: unknown) => {
    // A refusal's exit code says that nothing has changed.
    throw begun && error instanceof Refusal ? new Failure(error.code, error.message, error) : error;
  });
}
