import { Failure, Refusal } from "../model/errors.ts";
import type { Step } from "../model/resource.ts";
import { isAws } from "../model/resource.ts";
import { isNodeGroup, labelOf, rowOf, TYPE } from "../resources/index.ts";
import { controlPlaneOf } from "../state/checkpoint.ts";
import { isEncryptedWithOwnKey } from "../state/planning-edits.ts";
import { protectedRefusal } from "./faults.ts";
import type { StackDiff } from "./preview.ts";
import { allSteps, failedResources } from "./preview.ts";

const takesAway = ({ action }: Step): boolean => action === "delete" || action === "replace";

/** Refuses what no flag or answer allows. */
export function assertSafe(diff: StackDiff): void {
  if (!controlPlaneOf(diff.snapshot.current)) return;
  const steps = allSteps(diff).filter(takesAway);
  const usesKey = isEncryptedWithOwnKey(diff.snapshot.current);
  const vital = steps.find((step) => rowOf(step)?.isVital && (step.type !== TYPE.key || usesKey));
  if (vital) throw protectedRefusal(`the ${labelOf(vital)}`);

  const failed = failedResources(diff.snapshot);
  const inPlace = steps.find((step) => isNodeGroup(step) && step.action === "replace" && !failed.includes(step.urn));
  if (inPlace) {
    throw new Refusal(
      "would-stop-nodes",
      `The ${labelOf(inPlace)} would be deleted before its replacement exists (${inPlace.diffs.join(", ")} changed outside eks-install).`,
      { hint: "Give the group a new name in the config: the new one then starts first, and the old one is drained." },
    );
  }
}

/** Stops the run if a stack that was planned again with real inputs now takes away more than the user was shown. */
export function assertAgreed(agreed: Step[], now: Step[]): void {
  const shown = new Set(agreed.map(({ action, urn }) => `${action} ${urn}`));
  const surprises = now.filter((step) => isAws(step) && takesAway(step) && !shown.has(`${step.action} ${step.urn}`));
  if (surprises.length === 0) return;
  throw new Failure("plan-changed", "The cluster's plan now takes away things that were not in the plan shown.", {
    problems: surprises.map((step) => ({ message: `${step.action} ${labelOf(step)}` })),
    hint: "Nothing was removed. Run the same command again to see the new plan.",
  });
}
