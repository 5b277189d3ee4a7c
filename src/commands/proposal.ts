import { type Live, readLive } from "../aws/live.ts";
import { runChecks } from "../checks/index.ts";
import { requestedSizes } from "../config/sizes.ts";
import type { Config } from "../model/config.ts";
import { Refusal } from "../model/errors.ts";
import { type Change, type Drift, stage } from "../model/host.ts";
import type { LiveSizes, Spec } from "../model/spec.ts";
import { isInstanceGroup, sizeOf } from "../model/spec-queries.ts";
import { STACKS } from "../programs/inputs.ts";
import { changesOf } from "../reports/changes.ts";
import { type Reporter, startCost } from "../reports/cost/index.ts";
import { blankPlan, makePlan, type Plan } from "../stacks/preview.ts";
import { type Run, withRun } from "../stacks/run.ts";
import { assertSafe } from "../stacks/safety.ts";
import { type Snapshot, takeSnapshot } from "../stacks/snapshot.ts";
import { awsResources, controlPlaneOf } from "../state/checkpoint.ts";
import type { Invocation } from "../ui/invocation.ts";
import type { Target } from "./cluster.ts";

/** A checked and planned change, ready to be shown. Making one writes nothing. */
export interface Proposal {
  config: Config;
  spec: Spec;
  plan: Plan;
  live: Live;
  resizing: string[];
  /** There is no control plane yet. */
  isNew: boolean;
  changes: Change[];
  drift: Drift[];
  notes: { level: "info" | "warning"; message: string }[];
}

export const runOn = <T>(
  { flags, io, host, signal }: Invocation,
  target: Target,
  work: (run: Run) => Promise<T>,
): Promise<T> =>
  withRun(
    { name: target.name, aws: target.aws, store: target.store, host, signal },
    { env: io.env, profile: flags.profile },
    work,
  );

/** Each group keeps its live size within its bounds, unless the user has asked for another. */
function sizesOf(spec: Spec, live: Live, resizing: string[]): LiveSizes {
  const groups = spec.nodeGroups.filter(isInstanceGroup);
  return Object.fromEntries(
    groups.map((group) => [group.name, sizeOf(group, resizing.includes(group.name) ? {} : live.sizes)]),
  );
}

/** Without this, the plan would be to make a cluster that exists. */
export function assertStateHolds(run: Run, live: Live, { stored, current }: Snapshot): void {
  // It may have been adopted or deleted since either was read.
  if (!live.cluster || controlPlaneOf(stored) || controlPlaneOf(current)) return;
  throw new Refusal("state-damaged", `${run.name} exists, but the state at ${run.store.url} does not hold it.`, {
    hint: "Restore the previous versions of the files under .pulumi/stacks: the default bucket keeps them for 90 days.",
  });
}

export async function propose(
  { flags }: Invocation,
  run: Run,
  { record, source }: Target,
  wish: { config: Config; spec: Promise<Spec>; upgrading?: boolean; previewing?: boolean },
): Promise<Proposal> {
  const { aws, name, host, signal } = run;
  const { config, upgrading, previewing } = wish;
  // The refresh is the slowest read, so it runs beside the checks. Their refusal comes first.
  const refreshing = takeSnapshot(run, record);
  refreshing.catch(() => {});
  const { spec, live, notes } = await stage(host, { id: "checks", title: "Checking" }, async () => {
    const [spec, glimpse] = await Promise.all([wish.spec, readLive(aws, name)]);
    // The snapshot waits for what a killed run, or a deletion, has in flight.
    const inFlight = record?.converged === false || glimpse.cluster?.status === "DELETING";
    const live = inFlight ? await refreshing.then(() => readLive(aws, name)) : glimpse;
    const started =
      live.cluster || Object.values((await refreshing).current).some((stack) => awsResources(stack).length > 0);
    const previous = started ? record?.spec : undefined;
    const skip = flags.skipCheck ?? [];
    return {
      spec,
      live,
      ...(await runChecks({ aws, config, spec, previous, live, skip, upgrading, previewing, signal })),
    };
  });
  const snapshot = await refreshing;
  assertStateHolds(run, live, snapshot);

  const resizing = [...new Set([...(record?.resizing ?? []), ...Object.keys(requestedSizes(config, record?.config))])];
  const goal = { spec, sizes: sizesOf(spec, live, resizing), snapshot };
  const plan = record || previewing ? await makePlan(run, goal) : blankPlan(goal);
  assertSafe(plan);
  return {
    config,
    spec,
    plan,
    live,
    resizing,
    isNew: !controlPlaneOf(snapshot.current),
    changes: changesOf(plan),
    drift: STACKS.flatMap((stack) => snapshot.drift[stack]),
    notes: [...source.notes.map((message) => ({ level: "info" as const, message })), ...notes],
  };
}

/** Fetches prices while the plan is made, and returns a way to read those that have come. */
export function costOf({ aws, signal }: Run, spec: Promise<Spec>, previous?: Spec): Reporter {
  const started = spec.then((next) => startCost(aws, next, previous));
  const report: Reporter = async (...args) => (await started).report(...args);
  // A Spec that cannot be made is reported by `propose`.
  started.catch(() => {});
  // A report drops the requests in flight, which would keep the process alive.
  signal.addEventListener("abort", () => report().catch(() => {}));
  return report;
}
