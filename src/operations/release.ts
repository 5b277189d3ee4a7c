import type { Host } from "../model/host.ts";
import type { StateResource } from "../model/resource.ts";
import { removeOwnershipTags } from "../resources/index.ts";
import type { Snapshot } from "../stacks/snapshot.ts";
import { takeSnapshot, whileLocked } from "../stacks/snapshot.ts";
import { allAwsResources, writeCheckpoints } from "../state/checkpoint.ts";
import { assertUnlocked } from "../state/lock.ts";
import { deleteClusterState, writeRecord } from "../state/record.ts";
import type { ClusterRecord } from "../state/record-schema.ts";
import { requireConsent } from "./consent.ts";
import type { Target } from "./target.ts";

/** What a release will hand over. Making one writes nothing. */
export interface ReleasePlan {
  target: Target;
  record: ClusterRecord;
  snapshot: Snapshot;
  resources: StateResource[];
}

export async function planRelease(target: Target, record: ClusterRecord): Promise<ReleasePlan> {
  await assertUnlocked(target.store, target.name);
  const snapshot = await takeSnapshot(target, record);
  return { target, record, snapshot, resources: allAwsResources(snapshot.current) };
}

/** Asks the user for the cluster's name, takes our tags off and archives the state. Returns the archive's address. */
export async function release({ target, record, snapshot, resources }: ReleasePlan, host: Host): Promise<string> {
  const { name, aws, state, store } = target;
  await requireConsent(host, { type: "typed", message: `Type ${name} to release it`, expected: name });
  const archive = state.within(`released/${aws.region}/${name}/${new Date().toISOString().replace(/\W/g, "")}`);
  await whileLocked({ ...target, host }, "release", snapshot, async () => {
    await writeCheckpoints(archive, snapshot.current);
    await writeRecord(archive, record);
    await removeOwnershipTags(aws, name, resources);
    await deleteClusterState(store);
  });
  return archive.url;
}
