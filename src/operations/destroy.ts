import { findLeftovers, removeLeftovers } from "../aws/leftovers/index.ts";
import { findBlockers } from "../aws/leftovers/network.ts";
import type { Leftover, LeftoverScope, Volume } from "../aws/leftovers/types.ts";
import type { Live } from "../aws/live.ts";
import { readLive } from "../aws/live.ts";
import { pollUntil } from "../aws/poll.ts";
import { assertOurs } from "../checks/ownership.ts";
import { Failure, Refusal } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { stage } from "../model/host.ts";
import { TYPE } from "../resources/index.ts";
import type { Snapshot } from "../stacks/snapshot.ts";
import { takeSnapshot, whileLocked } from "../stacks/snapshot.ts";
import { destroyStacks } from "../stacks/teardown.ts";
import { allAwsResources, resourcesOfType } from "../state/checkpoint.ts";
import { assertUnlocked } from "../state/lock.ts";
import { deleteClusterState, latestRevision, recordWanting, writeRecord } from "../state/record.ts";
import type { ClusterRecord, Revision } from "../state/record-schema.ts";
import { stateTag } from "../state/store/index.ts";
import { requireConsent } from "./consent.ts";
import type { ClusterRef, Target } from "./target.ts";
import { assertStateHolds } from "./target.ts";

/** AWS takes some minutes to remove the network interfaces of what has just been deleted. */
const INTERFACES = { intervalMs: 5000, timeoutMs: 600_000 };

/** What a destroy will remove and keep. Making one writes nothing. */
export interface DestroyPlan extends Revision {
  target: Target;
  snapshot: Snapshot;
  scope: LeftoverScope;
  /** How many resources the stacks hold. */
  resources: number;
  leftovers: Leftover[];
  volumes: Volume[];
  deleteVolumes: boolean;
  notes: string[];
}

/** Reads the live cluster, and refuses one that is locked, protected or not this state's. It needs no engine. */
export async function checkDestroyable({ name, aws, state, store, record }: ClusterRef): Promise<Live> {
  const [live] = await Promise.all([readLive(aws, name), assertUnlocked(store, name)]);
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
  const vpcId = network.kind === "brought" ? network.vpcId : resourcesOfType(snapshot.current.network, TYPE.vpc)[0]?.id;
  const scope = { name: target.name, spec, vpcId, vpcIsOurs: network.kind === "made" };
  const resources = allAwsResources(snapshot.current).length;
  return {
    target,
    config,
    spec,
    snapshot,
    scope,
    resources,
    deleteVolumes,
    ...(await findLeftovers(target.aws, scope)),
  };
}

/** Asks the user for the cluster's name, and removes the cluster and its state. Returns the volumes that it kept. */
export async function destroy(plan: DestroyPlan, host: Host): Promise<Volume[]> {
  const { config, spec, snapshot, scope, deleteVolumes } = plan;
  const target = { ...plan.target, host };
  const { name, aws, store, signal } = target;
  await requireConsent(host, { type: "typed", message: `Type ${name} to destroy it`, expected: name });

  let keptVolumes = plan.volumes;
  await whileLocked(target, "destroy", snapshot, async () => {
    // Whatever runs after a destroy that stopped must not trust the record.
    const { record } = snapshot;
    await writeRecord(store, recordWanting(record, record?.wanted ?? { config, spec, resizing: [] }));
    await destroyStacks(target, snapshot, spec, {
      async removeLeftovers() {
        ({ keptVolumes } = await stage(host, { id: "leftovers", title: "Leftovers" }, () =>
          removeLeftovers(aws, { ...scope, deleteVolumes }, { host, signal, stage: "leftovers" }),
        ));
      },
      assertVpcIsEmpty: async () => (scope.vpcId && scope.vpcIsOurs ? waitForEmptyVpc(target, scope.vpcId) : undefined),
    });
    await deleteClusterState(store);
  });
  return keptVolumes;
}

async function waitForEmptyVpc({ aws, host, signal }: Target, vpcId: string): Promise<void> {
  let blockers = await findBlockers(aws, vpcId);
  if (blockers.length === 0) return;
  await stage(host, { id: "interfaces", title: "Waiting for the VPC to empty" }, async () => {
    // Only network interfaces go by themselves.
    async function isDecided(): Promise<boolean> {
      blockers = await findBlockers(aws, vpcId);
      return blockers.length === 0 || blockers.some((blocker) => !blocker.startsWith("network interface"));
    }
    await pollUntil(isDecided, { ...INTERFACES, signal });
    if (blockers.length === 0) return;
    throw new Failure("still-in-use", `The cluster is gone, but ${vpcId} holds things that eks-install did not make.`, {
      problems: blockers.map((message) => ({ message })),
      hint: "Delete or move them and run destroy again. To keep them and the VPC, run release.",
    });
  });
}
