import { deleteControlPlane } from "../aws/control-plane.ts";
import { removeLogGroup } from "../aws/leftovers/index.ts";
import { stage } from "../model/host.ts";
import type { StackName } from "../programs/inputs.ts";
import { TYPE } from "../programs/types.ts";
import {
  allResources,
  awsResources,
  controlPlaneOf,
  readCheckpoint,
  type StateResource,
  saltOf,
  unprotected,
  without,
  writeCheckpoints,
} from "../state/checkpoint.ts";
import { TITLES } from "./apply-stack.ts";
import { showSteps, typicalSeconds } from "./progress.ts";
import { removeTwins } from "./recover/duplicates.ts";
import { GROUPS } from "./removed-nodes.ts";
import type { Run } from "./run.ts";
import type { Snapshot } from "./snapshot.ts";

/** EKS deletes no control plane that has these, or is busy with them. */
const ATTACHED = [...GROUPS, TYPE.capability, TYPE.identityProvider];
/** These are on the control plane's security group. */
const ON_ITS_GROUP: string[] = [TYPE.ingressRule, TYPE.ec2Tag];
/** Only nodes and their pods use these, and they are slow to go. */
const WAYS_OUT = [TYPE.natGateway, TYPE.address, TYPE.endpoint, TYPE.routeTable];
const QUEUES = [TYPE.queue, TYPE.eventRule];

const goesWithControlPlane = ({ type }: StateResource): boolean =>
  type.startsWith("aws:eks/") || ON_ITS_GROUP.includes(type);

interface Hooks {
  /** Removes what the cluster's controllers made, once they can no longer make it again. */
  sweep(): Promise<void>;
  /** The provider would try a blocked subnet for 20 minutes without saying what it waits for. */
  assertVpcIsFree(): Promise<void>;
}

/** Removes the stacks in reverse order. One that fails to go stops the rest, so its roles stay. */
export async function tearDown(run: Run, { current, record }: Snapshot, hooks: Hooks): Promise<void> {
  const { aws, name, store, host, signal } = run;

  async function remove(stack: StackName, title = TITLES[stack], targets?: string[]): Promise<void> {
    if (allResources(current[stack]).length === 0) return;
    const operation = {
      verb: "destroy" as const,
      backendUrl: store.backendUrl,
      salt: saltOf(current[stack]),
      targets,
    };
    await stage(host, { id: title, title }, () =>
      run.engines[stack].run(operation, signal, { onStep: showSteps(host, title) }),
    );
  }

  /** With all that depends on them. */
  async function removeTypes(stack: StackName, title: string, types: string[]): Promise<void> {
    const targets = awsResources(current[stack]).flatMap(({ type, urn }) => (types.includes(type) ? [urn] : []));
    if (targets.length > 0) await remove(stack, title, targets);
  }

  await writeCheckpoints(store, {
    ...current,
    cluster: unprotected(current.cluster),
    network: unprotected(current.network),
  });

  await removeTypes("cluster", "Nodes", ATTACHED);
  // Whatever fails here is tried again, and reported, with the rest of its stack.
  const waysOut = removeTypes("network", "Routes and gateways", WAYS_OUT).catch(() => {});
  const queues = removeTypes("cluster", "Karpenter's queue", QUEUES).catch(() => {});
  try {
    // The engine would delete each access entry and add-on first, and its provider sleep for about a minute.
    if (controlPlaneOf(current)) {
      const seconds = typicalSeconds({ type: TYPE.cluster, action: "delete", diffs: [] });
      await stage(host, { id: "control plane", title: "Control plane", typicalSeconds: seconds }, () =>
        deleteControlPlane(aws, name, signal),
      );
    }
    // Before our own security groups, which leftovers may be using.
    await hooks.sweep();
    await queues;
    await writeCheckpoints(store, { cluster: without(await readCheckpoint(store, "cluster"), goesWithControlPlane) });
    await remove("cluster");
  } finally {
    await Promise.all([waysOut, queues]);
  }

  await hooks.assertVpcIsFree();
  await remove("network");
  if (record?.spec.network.kind === "made") await removeTwins(run);
  await remove("iam");
  await removeLogGroup(aws, name);
}
