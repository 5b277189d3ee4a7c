import { type Inputs, type StackName, slices } from "../programs/inputs.ts";
import type { IamOutputs, NetworkOutputs, Outputs } from "../programs/outputs.ts";
import { awsResources, logicalName, outputsOf, readCheckpoint } from "../state/checkpoint.ts";
import { applyStack, type Pass } from "./apply-stack.ts";
import {
  clusterInput,
  type Goal,
  halfMade,
  issuerOf,
  isUnchanged,
  type Plan,
  planCluster,
  sameUpstream,
} from "./preview.ts";
import type { Step } from "./protocol.ts";
import { removeDeadEntries } from "./recover/stale-access-entries.ts";
import { endingAutoMode, isGroup, sizeIn } from "./removed-nodes.ts";
import { type Run, together } from "./run.ts";
import { assertAgreed } from "./safety.ts";

const removes = (steps: Step[]): boolean => steps.some(({ action }) => action === "delete");

/** The goal over the state as it is now. An autoscaler or EKS may have moved a group while it was being changed. */
async function reread({ store }: Run, { spec, sizes, snapshot }: Goal): Promise<Goal> {
  const cluster = await readCheckpoint(store, "cluster");
  const groups = awsResources(cluster).filter(isGroup);
  const stored = spec.nodeGroups.flatMap(({ name, id }) => {
    const size = sizeIn(groups.find(({ urn }) => logicalName(urn) === id)?.outputs);
    return size === undefined ? [] : [[name, size]];
  });
  const current = { ...snapshot.current, cluster };
  return { spec, sizes: { ...sizes, ...Object.fromEntries(stored) }, snapshot: { ...snapshot, current } };
}

/**
 * Changes a live cluster. The engine sees no dependency between stacks, so everything new is added first, in order;
 * then `vacate` moves pods off the nodes that will go; only then is anything removed, in reverse order.
 */
export async function update(run: Run, plan: Plan, vacate: () => Promise<void>): Promise<Outputs> {
  const { spec, snapshot } = plan;
  const inputs = {
    iam: { spec: slices.iam(spec), issuer: issuerOf(snapshot) },
    network: { spec: slices.network(spec) },
  };

  /** Adds and changes, and removes nothing. Undefined if there was nothing else to do. */
  async function grow<S extends StackName>(shared: Run, stack: S, steps: Step[], pass: Pass<S>) {
    // A stack that changed without steps still has outputs, dependencies and protection to store.
    if (steps.length === 0 && isUnchanged(plan, stack)) return outputsOf(snapshot.current, stack);
    if (!removes(steps)) return applyStack(shared, plan, stack, pass);
    if (steps.every(({ action }) => action === "delete")) return undefined;
    return applyStack(shared, plan, stack, { ...pass, withoutDeletes: true });
  }
  const shrink = <S extends StackName>(stack: S, input: Inputs[S], rest?: Partial<Pass<S>>): Promise<Outputs[S]> =>
    applyStack(run, plan, stack, { input, ...rest, note: "removing" });

  await removeDeadEntries(run, plan);
  const [iam = plan.upstream.iam, network = plan.upstream.network] = await together<
    [IamOutputs | undefined, NetworkOutputs | undefined]
  >(run, (shared) => [
    grow(shared, "iam", plan.steps.iam, { input: inputs.iam }),
    grow(shared, "network", plan.steps.network, { input: inputs.network }),
  ]);

  let steps = plan.steps.cluster;
  if (!sameUpstream({ iam, network }, plan.upstream)) {
    steps = await planCluster(run, plan, { iam, network });
    assertAgreed(plan.steps.cluster, steps);
  }

  const handovers = { networkDone: true as const, iamDone: iam };
  const keepAutoMode = endingAutoMode(plan);
  const pass = {
    input: { ...clusterInput(plan, { iam, network }), keepAutoMode },
    handovers,
    replace: halfMade(snapshot).filter((urn) => steps.some((step) => step.urn === urn && step.action === "replace")),
  };
  let cluster = await grow(run, "cluster", steps, pass);
  if (!cluster || removes(steps) || keepAutoMode) {
    await vacate();
    cluster = await shrink("cluster", clusterInput(await reread(run, plan), { iam, network }), { handovers });
  }
  if (removes(plan.steps.network)) await shrink("network", inputs.network);
  if (removes(plan.steps.iam)) await shrink("iam", inputs.iam);
  return { iam, network, cluster };
}
