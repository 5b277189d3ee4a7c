import { isDeepStrictEqual } from "node:util";
import { stage } from "../model/host.ts";
import type { Step } from "../model/resource.ts";
import { asStored } from "../model/values.ts";
import type { Inputs, StackName } from "../programs/inputs.ts";
import { STACKS, slices } from "../programs/inputs.ts";
import { iamPlaceholders, networkPlaceholders, PLACEHOLDER_ISSUER } from "../programs/placeholders.ts";
import { TYPE } from "../resources/index.ts";
import { awsResources, controlPlaneOf, saltOf } from "../state/checkpoint.ts";
import type { DesiredState, Upstream } from "./inputs.ts";
import { issuerOf, sameUpstream, stackInputs } from "./inputs.ts";
import type { Run } from "./run.ts";
import { runTogether } from "./run.ts";
import type { Snapshot } from "./snapshot.ts";
import { storedOutputs } from "./snapshot.ts";

/** What the engine would do to each stack. */
export interface StackDiff extends DesiredState {
  steps: Record<StackName, Step[]>;
  /** What the cluster stack was previewed with: real outputs, and placeholders for what does not exist yet. */
  upstream: Upstream;
}

/** A first install has nothing to lose, so it needs no engine to say what it will do. */
export const withoutPreview = (desired: DesiredState): StackDiff => ({
  ...desired,
  steps: { iam: [], network: [], cluster: [] },
  upstream: { iam: iamPlaceholders(desired.spec), network: networkPlaceholders(desired.spec) },
});

export const allSteps = ({ steps }: StackDiff): Step[] => STACKS.flatMap((stack) => steps[stack]);

/** Previews the three stacks on the snapshot's copy of the state, apart from those that cannot have changed. */
export function previewStacks(run: Run, desired: DesiredState): Promise<StackDiff> {
  const { snapshot } = desired;
  const placeholders = withoutPreview(desired).upstream;
  const issuer = issuerOf(snapshot);
  const inputs = stackInputs(desired, placeholders, issuer ?? PLACEHOLDER_ISSUER);
  const stored = storedOutputs(snapshot);

  async function previewUpstream<S extends keyof Upstream>(shared: Run, stack: S) {
    // A control plane that is made again gets a new issuer.
    const needsIssuer = stack === "iam" && !issuer;
    if (!needsIssuer && isUnchanged(desired, stack)) return { steps: [], outputs: stored[stack] };
    const { steps, outputs } = await previewStack(shared, snapshot, stack, inputs[stack]);
    return { steps, outputs: overlay(placeholders[stack], outputs) };
  }

  return stage(run.host, { id: "plan", title: "Planning" }, async () => {
    const [iam, network] = await runTogether(
      run,
      (shared) => [previewUpstream(shared, "iam"), previewUpstream(shared, "network")] as const,
    );
    const upstream = { iam: iam.outputs, network: network.outputs };
    const unchanged =
      isUnchanged(desired, "cluster") && sameUpstream(upstream, stored) && failedResources(snapshot).length === 0;
    const cluster = unchanged ? [] : await previewCluster(run, desired, upstream);
    return { ...desired, upstream, steps: { iam: iam.steps, network: network.steps, cluster } };
  });
}

export async function previewCluster(run: Run, desired: DesiredState, upstream: Upstream): Promise<Step[]> {
  const { snapshot } = desired;
  const input = stackInputs(desired, upstream).cluster;
  return (await previewStack(run, snapshot, "cluster", input, failedResources(snapshot))).steps;
}

/**
 * The URNs of groups and add-ons that failed to come up, and of self-managed groups whose nodes belong to a control plane
 * that has gone. The provider sees no fault in them, so they must be replaced.
 */
export const failedResources = ({ current }: Snapshot): string[] =>
  awsResources(current.cluster)
    .filter(
      ({ type, outputs }) =>
        outputs?.status === "CREATE_FAILED" || (type === TYPE.autoScalingGroup && !controlPlaneOf(current)),
    )
    .map(({ urn }) => urn);

/** Programs are pure: the same program and input over a state that has not drifted can only plan nothing. */
export function isUnchanged({ spec, snapshot: { vouched, drift } }: DesiredState, stack: StackName): boolean {
  if (!vouched || drift[stack].length > 0) return false;
  return isDeepStrictEqual(asStored(slices[stack](spec)), asStored(slices[stack](vouched)));
}

async function previewStack<S extends StackName>(
  { engines, scratch, signal }: Run,
  { current }: Snapshot,
  stack: S,
  input: Inputs[S],
  replace?: string[],
): Promise<{ steps: Step[]; outputs: unknown }> {
  const steps = new Map<string, Step>();
  const handovers = { networkDone: true as const, iamDone: "iam" in input ? input.iam : undefined };
  const outputs = await engines[stack].run(
    { verb: "preview", backendUrl: scratch.backendUrl, salt: saltOf(current[stack]), input, handovers, replace },
    signal,
    // A replacement comes as two steps, and only one says what differs.
    { onStep: (_, step) => steps.get(step.urn)?.diffs.length || steps.set(step.urn, step) },
  );
  return { steps: [...steps.values()], outputs };
}

/** `base`, with whatever `known` has in the same places. */
function overlay<T>(base: T, known: unknown): T {
  if (typeof base !== "object" || base === null) return (known ?? base) as T;
  const pairs = Object.entries(base).map(([key, value]) => [
    key,
    overlay(value, (known as Record<string, unknown>)?.[key]),
  ]);
  return (Array.isArray(base) ? pairs.map(([, value]) => value) : Object.fromEntries(pairs)) as T;
}
