import type { Change } from "../model/host.ts";
import { STACKS, type StackName } from "../programs/inputs.ts";
import { TYPE } from "../programs/types.ts";
import type { Plan } from "../stacks/preview.ts";
import type { Step } from "../stacks/protocol.ts";
import { endingAutoMode, isGroup, nodesLost } from "../stacks/removed-nodes.ts";
import { groupOf, subjectOf } from "../stacks/subjects.ts";
import { isAws } from "../state/checkpoint.ts";

/** EKS rolls a managed group's nodes when one of these changes. */
const ROLLS = ["version", "releaseVersion", "launchTemplate"];
/** Who may do what is IAM to a reviewer, whichever stack declares it. */
const PERMISSIONS: string[] = [TYPE.accessEntry, TYPE.accessPolicy, TYPE.podIdentity];

const TERMS: Record<string, string> = {
  accessConfig: "authentication mode",
  addonVersion: "version",
  assumeRolePolicy: "trust policy",
  computeConfig: "Auto Mode",
  configurationValues: "values",
  enabledClusterLogTypes: "log types",
  nodeRepairConfig: "repair",
  releaseVersion: "image",
  scalingConfig: "size",
  upgradePolicy: "support policy",
  vpcConfig: "endpoint and subnets",
};
const SIZES: Record<string, string> = { desiredSize: "desired", minSize: "min", maxSize: "max" };
/** They follow from others that are listed. */
const UNSPOKEN = [
  "tagsAll",
  "latestVersion",
  "defaultVersion",
  "storageConfig",
  "kubernetesNetworkConfig",
  "__defaults",
];
const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
const LONGEST_VALUE = 60;

function show(value: unknown): string {
  if (Array.isArray(value)) return value.map(show).join(", ") || "none";
  if (value === undefined || value === null || value === "") return "none";
  return typeof value === "object" ? show(Object.values(value)) : String(value);
}

const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Such as `size: max 4 → 6`. A value that is long or not yet known is left out. */
function detail(key: string, before: unknown, after: unknown): string {
  const term = TERMS[key] ?? key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  const [old, next] = [before ?? {}, after ?? {}];
  const pairs: [string, unknown, unknown][] =
    isMap(old) && isMap(next)
      ? Object.keys({ ...old, ...next }).map((name) => [
          `${key === "scalingConfig" ? (SIZES[name] ?? name) : name} `,
          old[name],
          next[name],
        ])
      : [["", before, after]];
  const moves = pairs
    .filter(([name]) => !name.startsWith("__"))
    .map(([name, from, to]) => ({ name, from: show(from), to: show(to) }))
    .filter(({ from, to }) => from !== to && !to.includes(UNKNOWN) && Math.max(from.length, to.length) <= LONGEST_VALUE)
    .map(({ name, from, to }) => `${name}${from} → ${to}`);
  return moves.length > 0 ? `${term}: ${moves.join(", ")}` : term;
}

function changeOf(plan: Plan, stack: StackName, step: Step): Change {
  const { action, diffs, type, inputs, oldInputs } = step;
  const lost = isGroup(step) ? nodesLost(plan, step) : 0;
  const movesPods = isGroup(step)
    ? action === "delete" ||
      action === "replace" ||
      (type === TYPE.nodeGroup && diffs.some((key) => ROLLS.includes(key)))
    : type === TYPE.cluster && endingAutoMode(plan) !== undefined;
  return {
    action,
    subject: subjectOf(step),
    details: [
      ...diffs.filter((key) => !UNSPOKEN.includes(key)).map((key) => detail(key, oldInputs?.[key], inputs?.[key])),
      ...(type === TYPE.nodeGroup &&
      diffs.includes("launchTemplate") &&
      inputs?.amiType &&
      !diffs.includes("releaseVersion")
        ? ["EKS rolls the nodes onto its current image"]
        : []),
      ...(lost > 0 ? [`AWS takes ${lost} of its nodes away, without regard to disruption budgets`] : []),
    ],
    area: PERMISSIONS.includes(type) ? "iam" : stack,
    movesPods: movesPods || lost > 0,
  };
}

/** The plan in the user's terms. A group that is made again under a new id reads as one replacement. */
export function changesOf(plan: Plan): Change[] {
  const groups = (action: Step["action"]): Set<string | undefined> =>
    new Set(plan.steps.cluster.filter((step) => isGroup(step) && step.action === action).map(groupOf));
  const [made, gone] = [groups("create"), groups("delete")];

  return STACKS.flatMap((stack) =>
    plan.steps[stack].filter(isAws).flatMap((step): Change[] => {
      const change = changeOf(plan, stack, step);
      const group = groupOf(step);
      const comesOrGoes = step.action === "create" || step.action === "delete";
      if (step.type === TYPE.launchTemplate && comesOrGoes && (made.has(group) || gone.has(group))) return [];
      if (!isGroup(step) || !comesOrGoes) return [change];
      if (!made.has(group) && plan.spec.nodeGroups.some(({ name }) => name === group)) {
        return [{ ...change, subject: `the old ${change.subject}`, details: ["its replacement exists already"] }];
      }
      if (!made.has(group) || !gone.has(group)) return [change];
      if (step.action === "delete") return [];
      const old = plan.steps.cluster.find((it) => isGroup(it) && it.action === "delete" && groupOf(it) === group);
      const subject = subjectOf(old ?? step);
      return [{ ...change, subject, action: "replace", movesPods: true, details: regrouping(plan, group) }];
    }),
  );
}

/** Why a group is made again, as far as the record tells. */
function regrouping({ spec, snapshot }: Plan, name: string | undefined): string[] {
  const [before, after] = [snapshot.record?.spec, spec].map(
    (from): Record<string, unknown> => ({ ...from?.nodeGroups.find((group) => group.name === name) }),
  );
  const keys = Object.keys({ ...before, ...after }).filter(
    (key) => key !== "id" && key !== "desired" && JSON.stringify(before?.[key]) !== JSON.stringify(after?.[key]),
  );
  // Groups of two types have little in common to compare.
  const telling = keys.includes("type") ? ["type"] : keys;
  return [
    ...telling.map((key) => detail(key, before?.[key], after?.[key])),
    "the new group starts before the old one goes",
  ];
}
