import type { Step } from "../model/resource.ts";
import type { ClusterInput, StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import type { ClusterOutputs, Outputs } from "../programs/outputs.ts";
import { TYPE } from "../resources/index.ts";
import { outputsOf, readCheckpoint, writeCheckpoints } from "../state/checkpoint.ts";
import { storedGroupSize } from "../state/group-sizes.ts";
import { withoutOthersTags } from "../state/other-tags.ts";
import type { Pass } from "./apply-stack.ts";
import { applyStack } from "./apply-stack.ts";
import { stepThroughCniVersions } from "./cni-steps.ts";
import type { DesiredState, Upstream } from "./inputs.ts";
import { sameUpstream, stackInputs } from "./inputs.ts";
import { endingTrust, endpointForDrain } from "./kept-until-last.ts";
import type { StackDiff } from "./preview.ts";
import { failedResources, isUnchanged, previewCluster } from "./preview.ts";
import { removeStaleAccessEntries, restoreNodeEntries } from "./recover/stale-access-entries.ts";
import { endingAutoMode } from "./removed-nodes.ts";
import type { Run } from "./run.ts";
import { runTogether } from "./run.ts";
import { assertAgreed } from "./safety.ts";

const hasDeletes = (steps: Step[]): boolean => steps.some(({ action }) => action === "delete");

/** The points of an update at which nodes are dealt with. */
interface NodeWork {
  /** Before the cluster stack is changed. */
  growGroups(): Promise<void>;
  /** Once all that is new exists, and before anything is removed. */
  moveOffOldNodes(): Promise<void>;
  /** Whether the second needs the Kubernetes API. */
  drains: boolean;
}

/** The cluster stack's input, in which groups that exist have the sizes that the state holds now. */
async function clusterInputNow(
  { store }: Run,
  { spec, sizes, snapshot }: DesiredState,
  upstream: Upstream,
): Promise<ClusterInput> {
  const cluster = await readCheckpoint(store, "cluster");
  const stored = new Map(spec.nodeGroups.map(({ name, id }) => [name, storedGroupSize(cluster, id)]));
  const desired = {
    spec: { ...spec, nodeGroups: spec.nodeGroups.map((group) => ({ ...group, ...stored.get(group.name) })) },
    sizes: Object.fromEntries(Object.entries(sizes).filter(([name]) => !stored.get(name))),
    snapshot: { ...snapshot, current: { ...snapshot.current, cluster } },
  };
  return stackInputs(desired, upstream).cluster;
}

/** The provider reads a resource after it has changed it, which brings other people's tags back into the state. */
async function hideOthersTags({ store }: Run, stack: StackName): Promise<void> {
  const stored = await readCheckpoint(store, stack);
  const hidden = withoutOthersTags(stored);
  if (hidden !== stored) await writeCheckpoints(store, { [stack]: hidden });
}

/**
 * Changes a live cluster. The engine sees no dependency between stacks, so everything new is added first, in order.
 * Then pods are moved off the nodes that will go. Only then is anything removed or closed, in reverse order.
 */
export async function updateStacks(run: Run, diff: StackDiff, nodes: NodeWork): Promise<Outputs> {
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

  const keepTrust = endingTrust(diff);
  await removeStaleAccessEntries(run, diff);
  const [iam = diff.upstream.iam, network = diff.upstream.network] = await runTogether(
    run,
    (shared) =>
      [
        grow(shared, "iam", { input: { ...planned.iam, keepTrust } }),
        grow(shared, "network", { input: planned.network }),
      ] as const,
  );
  const upstream = { iam, network };
  if (!sameUpstream(upstream, diff.upstream)) {
    steps.cluster = await previewCluster(run, diff, upstream);
    assertAgreed(diff.steps.cluster, steps.cluster);
  }

  const handovers = { networkDone: true as const, iamDone: iam };
  const keepAutoMode = endingAutoMode(diff);
  const openEndpoint = nodes.drains ? endpointForDrain(diff) : undefined;
  const isReplaced = (urn: string): boolean =>
    steps.cluster.some((step) => step.urn === urn && step.action === "replace");
  await stepThroughCniVersions(run, diff);
  await nodes.growGroups();
  const input = await clusterInputNow(run, diff, upstream);
  let cluster = await grow(run, "cluster", {
    input: { ...input, spec: { ...input.spec, endpoint: openEndpoint ?? input.spec.endpoint }, keepAutoMode },
    handovers,
    replace: failedResources(snapshot).filter(isReplaced),
  });
  await nodes.moveOffOldNodes();

  const hasKeptSomething = { iam: keepTrust, network: undefined, cluster: keepAutoMode ?? openEndpoint };
  for (const stack of STACKS.toReversed()) {
    if (!hasDeletes(steps[stack]) && !hasKeptSomething[stack]) continue;
    await hideOthersTags(run, stack);
    if (stack === "cluster") {
      const input = await clusterInputNow(run, diff, upstream);
      cluster = await applyStack(run, diff, stack, { input, handovers, note: "removing" });
      if (hasDeletes(steps.cluster.filter(({ type }) => type === TYPE.nodeGroup))) await restoreNodeEntries(run);
    } else {
      await applyStack(run, diff, stack, { input: planned[stack], note: "removing" });
    }
  }
  // The cluster stack has outputs from one pass or the other.
  return { ...upstream, cluster: cluster as ClusterOutputs };
}
