import { isDeepStrictEqual } from "node:util";
import { stage } from "../model/host.ts";
import type { GroupSpec, LiveSizes, Spec } from "../model/spec.ts";
import { compareVersions } from "../model/versions.ts";
import { type ClusterInput, type Inputs, type StackName, slices } from "../programs/inputs.ts";
import type { IamOutputs, NetworkOutputs } from "../programs/outputs.ts";
import { iamPlaceholders, networkPlaceholders, PLACEHOLDER_ISSUER } from "../programs/placeholders.ts";
import { TYPE } from "../programs/types.ts";
import {
  awsResources,
  type Checkpoint,
  controlPlaneOf,
  logicalName,
  outputsOf,
  resourcesOfType,
  saltOf,
} from "../state/checkpoint.ts";
import { isSettled } from "../state/record.ts";
import type { Step } from "./protocol.ts";
import { type Run, together } from "./run.ts";
import type { Snapshot } from "./snapshot.ts";

export interface Goal {
  spec: Spec;
  /** The size that each group is to have. */
  sizes: LiveSizes;
  snapshot: Snapshot;
}

export interface Plan extends Goal {
  steps: Record<StackName, Step[]>;
  /** What the cluster stack was planned with: real outputs, and placeholders for what does not exist yet. */
  upstream: Upstream;
}

export interface Upstream {
  iam: IamOutputs;
  network: NetworkOutputs;
}

/** A first install has nothing to lose, so it needs no engine to say what it will do. */
export const blankPlan = (goal: Goal): Plan => ({
  ...goal,
  steps: { iam: [], network: [], cluster: [] },
  upstream: { iam: iamPlaceholders(goal.spec), network: networkPlaceholders(goal.spec) },
});

/** Plans all three stacks on the snapshot's copy. */
export function makePlan(run: Run, goal: Goal): Promise<Plan> {
  const { spec, snapshot } = goal;
  const placeholders = blankPlan(goal).upstream;

  async function planUpstream<S extends keyof Upstream>(shared: Run, stack: S, input: Inputs[S], stale = false) {
    if (!stale && isUnchanged(goal, stack)) return { steps: [], outputs: outputsOf(snapshot.current, stack) };
    const { steps, outputs } = await preview(shared, goal, stack, input);
    return { steps, outputs: overlay(placeholders[stack], outputs) };
  }

  return stage(run.host, { id: "plan", title: "Planning" }, async () => {
    const issuer = issuerOf(snapshot);
    const [iam, network] = await together(
      run,
      (shared) =>
        [
          planUpstream(shared, "iam", { spec: slices.iam(spec), issuer: issuer ?? PLACEHOLDER_ISSUER }, !issuer),
          planUpstream(shared, "network", { spec: slices.network(spec) }),
        ] as const,
    );
    const upstream = { iam: iam.outputs, network: network.outputs };
    const stored = { iam: outputsOf(snapshot.current, "iam"), network: outputsOf(snapshot.current, "network") };
    const unchanged = isUnchanged(goal, "cluster") && sameUpstream(upstream, stored) && halfMade(snapshot).length === 0;
    const cluster = unchanged ? [] : await planCluster(run, goal, upstream);
    return { ...goal, upstream, steps: { iam: iam.steps, network: network.steps, cluster } };
  });
}

export async function planCluster(run: Run, goal: Goal, upstream: Upstream): Promise<Step[]> {
  return (await preview(run, goal, "cluster", clusterInput(goal, upstream), halfMade(goal.snapshot))).steps;
}

export const sameUpstream = (a: Upstream, b: Upstream): boolean =>
  isDeepStrictEqual([a.iam.roles, a.network], [b.iam.roles, b.network]);

export const issuerOf = ({ current }: Snapshot): string | undefined =>
  controlPlaneOf(current)?.outputs?.identities?.[0]?.oidcs?.[0]?.issuer;

export function clusterInput({ spec, sizes, snapshot: { current } }: Goal, upstream: Upstream): ClusterInput {
  const configured = resourcesOfType(current.cluster, TYPE.addon).filter(({ outputs }) => outputs?.configurationValues);
  const sent = {
    zonalShift: Boolean(controlPlaneOf(current)?.outputs?.zonalShiftConfig),
    tier: Boolean(controlPlaneOf(current)?.inputs?.controlPlaneScalingConfig),
    addonValues: configured.map(({ urn }) => logicalName(urn)),
  };
  const nodeGroups = spec.nodeGroups.map((group) => withoutOlderImage(group, current.cluster));
  return { spec: { ...spec, nodeGroups }, sizes, ...upstream, sent };
}

/** EKS takes its newest image whenever it rolls a group for a new template, and refuses to go back. */
function withoutOlderImage(group: GroupSpec, cluster: Checkpoint): GroupSpec {
  if (group.type !== "managed" || !group.releaseVersion) return group;
  const live = resourcesOfType(cluster, TYPE.nodeGroup).find(({ urn }) => logicalName(urn) === group.id)?.outputs
    ?.releaseVersion;
  return live && compareVersions(live, group.releaseVersion) > 0 ? { ...group, releaseVersion: undefined } : group;
}

/** Groups and add-ons that failed to come up. To the provider they exist and need nothing; only a new one mends them. */
export const halfMade = ({ current }: Snapshot): string[] =>
  awsResources(current.cluster)
    .filter(({ outputs }) => outputs?.status === "CREATE_FAILED")
    .map(({ urn }) => urn);

/** Programs are pure: the same program and input over a state that has not drifted can only plan nothing. */
export function isUnchanged({ spec, snapshot: { record, drift } }: Goal, stack: StackName): boolean {
  if (!record || !isSettled(record) || drift[stack].length > 0) return false;
  return isDeepStrictEqual(asStored(slices[stack](spec)), asStored(slices[stack](record.spec)));
}

/** Without the keys that hold undefined, as JSON has it. */
export const asStored = <T>(value: T): T => JSON.parse(JSON.stringify(value));

async function preview<S extends StackName>(
  { engines, scratch, signal }: Run,
  { snapshot }: Goal,
  stack: S,
  input: Inputs[S],
  replace?: string[],
): Promise<{ steps: Step[]; outputs: unknown }> {
  const steps = new Map<string, Step>();
  const handovers = { networkDone: true as const, iamDone: "iam" in input ? input.iam : undefined };
  const outputs = await engines[stack].run(
    {
      verb: "preview",
      backendUrl: scratch.backendUrl,
      salt: saltOf(snapshot.current[stack]),
      input,
      handovers,
      replace,
    },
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
