import { isDeepStrictEqual } from "node:util";
import type { Live } from "../aws/live.ts";
import { hasFailedControlPlane, readLive } from "../aws/live.ts";
import { runChecks } from "../checks/index.ts";
import { requestedSizes } from "../config/sizes.ts";
import { stage } from "../model/host.ts";
import type { LiveSizes, Spec } from "../model/spec.ts";
import { instanceGroups, sizeOf } from "../model/spec-queries.ts";
import { asStored, unique } from "../model/values.ts";
import { STACKS } from "../programs/inputs.ts";
import { changesOf } from "../reports/changes.ts";
import type { CostReporter } from "../reports/cost/index.ts";
import { startCost } from "../reports/cost/index.ts";
import { effectsOf } from "../reports/effects.ts";
import { allSteps, isUnchanged, previewStacks, withoutPreview } from "../stacks/preview.ts";
import { withDeadEntriesMarked } from "../stacks/recover/stale-access-entries.ts";
import { takeOverExisting } from "../stacks/recover/take-over.ts";
import { assertSafe } from "../stacks/safety.ts";
import type { Snapshot } from "../stacks/snapshot.ts";
import { takeSnapshot } from "../stacks/snapshot.ts";
import { allAwsResources, controlPlaneOf, writeCheckpoints } from "../state/checkpoint.ts";
import { withoutControlPlane } from "../state/checkpoint-edits.ts";
import { assertUnlocked, describeHolder, readLock } from "../state/lock.ts";
import { readyForPlanning } from "../state/planning-edits.ts";
import { isFinished, lastApplied, readRecord } from "../state/record.ts";
import type { Revision } from "../state/record-schema.ts";
import { harmsOf } from "./harms.ts";
import { lostPods } from "./nodes.ts";
import type { Plan, PlanOptions } from "./plan-types.ts";
import { resolveRevision, resolveUpgrade, specInForce } from "./revisions.ts";
import type { Target } from "./target.ts";
import { assertStateHolds } from "./target.ts";
import { checkUpgradeInsights, versionMovedFrom } from "./version-move.ts";

/** Checks a config against the account, and works out what would bring the cluster in line with it. */
export async function plan(target: Target, options: PlanOptions): Promise<Plan> {
  const { name, store, record } = target;
  const { config, upgrade, previewOnly } = options;
  const holder = await (previewOnly ? readLock(store) : assertUnlocked(store, name));
  const reads = startReading(target);

  const recorded = record && lastApplied(record).spec;
  // The choices of a finished run are known without waiting for the live cluster.
  const previous =
    record && !isFinished(record) ? reads.live.then((live) => specInForce(record, live)) : Promise.resolve(recorded);
  const revisions = upgrade
    ? reads.live.then((live) => resolveUpgrade(target, config, live, upgrade.to))
    : previous.then(async (spec): Promise<[Revision]> => [await resolveRevision(target, config, spec)]);
  // Prices are fetched while the plan is made. What a finished cluster costs moves only with its Spec.
  const cost = revisions.then(
    ([{ spec }]) => {
      const isApplied = record && isFinished(record) && isDeepStrictEqual(spec, recorded);
      return previewOnly || !(upgrade || isApplied) ? startPricing(target, spec, recorded) : undefined;
    },
    // `planFirstOf` reports a config that cannot be resolved.
    () => undefined,
  );

  const planned = await planFirstOf(revisions, target, options, reads);
  if (holder) {
    const message = `The cluster is locked by ${describeHolder(holder)}, so this plan may not last.`;
    planned.notes.push({ level: "warning", message });
  }
  return { ...planned, cost: await cost };
}

/** Plans an upgrade's next revision, once the one before it has been applied. The caller holds the lock. */
export async function planLaterRevision({ target, options }: Plan, revision: Revision): Promise<Plan> {
  const now = { ...target, record: await readRecord(target.store) };
  return planFirstOf(Promise.resolve([revision]), now, options, startReading(now));
}

interface Reads {
  snapshot: Promise<Snapshot>;
  live: Promise<Live>;
}

/** The refresh is the slowest read, so it runs beside the checks. Their refusal comes first. */
function startReading(target: Target): Reads {
  const { aws, name, record } = target;
  const snapshot = takeSnapshot(target, record);
  const live = readLive(aws, name).then((first) => {
    // The snapshot waits for what a killed run, or a deletion, has in flight. Only then is the cluster's state known.
    const isInFlight = (record && !isFinished(record)) || first.cluster?.status === "DELETING";
    return isInFlight ? snapshot.then(() => readLive(aws, name)) : first;
  });
  for (const read of [snapshot, live]) read.catch(() => {});
  return { snapshot, live };
}

async function planFirstOf(
  revisions: Promise<[Revision, ...Revision[]]>,
  target: Target,
  options: PlanOptions,
  reads: Reads,
): Promise<Plan> {
  const { aws, host, signal, record } = target;
  const { upgrade, previewOnly, skipChecks = [] } = options;
  const recorded = record && lastApplied(record);

  const notes = await stage(host, { id: "checks", title: "Checking" }, async () => {
    const [[{ config, spec }, ...later], live] = await Promise.all([revisions, reads.live]);
    const isStarted = live.cluster || allAwsResources((await reads.snapshot).current).length > 0;
    const previous = record && isStarted ? specInForce(record, live) : undefined;
    const kind = { upgrading: upgrade !== undefined, previewing: previewOnly };
    const { notes } = await runChecks({ aws, config, spec, previous, live, skip: skipChecks, signal, ...kind });
    // An upgrade's first revision may only bring nodes and add-ons level, which mends some of EKS's findings.
    if (versionMovedFrom({ live, spec }) && !skipChecks.includes("insights")) {
      notes.push(...(await checkUpgradeInsights(target, (later.at(-1)?.spec ?? spec).version)));
    }
    return notes;
  });
  const [[{ config, spec }, ...laterRevisions], live, found] = await Promise.all([
    revisions,
    reads.live,
    reads.snapshot,
  ]);
  assertStateHolds(target, live, found);
  const isFailed = hasFailedControlPlane(live);
  const usable = isFailed ? { ...found.current, cluster: withoutControlPlane(found.current.cluster) } : found.current;
  const snapshot = await withDeadEntriesMarked(aws, spec, { ...found, current: readyForPlanning(usable, spec) });
  await writeCheckpoints(target.scratch, { cluster: snapshot.current.cluster });
  if (isFailed)
    notes.push({ level: "warning", message: "EKS failed to make the control plane. It is deleted and made again." });

  const resizing = unique([
    // Where a config was applied, a size that a failed run wanted shows in the comparison with it.
    ...(record?.applied ? [] : (record?.wanted?.resizing ?? [])),
    ...Object.keys(requestedSizes(config, recorded?.config)),
  ]);
  const desired = { spec, sizes: sizesOf(spec, live, resizing), snapshot };
  const first = record || previewOnly ? await previewStacks(target, desired) : withoutPreview(desired);
  const { diff, takenOver } = await takeOverExisting(target, first);
  for (const label of takenOver)
    notes.push({ level: "info", message: `The ${label} exists already, and is taken over.` });
  assertSafe(diff);

  const isNew = !controlPlaneOf(snapshot.current);
  const changes = changesOf(diff);
  const hasChanges = isNew || changes.length > 0 || laterRevisions.length > 0;
  const isStored = allSteps(diff).length === 0 && STACKS.every((stack) => isUnchanged(diff, stack));
  return {
    target,
    options,
    config,
    spec,
    resizing,
    live,
    diff,
    laterRevisions,
    isNew,
    hasChanges,
    isIdle: !hasChanges && isStored && isDeepStrictEqual(asStored(config), recorded?.config),
    changes,
    ...harmsOf([...effectsOf(diff), ...(await lostPods({ target, diff }))], options),
    drift: STACKS.flatMap((stack) => snapshot.drift[stack]),
    notes,
  };
}

/** Each group keeps its live size within its bounds, unless the user has asked for another. */
const sizesOf = (spec: Spec, live: Live, resizing: string[]): LiveSizes =>
  Object.fromEntries(
    instanceGroups(spec).map((group) => [group.name, sizeOf(group, resizing.includes(group.name) ? {} : live.sizes)]),
  );

function startPricing({ aws, signal }: Target, spec: Spec, previous?: Spec): CostReporter {
  const { report } = startCost(aws, spec, previous);
  // A report drops the requests in flight, which would keep the process alive.
  signal.addEventListener("abort", () => report().catch(() => {}));
  return report;
}
