import { Failure, Refusal } from "../errors.ts";
import { STACKS } from "../programs/inputs.ts";
import { TYPE } from "../programs/types.ts";
import { controlPlaneOf, isAws } from "./checkpoint.ts";
import { endingAutoMode, isGroup, nodesLost } from "./departures.ts";
import { protectedRefusal } from "./faults.ts";
import { halfMade, type Plan } from "./plan.ts";
import type { Step } from "./protocol.ts";
import { groupOf, subjectOf } from "./subjects.ts";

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

function narrows({ oldInputs, inputs }: Step): boolean {
  const [before, after] = [oldInputs, inputs].map((side): string[] | undefined =>
    side?.accessScope?.type === "namespace" ? side.accessScope.namespaces : undefined,
  );
  return after !== undefined && !before?.every((namespace) => after.includes(namespace));
}

/** What a user would miss, as opposed to what is only made again under another name. */
export function removalsOf(plan: Plan, { sizesAreMeant = false } = {}): string[] {
  if (!controlPlaneOf(plan.snapshot.current)) return [];
  const { spec, steps } = plan;
  const missed = (step: Step): boolean => {
    if (isGroup(step)) return !spec.nodeGroups.some(({ name }) => name === groupOf(step));
    if (step.type === TYPE.accessEntry) return step.inputs?.type === "STANDARD";
    // A pod's IRSA role is all there is of its identity.
    if (step.type === TYPE.role) return String(step.inputs?.assumeRolePolicy).includes("AssumeRoleWithWebIdentity");
    return (
      [TYPE.addon, TYPE.accessPolicy, TYPE.podIdentity, TYPE.oidcProvider, TYPE.ingressRule] as string[]
    ).includes(step.type);
  };
  const removed = [...steps.cluster, ...steps.iam]
    .filter((step) => step.action === "delete" && missed(step))
    .map(subjectOf);
  const lessened = steps.cluster.flatMap((step) => {
    if (step.type === TYPE.accessPolicy && step.action === "replace" && narrows(step))
      return `part of ${subjectOf(step)}`;
    const lost = isGroup(step) && !sizesAreMeant ? nodesLost(plan, step) : 0;
    return lost > 0 ? `${lost} of the nodes in ${subjectOf(step)}` : [];
  });
  return [...new Set(removed), ...lessened, ...(endingAutoMode(plan) ? ["Auto Mode"] : [])];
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
