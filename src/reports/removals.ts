import { TAG } from "../model/names.ts";
import { TYPE } from "../programs/types.ts";
import type { Plan } from "../stacks/preview.ts";
import type { Step } from "../stacks/protocol.ts";
import { endingAutoMode, isGroup, nodesLost } from "../stacks/removed-nodes.ts";
import { groupOf, subjectOf } from "../stacks/subjects.ts";
import { controlPlaneOf, type Properties } from "../state/checkpoint.ts";

const ALWAYS_MISSED: string[] = [
  TYPE.addon,
  TYPE.accessPolicy,
  TYPE.podIdentity,
  TYPE.oidcProvider,
  TYPE.ingressRule,
  TYPE.identityProvider,
  TYPE.capability,
];

/** Lists in a resource's inputs that each grant something. No list at all is the whole cluster. */
const GRANTS: Record<string, (inputs?: Properties) => string[] | undefined> = {
  [TYPE.accessPolicy]: (inputs) =>
    inputs?.accessScope?.type === "namespace" ? inputs.accessScope.namespaces : undefined,
  [TYPE.accessEntry]: (inputs) => inputs?.kubernetesGroups ?? [],
};

function narrows({ type, oldInputs, inputs }: Step): boolean {
  const [before, after] = [oldInputs, inputs].map((side) => GRANTS[type]?.(side));
  return after !== undefined && !before?.every((item) => after.includes(item));
}

/** As opposed to what is only made again under another name, or goes with something that is named itself. */
function isMissed({ spec }: Plan, step: Step): boolean {
  if (isGroup(step)) return !spec.nodeGroups.some(({ name }) => name === groupOf(step));
  // The revision of an entry under `access` says whether it has a user name; that of a node role's is the role's id.
  if (step.type === TYPE.accessEntry) return /^(un)?named /.test(step.inputs?.tags?.[TAG.revision]);
  // A pod's IRSA role is all there is of its identity.
  if (step.type === TYPE.role) return String(step.inputs?.assumeRolePolicy).includes("AssumeRoleWithWebIdentity");
  return ALWAYS_MISSED.includes(step.type);
}

function autoModeLosses(plan: Plan): string[] {
  if (endingAutoMode(plan)) return ["Auto Mode"];
  const pools: string[] = controlPlaneOf(plan.snapshot.current)?.outputs?.computeConfig?.nodePools ?? [];
  return pools
    .filter((pool) => plan.spec.autoMode?.nodePools.includes(pool) === false)
    .map((pool) => `node pool ${pool}`);
}

/** What a plan takes from the user: the list that an unattended run needs --allow-removals for. */
export function removalsOf(plan: Plan, { sizesAreMeant = false } = {}): string[] {
  if (!controlPlaneOf(plan.snapshot.current)) return [];
  const losses = [...plan.steps.cluster, ...plan.steps.iam].flatMap((step) => {
    if (step.action === "create") return [];
    if (step.action === "delete") return isMissed(plan, step) ? subjectOf(step) : [];
    if (narrows(step)) return `part of ${subjectOf(step)}`;
    const lost = isGroup(step) && !sizesAreMeant ? nodesLost(plan, step) : 0;
    return lost > 0 ? `${lost} of the nodes in ${subjectOf(step)}` : [];
  });
  return [...new Set(losses), ...autoModeLosses(plan)];
}
