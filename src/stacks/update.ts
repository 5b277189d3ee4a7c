import type { Step } from "../model/resource.ts";
import { logicalName } from "../model/resource.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import type { ClusterOutputs, Outputs } from "../programs/outputs.ts";
import { isNodeGroup } from "../resources/index.ts";
import { sizeIn } from "../resources/nodes.ts";
import { awsResources, outputsOf, readCheckpoint } from "../state/checkpoint.ts";
import type { Pass } from "./apply-stack.ts";
import { applyStack } from "./apply-stack.ts";
import type { DesiredState } from "./inputs.ts";
import { sameUpstream, stackInputs } from "./inputs.ts";
import type { StackDiff } from "./preview.ts";
import { failedResources, isUnchanged, previewCluster } from "./preview.ts";
import { removeStaleAccessEntries } from "./recover/stale-access-entries.ts";
import { endingAutoMode } from "./removed-nodes.ts";
import type { Run } from "./run.ts";
import { runTogether } from "./run.ts";
import { assertAgreed } from "./safety.ts";

const hasDeletes = (steps: Step[]): boolean => steps.some(({ action }) => action === "delete");

/** The desired state over the stored one as it is now. An autoscaler or EKS may have moved a group during its update. */
async function withCurrentSizes({ store }: Run, { spec, sizes, snapshot }: DesiredState): Promise<DesiredState> {
  const cluster = await readCheckpoint(store, "cluster");
  const groups = awsResources(cluster).filter(isNodeGroup);
  const stored = spec.nodeGroups.flatMap(({ name, id }) => {
    const size = sizeIn(groups.find(({ urn }) => logicalName(urn) === id)?.outputs);
    return size === undefined ? [] : [[name, size]];
  });
  const current = { ...snapshot.current, cluster };
  return { spec, sizes: { ...sizes, ...Object.fromEntries(stored) }, snapshot: { ...snapshot, current } };
}

/**
 * Changes a live cluster. The engine sees no dependency between stacks, so everything new is added first, in order.
 * Then `drainOldNodes` moves pods off the nodes that will go. Only then is anything removed, in reverse order.
 */
export async function updateStacks(run: Run, diff: StackDiff, drainOldNodes: () => Promise<void>): Promise<Outputs> {
  const { snapshot } = diff;
  const steps = { ...diff.steps };
  const planned = stackInputs(diff, diff.upstream);

  /** Adds and changes, and removes nothing. It returns no outputs if the stack has only deletes. */
  async function grow<S extends StackName>(shared: Run, stack: S, pass: Pass<S>): Promise<Outputs[S] | undefined> {
    // A stack that changed without steps still has outputs, dependencies and protection to store.
    if (steps[stack].length === 0 && isUnchanged(diff, stack)) return outputsOf(snapshot.current, stack);
    if (!hasDeletes(steps[stack])) return applyStack(shared, diff, stack, pass);
    if (steps[stack].every(({ action }) => action === "delete")) return undefined;
    return applyStack(shared, diff, stack, { ...pass, withoutDeletes: true });
  }

  await removeStaleAccessEntries(run, diff);
  const [iam = diff.upstream.iam, network = diff.upstream.network] = await runTogether(
    run,
    (shared) =>
      [grow(shared, "iam", { input: planned.iam }), grow(shared, "network", { input: planned.network })] as const,
  );
  const upstream = { iam, network };
  if (!sameUpstream(upstream, diff.upstream)) {
    steps.cluster = await previewCluster(run, diff, upstream);
    assertAgreed(diff.steps.cluster, steps.cluster);
  }

  const handovers = { networkDone: true as const, iamDone: iam };
  const keepAutoMode = endingAutoMode(diff);
  const isReplaced = (urn: string): boolean =>
    steps.cluster.some((step) => step.urn === urn && step.action === "replace");
  let cluster = await grow(run, "cluster", {
    input: { ...stackInputs(diff, upstream).cluster, keepAutoMode },
    handovers,
    replace: failedResources(snapshot).filter(isReplaced),
  });

  for (const stack of STACKS.toReversed()) {
    if (!hasDeletes(steps[stack]) && !(stack === "cluster" && keepAutoMode)) continue;
    if (stack === "cluster") {
      await drainOldNodes();
      const input = stackInputs(await withCurrentSizes(run, diff), upstream).cluster;
      cluster = await applyStack(run, diff, stack, { input, handovers, note: "removing" });
    } else {
      await applyStack(run, diff, stack, { input: planned[stack], note: "removing" });
    }
  }
  // The cluster stack has outputs from one pass or the other.
  return { ...upstream, cluster: cluster as ClusterOutputs };
}
