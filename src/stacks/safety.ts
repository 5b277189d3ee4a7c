import { Failure, Refusal } from "../model/errors.ts";
import { STACKS } from "../programs/inputs.ts";
import { TYPE } from "../programs/types.ts";
import { controlPlaneOf, isAws } from "../state/checkpoint.ts";
import { protectedRefusal } from "./faults.ts";
import { halfMade, type Plan } from "./preview.ts";
import type { Step } from "./protocol.ts";
import { isGroup } from "./removed-nodes.ts";
import { subjectOf } from "./subjects.ts";

/** The cluster cannot outlive these. */
const VITAL: string[] = [TYPE.cluster, TYPE.vpc, TYPE.key, TYPE.subnet];

const takesAway = ({ action }: Step): boolean => action === "delete" || action === "replace";

/** Refuses what no flag or answer allows. */
export function assertSafe(plan: Plan): void {
  if (!controlPlaneOf(plan.snapshot.current)) return;
  const steps = STACKS.flatMap((stack) => plan.steps[stack]).filter(takesAway);
  const vital = steps.find(({ type }) => VITAL.includes(type));
  if (vital) throw protectedRefusal(`the ${subjectOf(vital)}`);

  const failed = halfMade(plan.snapshot);
  const inPlace = steps.find((step) => isGroup(step) && step.action === "replace" && !failed.includes(step.urn));
  if (inPlace) {
    throw new Refusal(
      "would-stop-nodes",
      `The ${subjectOf(inPlace)} would be deleted before its replacement exists (${inPlace.diffs.join(", ")} changed outside eks-install).`,
      { hint: "Give the group a new name in the config: the new one then starts first, and the old one is drained." },
    );
  }
}

/** For a stack that was planned again with real inputs. */
export function assertAgreed(agreed: Step[], now: Step[]): void {
  const shown = new Set(agreed.map(({ action, urn }) => `${action} ${urn}`));
  const surprises = now.filter((step) => isAws(step) && takesAway(step) && !shown.has(`${step.action} ${step.urn}`));
  if (surprises.length === 0) return;
  throw new Failure("plan-changed", "The cluster's plan now takes away things that were not in the plan shown.", {
    problems: surprises.map((step) => ({ message: `${step.action} ${subjectOf(step)}` })),
    hint: "Nothing was removed. Run the same command again to see the new plan.",
  });
}
