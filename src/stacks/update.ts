import { type Inputs, type StackName, slices } from "../programs/inputs.ts";
import type { IamOutputs, NetworkOutputs, Outputs } from "../programs/outputs.ts";
import type { LiveSizes } from "../spec/types.ts";
import { applyStack, type Pass } from "./apply.ts";
import { awsResources, logicalName, outputsOf, readCheckpoint } from "./checkpoint.ts";
import { endingAutoMode, isGroup, sizeIn } from "./departures.ts";
import { assertAgreed } from "./gate.ts";
import { clusterInput, halfMade, issuerOf, isUnchanged, type Plan, planCluster, sameUpstream } from "./plan.ts";
import type { Step } from "./protocol.ts";
import { type Run, together } from "./run.ts";

const removes = (steps: Step[]): boolean => steps.some(({ action }) => action === "delete");

/** An autoscaler may have moved a group while it was being changed, and the state now says so. */
async function storedSizes({ store }: Run, { spec, sizes }: Plan): Promise<LiveSizes> {
  const groups = awsResources(await readCheckpoint(store, "cluster")).filter(isGroup);
  const stored = spec.nodeGroups.flatMap(({ name, id }) => {
    const size = sizeIn(groups.find(({ urn }) => logicalName(urn) === id)?.outputs);
    return size === undefined ? [] : [[name, size]];
  });
  return { ...sizes, ...Object.fromEntries(stored) };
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

  const input = clusterInput(plan, { iam, network });
  const handovers = { networkDone: true as const, iamDone: iam };
  const keepAutoMode = endingAutoMode(plan);
  const pass = {
    input: { ...input, keepAutoMode },
    handovers,
    replace: halfMade(snapshot).filter((urn) => steps.some((step) => step.urn === urn && step.action === "replace")),
  };
  let cluster = await grow(run, "cluster", steps, pass);
  if (!cluster || removes(steps) || keepAutoMode) {
    await vacate();
    cluster = await shrink("cluster", { ...input, sizes: await storedSizes(run, plan) }, { handovers });
  }
  if (removes(plan.steps.network)) await shrink("network", inputs.network);
  if (removes(plan.steps.iam)) await shrink("iam", inputs.iam);
  return { iam, network, cluster };
}
