import { deleteControlPlane } from "../aws/control-plane.ts";
import { stage } from "../model/host.ts";
import type { StateResource } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import { rowOf, TYPE } from "../resources/index.ts";
import type { ResourceRow } from "../resources/row.ts";
import {
  allResources,
  awsResources,
  controlPlaneOf,
  perStack,
  readCheckpoint,
  saltOf,
  writeCheckpoints,
} from "../state/checkpoint.ts";
import { withoutControlPlane, withoutProtection } from "../state/checkpoint-edits.ts";
import { STACK_TITLES } from "./apply-stack.ts";
import { showSteps, typicalSeconds } from "./progress.ts";
import { removeDuplicateKeys, removeDuplicateNetworkResources } from "./recover/duplicates.ts";
import type { Run } from "./run.ts";
import type { Snapshot } from "./snapshot.ts";

const isDestroyed =
  (when: ResourceRow["destroyed"]) =>
  (resource: StateResource): boolean =>
    rowOf(resource)?.destroyed === when;

export interface TeardownHooks {
  /** Whether anyone but the cluster may be using the routes, gateways and endpoints of a VPC that we made. */
  isNetworkShared(): Promise<boolean>;
  /** Removes what the cluster's controllers made, once they can no longer make it again. */
  removeLeftovers(): Promise<void>;
  /** The provider would try a blocked subnet for 20 minutes without saying what it waits for. */
  assertVpcIsEmpty(): Promise<void>;
}

/** Removes the stacks in reverse order. One that fails to go stops the rest, so its roles stay. */
export async function destroyStacks(
  run: Run,
  { current, record }: Snapshot,
  spec: Spec,
  hooks: TeardownHooks,
): Promise<void> {
  const { aws, name, store, host, signal } = run;
  const specs = [spec, record?.applied?.spec ?? spec];

  async function destroyStack(stack: StackName, title = STACK_TITLES[stack], targets?: string[]): Promise<void> {
    if (allResources(current[stack]).length === 0) return;
    const operation = { verb: "destroy" as const, backendUrl: store.backendUrl, salt: saltOf(current[stack]), targets };
    await stage(host, { id: title, title }, () =>
      run.engines[stack].run(operation, signal, { onStep: showSteps(host, title) }),
    );
  }

  /** Destroys those of a stack's resources that go at this point, with all that depends on them. */
  async function destroyPart(stack: StackName, title: string, when: ResourceRow["destroyed"]): Promise<void> {
    const targets = awsResources(current[stack])
      .filter(isDestroyed(when))
      .map(({ urn }) => urn);
    if (targets.length > 0) await destroyStack(stack, title, targets);
  }

  /** The way out goes early only to save time. A neighbour keeps it for as long as the VPC stays. */
  async function destroyWayOut(): Promise<void> {
    if (!(await hooks.isNetworkShared())) await destroyPart("network", "Routes and gateways", "beside-control-plane");
  }

  async function destroyCluster(): Promise<void> {
    await destroyPart("cluster", "Nodes", "before-control-plane");
    // Whatever fails here is tried again, and reported, with the rest of its stack.
    const gateways = destroyWayOut().catch(() => {});
    const queues = destroyPart("cluster", "Karpenter's queue", "beside-control-plane").catch(() => {});
    try {
      // The engine would delete each access entry and add-on first, and its provider would sleep for about a minute.
      if (controlPlaneOf(current)) {
        const seconds = typicalSeconds({ type: TYPE.cluster, action: "delete", diffs: [] });
        await stage(host, { id: "control plane", title: "Control plane", typicalSeconds: seconds }, () =>
          deleteControlPlane(aws, name, signal),
        );
      }
      // Leftovers may be using our own security groups, so they go first.
      await hooks.removeLeftovers();
      await queues;
      const rest = withoutControlPlane(await readCheckpoint(store, "cluster"));
      await writeCheckpoints(store, { cluster: rest });
      await destroyStack("cluster");
      if (specs.some(({ encryption }) => encryption === true)) await removeDuplicateKeys(run);
    } finally {
      await Promise.all([gateways, queues]);
    }
  }

  async function destroyNetwork(): Promise<void> {
    await hooks.assertVpcIsEmpty();
    await destroyStack("network");
    if (spec.network.kind === "made") await removeDuplicateNetworkResources(run);
  }

  const destroy = { cluster: destroyCluster, network: destroyNetwork, iam: () => destroyStack("iam") };
  await writeCheckpoints(store, await perStack(async (stack) => withoutProtection(current[stack])));
  for (const stack of STACKS.toReversed()) await destroy[stack]();
}
