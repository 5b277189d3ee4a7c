import { findLeftovers, removeLeftovers, removeLogGroup } from "../aws/leftovers/index.ts";
import { neighboursAmong } from "../aws/leftovers/occupants.ts";
import type { Leftover, LeftoverScope, Volume } from "../aws/leftovers/types.ts";
import type { Live } from "../aws/live.ts";
import { readLive } from "../aws/live.ts";
import { assertOurs } from "../checks/ownership.ts";
import { Refusal } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { stage } from "../model/host.ts";
import { TYPE } from "../resources/index.ts";
import type { Snapshot } from "../stacks/snapshot.ts";
import { takeSnapshot, whileLocked } from "../stacks/snapshot.ts";
import type { TeardownHooks } from "../stacks/teardown.ts";
import { destroyStacks } from "../stacks/teardown.ts";
import {
  allAwsResources,
  awsResources,
  controlPlaneOf,
  readCheckpoints,
  resourcesOfType,
} from "../state/checkpoint.ts";
import { readControlPlaneCreation, saveControlPlaneCreation } from "../state/control-plane-age.ts";
import { assertNoStacksRemain } from "../state/damage.ts";
import { assertUnlocked } from "../state/lock.ts";
import { deleteClusterState, latestRevision, recordWanting, writeRecord } from "../state/record.ts";
import type { ClusterRecord, Revision } from "../state/record-schema.ts";
import { stateTag } from "../state/store/index.ts";
import { requireConsent } from "./consent.ts";
import { isNotOurs, occupantsOfOurVpc, waitForVpcToEmpty } from "./shared-vpc.ts";
import type { ClusterRef, Target } from "./target.ts";
import { assertStateHolds } from "./target.ts";

/** What a destroy will remove and keep. Making one writes nothing. */
export interface DestroyPlan extends Revision {
  target: Target;
  snapshot: Snapshot;
  scope: LeftoverScope;
  /** The cluster as AWS had it when the plan was made. */
  live: Live;
  /** How many of the resources in the stacks go. */
  resources: number;
  leftovers: Leftover[];
  /** Who else is in a VPC that we made. While there is anyone, the network stays whole. */
  neighbours: string[];
  volumes: Volume[];
  deleteVolumes: boolean;
  notes: string[];
}

/** Reads the live cluster, and refuses one that is locked, protected or not this state's. It needs no engine. */
export async function checkDestroyable({ name, aws, state, store, record }: ClusterRef): Promise<Live> {
  const [live] = await Promise.all([readLive(aws, name), assertUnlocked(store, name)]);
  if (!record) await assertNoStacksRemain(store, await readCheckpoints(store));
  assertOurs(live, { name, state: stateTag(state), recorded: record !== undefined });
  if (!live.cluster?.deletionProtection) return live;
  throw new Refusal("deletion-protection", `${name} has deletion protection on.`, {
    hint: `Set deletionProtection: false in its config (\`eks-install config --name ${name}\` prints it), run up, then destroy.`,
  });
}

export async function planDestroy(
  target: Target,
  { record, live, deleteVolumes }: { record: ClusterRecord; live: Live; deleteVolumes: boolean },
): Promise<DestroyPlan> {
  const { config, spec } = latestRevision(record);
  const snapshot = await takeSnapshot(target, record);
  assertStateHolds(target, live, snapshot);
  const { network } = spec;
  const { current } = snapshot;
  const vpcId = network.kind === "brought" ? network.vpcId : resourcesOfType(current.network, TYPE.vpc)[0]?.id;
  const createdAt = await controlPlaneCreation(target, live, snapshot);
  const scope = { name: target.name, spec, vpcId, vpcIsOurs: network.kind === "made", createdAt };
  const unseen = new Set<string>();
  const neighbours = neighboursAmong(await occupantsOfOurVpc(target, scope, unseen));
  // What serves the whole VPC stays with the neighbours.
  const vpcIsOurs = scope.vpcIsOurs && neighbours.length === 0;
  const { leftovers, volumes, notes } = await findLeftovers(target.aws, { ...scope, vpcIsOurs, neighbours });
  return {
    target,
    config,
    spec,
    snapshot,
    scope,
    live,
    resources: (neighbours.length > 0 ? awsResources(current.cluster) : allAwsResources(current)).length,
    leftovers,
    neighbours: neighbours.map(({ title }) => title),
    volumes,
    deleteVolumes,
    notes: [...notes, ...unseen],
  };
}

/** The control plane may have been deleted by hand, or by a destroy that then stopped. */
async function controlPlaneCreation({ store }: Target, live: Live, { stored }: Snapshot): Promise<Date | undefined> {
  const createdAt = live.cluster?.createdAt ?? controlPlaneOf(stored)?.outputs?.createdAt;
  return createdAt ? new Date(createdAt) : readControlPlaneCreation(store);
}

/** Asks the user for the cluster's name, and removes the cluster and its state. Returns the volumes that it kept. */
export async function destroy(plan: DestroyPlan, host: Host): Promise<Volume[]> {
  const { config, spec, snapshot, scope, deleteVolumes, neighbours: named } = plan;
  const target = { ...plan.target, host };
  const { name, aws, store, signal } = target;
  await requireConsent(host, { type: "typed", message: `Type ${name} to destroy it`, expected: name });

  let keptVolumes = plan.volumes;
  async function sweep(now: Partial<LeftoverScope> = {}): Promise<void> {
    ({ keptVolumes } = await stage(host, { id: "leftovers", title: "Leftovers" }, () =>
      removeLeftovers(aws, { ...scope, ...now, deleteVolumes }, { host, signal, stage: "leftovers" }),
    ));
  }

  // Each step looks at the VPC again, since someone may have moved in or out after the question.
  let hadNeighbours = false;
  const hooks: TeardownHooks = {
    isNetworkShared: async () => (await occupantsOfOurVpc(target, scope)).some(isNotOurs),
    async removeLeftovers() {
      const neighbours = neighboursAmong(await occupantsOfOurVpc(target, scope));
      hadNeighbours = neighbours.length > 0;
      // One that the user was not shown may be an interface that AWS is about to remove.
      const staying = neighbours.filter(({ title }) => named.includes(title));
      await sweep(hadNeighbours ? { vpcIsOurs: false, neighbours: staying } : {});
    },
    async assertVpcIsEmpty() {
      if (hadNeighbours) {
        await waitForVpcToEmpty(target, { scope, named, counts: isNotOurs });
        await sweep();
      }
      await waitForVpcToEmpty(target, { scope, named, counts: () => true });
    },
  };

  await whileLocked(target, "destroy", snapshot, async () => {
    // Whatever runs after a destroy that stopped must not trust the record.
    const { record } = snapshot;
    await writeRecord(store, recordWanting(record, record?.wanted ?? { config, spec, resizing: [] }));
    if (scope.createdAt) await saveControlPlaneCreation(store, scope.createdAt);
    await destroyStacks(target, snapshot, spec, hooks);
    // If this state never had a control plane, a log group outside its stacks holds an earlier cluster's logs.
    if (scope.createdAt || record?.applied) await removeLogGroup(aws, name);
    await deleteClusterState(store);
  });
  return keptVolumes;
}
