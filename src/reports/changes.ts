import type { Change } from "../model/host.ts";
import type { Step } from "../model/resource.ts";
import { isAws } from "../model/resource.ts";
import { STACKS, type StackName } from "../programs/inputs.ts";
import { isNodeGroup, labelOf, rowOf, TYPE } from "../resources/index.ts";
import { groupOf } from "../resources/nodes.ts";
import type { Effect } from "../resources/row.ts";
import type { StackDiff } from "../stacks/preview.ts";
import { latestRevision } from "../state/record.ts";
import { effectsIn } from "./effects.ts";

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
/** These properties follow from others that are shown. */
const NOT_SHOWN = [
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

function changeOf(stack: StackName, step: Step, effects: Effect[]): Change {
  const { action, diffs, type, inputs, oldInputs } = step;
  return {
    action,
    subject: labelOf(step),
    details: [
      ...diffs.filter((key) => !NOT_SHOWN.includes(key)).map((key) => detail(key, oldInputs?.[key], inputs?.[key])),
      ...(type === TYPE.nodeGroup &&
      diffs.includes("launchTemplate") &&
      inputs?.amiType &&
      !diffs.includes("releaseVersion")
        ? ["EKS rolls the nodes onto its current image"]
        : []),
      ...effects.flatMap((effect) =>
        effect.kind === "loses-nodes"
          ? `AWS takes ${effect.count} of its nodes away, without regard to disruption budgets`
          : [],
      ),
    ],
    area: rowOf(step)?.grantsAccess ? "iam" : stack,
    movesPods: effects.some(({ kind }) => kind === "moves-pods"),
  };
}

/** The plan in the user's terms. A group that is made again under a new id reads as one replacement. */
export function changesOf(diff: StackDiff): Change[] {
  const groups = (action: Step["action"]): Set<string | undefined> =>
    new Set(diff.steps.cluster.filter((step) => isNodeGroup(step) && step.action === action).map(groupOf));
  const [made, gone] = [groups("create"), groups("delete")];
  const effects = effectsIn(diff);

  return STACKS.flatMap((stack) =>
    diff.steps[stack].filter(isAws).flatMap((step): Change[] => {
      const change = changeOf(stack, step, effects(step));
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

/** Why a group is made again, as far as the record tells. */
function replacementDetails({ spec, snapshot }: StackDiff, name: string | undefined): string[] {
  const [before, after] = [snapshot.record && latestRevision(snapshot.record).spec, spec].map(
    (from): Record<string, unknown> => ({ ...from?.nodeGroups.find((group) => group.name === name) }),
  );
  const keys = Object.keys({ ...before, ...after }).filter(
    (key) =>
      !["id", "physicalName", "desired"].includes(key) &&
      JSON.stringify(before?.[key]) !== JSON.stringify(after?.[key]),
  );
  // Groups of two types have little in common to compare.
  const shown = keys.includes("type") ? ["type"] : keys;
  return [
    ...shown.map((key) => detail(key, before?.[key], after?.[key])),
    "the new group starts before the old one goes",
  ];
}
