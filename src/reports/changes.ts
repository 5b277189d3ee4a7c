import type { Change } from "../model/host.ts";
import type { Step } from "../model/resource.ts";
import { isAws } from "../model/resource.ts";
import { STACKS, type StackName } from "../programs/inputs.ts";
import { groupOf } from "../resources/group-effects.ts";
import { isNodeGroup, labelOf, rowOf, TYPE } from "../resources/index.ts";
import { asSettings, describePrivately, leavesOf } from "../resources/properties.ts";
import type { StackDiff } from "../stacks/preview.ts";
import { lastApplied } from "../state/record.ts";
import type { Reading } from "./effects.ts";
import { stepReader } from "./effects.ts";

function changeOf(stack: StackName, step: Step, { effects, details }: Reading): Change {
  const { action, diffs, type, inputs } = step;
  const takesNewestImage =
    type === TYPE.nodeGroup && diffs.includes("launchTemplate") && inputs?.amiType && !diffs.includes("releaseVersion");
  return {
    action,
    subject: labelOf(step),
    details: [...details, ...(takesNewestImage ? ["EKS rolls the nodes onto its current image"] : [])],
    area: rowOf(step)?.grantsAccess ? "iam" : stack,
    movesPods: effects.some(({ kind }) => kind === "moves-pods"),
  };
}

/** The plan in the user's terms. A group that is made again under a new id reads as one replacement. */
export function changesOf(diff: StackDiff): Change[] {
  const groups = (action: Step["action"]): Set<string | undefined> =>
    new Set(diff.steps.cluster.filter((step) => isNodeGroup(step) && step.action === action).map(groupOf));
  const [made, gone] = [groups("create"), groups("delete")];
  const read = stepReader(diff);

  return STACKS.flatMap((stack) =>
    diff.steps[stack].filter(isAws).flatMap((step): Change[] => {
      const change = changeOf(stack, step, read(step));
      const group = groupOf(step);
      const comesOrGoes = step.action === "create" || step.action === "delete";
      if (step.type === TYPE.launchTemplate && comesOrGoes && (made.has(group) || gone.has(group))) return [];
      if (!isNodeGroup(step) || !comesOrGoes) return [change];
      if (!made.has(group) && diff.spec.nodeGroups.some(({ name }) => name === group)) {
        return [{ ...change, subject: `the old ${change.subject}`, details: ["its replacement exists already"] }];
      }
      if (!made.has(group) || !gone.has(group)) return [change];
      if (step.action === "delete") return [];
      const old = diff.steps.cluster.find((it) => isNodeGroup(it) && it.action === "delete" && groupOf(it) === group);
      const subject = labelOf(old ?? step);
      return [{ ...change, subject, action: "replace", movesPods: true, details: replacementDetails(diff, group) }];
    }),
  );
}

/** These follow from settings that are shown. */
const DERIVED = ["id", "physicalName", "desired", "role", "amiType", "architecture", "metadataTags", "releaseVersion"];
/** These hold the user's own text, which may have a secret in it. */
const PRIVATE = ["preBootstrapCommands", "kubeletExtraArgs", "bootstrapExtraArgs", "nodeadm", "bottlerocket"];

/** Why a group is made again, as far as the record tells. */
function replacementDetails({ spec, snapshot }: StackDiff, name: string | undefined): string[] {
  const [before = {}, after = {}] = [snapshot.record && lastApplied(snapshot.record).spec, spec].map(
    (from): Record<string, unknown> => ({ ...from?.nodeGroups.find((group) => group.name === name) }),
  );
  // Groups of two types have little in common to compare.
  const keys = before.type === after.type ? Object.keys({ ...before, ...after }) : ["type"];
  const details = keys
    .filter((key) => !DERIVED.includes(key))
    .flatMap((key) => {
      const [old, next] = [leavesOf(before[key], key), leavesOf(after[key], key)];
      return PRIVATE.includes(key) ? describePrivately(old, next) : asSettings((leaves) => leaves)(old, next);
    });
  return [...details, "the new group starts before the old one goes"];
}
