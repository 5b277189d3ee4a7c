import { deleteControlPlane } from "../aws/control-plane.ts";
import { hasFailedControlPlane } from "../aws/live.ts";
import type { Kube } from "../kube/client.ts";
import { kubeClient } from "../kube/client.ts";
import type { Readiness } from "../kube/ready.ts";
import { Failure } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { stage } from "../model/host.ts";
import type { Spec } from "../model/spec.ts";
import type { Outputs } from "../programs/outputs.ts";
import { installStacks } from "../stacks/install.ts";
import { storedOutputs, whileLocked } from "../stacks/snapshot.ts";
import { updateStacks } from "../stacks/update.ts";
import { readCheckpoints, writeCheckpoints } from "../state/checkpoint.ts";
import { isFinished, recordApplied, recordWanting, writeRecord } from "../state/record.ts";
import type { Revision } from "../state/record-schema.ts";
import { requireConsent } from "./consent.ts";
import { assertHarmsAllowed } from "./harms.ts";
import {
  assertCanDrain,
  checkNodes,
  isLostPod,
  kubeOf,
  mayLosePod,
  moveOffOldNodes,
  needsDrain,
  reopenCordonedNodes,
  whyNodesDoNotJoin,
} from "./nodes.ts";
import { planLaterRevision } from "./plan.ts";
import type { Plan } from "./plan-types.ts";
import { growGroups } from "./resize.ts";
import { restartOutdatedFargatePods, versionMovedFrom } from "./version-move.ts";

/** Points at which the caller can change files on its own machine. */
export interface ApplyHooks {
  /** The user has agreed and the lock is held, and nothing has changed yet. An idle plan never gets here. */
  beforeChanges?(): Promise<void>;
  /** The stacks are done, and the nodes are yet to be checked. */
  beforeNodeCheck?(outputs: Outputs): Promise<void>;
}

export interface Applied {
  outputs: Outputs;
  readiness: Readiness;
}

/** The version that the cluster has once the whole plan is applied. */
export const finalSpec = ({ spec, laterRevisions }: Plan): Spec => laterRevisions.at(-1)?.spec ?? spec;

/** Asks the user to agree to a plan that they have been shown, carries it out under the lock, and checks the nodes. */
export async function apply(planned: Plan, host: Host, hooks: ApplyHooks = {}): Promise<Applied> {
  const first = { ...planned, target: { ...planned.target, host } };
  const { target, options, diff } = first;
  const kubeAt = ({ cluster }: Outputs): Kube => kubeClient(target.aws, { name: target.name, ...cluster });
  if (first.hasChanges) {
    assertHarmsAllowed(target, first, options);
    await assertCanDrain(first);
    await requireConsent(host, { type: "confirm", message: questionFor(first) });
  }

  let last: Plan = first;
  let outputs = storedOutputs(diff.snapshot);
  if (!first.isIdle) {
    await whileLocked(target, options.upgrade ? "upgrade" : "up", diff.snapshot, async () => {
      await hooks.beforeChanges?.();
      outputs = await applyRevision(first);
      for (const revision of first.laterRevisions) {
        await checkNodes(last, kubeAt(outputs));
        last = await planAgreedRevision(first, revision);
        outputs = await applyRevision(last);
      }
    });
  }
  await hooks.beforeNodeCheck?.(outputs);
  return { outputs, readiness: await checkNodes(last, kubeAt(outputs)) };
}

function questionFor(plan: Plan): string {
  const { name } = plan.target;
  if (plan.options.upgrade) return `Upgrade ${name} to ${finalSpec(plan).version}?`;
  return plan.isNew ? `Create ${name}?` : `Apply these changes to ${name}?`;
}

/** Plans an upgrade's next revision, which may remove nothing that the user was not shown at the start. */
async function planAgreedRevision(agreed: Plan, revision: Revision): Promise<Plan> {
  const { version } = revision.spec;
  agreed.target.host.notify({ type: "note", level: "info", message: `Moving to ${version}` });
  const next = await planLaterRevision(agreed, revision);
  for (const note of next.notes.filter(({ message }) => !agreed.notes.some((shown) => shown.message === message))) {
    agreed.target.host.notify({ type: "note", ...note });
  }
  const isAgreed = (removal: string): boolean =>
    agreed.removals.includes(removal) || (agreed.options.allowRemovals === true && isLostPod(removal));
  const surprises = next.removals.filter((removal) => !isAgreed(removal));
  if (surprises.length > 0) {
    throw new Failure("plan-changed", `The step to ${version} would remove ${surprises.join(", ")}.`, {
      hint: "Run the same command again to see the new plan.",
    });
  }
  await assertCanDrain(next);
  return next;
}

/** Brings the stacks to the plan's own revision. The caller holds the lock. */
async function applyRevision(plan: Plan): Promise<Outputs> {
  const { target, options, config, spec, resizing, diff, isNew } = plan;
  const { store } = target;
  const { record, current } = diff.snapshot;
  const version = versionMovedFrom(plan);
  if (version)
    await restartOutdatedFargatePods(target, kubeOf(plan), {
      spec,
      version,
      skipDrain: options.skipDrain,
      mayLose: mayLosePod(plan),
    });

  await writeRecord(store, recordWanting(record, { config, spec, resizing }));
  if (hasFailedControlPlane(plan.live)) {
    await stage(target.host, { id: "failed", title: "Deleting the failed control plane" }, () =>
      deleteControlPlane(target.aws, target.name, target.signal),
    );
  }
  await writeCheckpoints(store, current);
  if (!isNew && record && !isFinished(record)) await reopenCordonedNodes(plan);

  const nodes = {
    growGroups: () => growGroups(plan),
    moveOffOldNodes: () => moveOffOldNodes(plan),
    drains: needsDrain(plan),
  };
  const applying = isNew ? installStacks(target, diff) : updateStacks(target, diff, nodes);
  const outputs = await applying.catch(async (error: unknown) => {
    if (!(error instanceof Failure) || error.code !== "nodes-not-ready" || error.problems.length > 0) throw error;
    throw new Failure(error.code, error.message, { hint: error.hint, problems: await whyNodesDoNotJoin(plan) });
  });
  await writeRecord(store, recordApplied(plan, await readCheckpoints(store)));
  return outputs;
}
