import type { Effect } from "../model/effects.ts";
import { loses, losesCapacity, MOVES_PODS } from "../model/effects.ts";
import type { InstanceType } from "../model/facts.ts";
import { TAG } from "../model/names.ts";
import type { Properties, StateResource } from "../model/resource.ts";
import { tagsIn } from "../model/resource.ts";
import type { FargateGroupSpec, InstanceGroupSpec, Spec } from "../model/spec.ts";
import { matchesPattern, sizeOf } from "../model/spec-queries.ts";
import type { Edit, Revisions } from "./properties.ts";
import { missingFrom } from "./properties.ts";
import type { Removal } from "./row.ts";

// What changes to node groups do to the pods on them.

/** The name in the config of the group that a resource belongs to. */
export const groupOf = ({ inputs }: Pick<StateResource, "inputs">): string | undefined => tagsIn(inputs)[TAG.group];

export const losesNodes = (from: number, to: number, label: string): Effect[] =>
  to < from ? [MOVES_PODS, losesCapacity(`${from - to} of the nodes in ${label}`)] : [];

/** A bound that falls only because its line has gone lets an autoscaler shrink the group, or keeps it from growing. */
export function boundEffects(bound: "min" | "max", { spec, applied }: Revisions, name: string | undefined): Effect[] {
  const index = spec.nodeGroups.findIndex((group) => group.name === name);
  const [was, is] = [applied?.config.nodeGroups.find((group) => group.name === name), spec.nodeGroups[index]];
  const [toKeep, toChange] = [was, is].map((group) => (group?.type === "fargate" ? undefined : group?.[bound]));
  if (toKeep === undefined || toChange === undefined || toChange >= toKeep) return [];
  const what = `The ${bound} of node group ${name} falls from ${toKeep} to ${toChange}.`;
  return [{ kind: "weakens", what, setting: ["nodeGroups", index, bound], toKeep, toChange }];
}

export function taintEffects({ before, after }: Edit): Effect[] {
  const evicting = (taints: Properties[] = []): string[] =>
    taints.filter(({ effect }) => effect === "NO_EXECUTE").map(({ key, value }) => `${key}=${value ?? ""}`);
  return missingFrom(evicting(after), evicting(before ?? undefined)).length > 0 ? [MOVES_PODS] : [];
}

/** What the smallest of a group's instance types has. */
function machineOf({ lookups }: Spec, { instanceTypes }: InstanceGroupSpec): Record<string, number> {
  const types = instanceTypes.flatMap((name) => (lookups[`instance-type/${name}`] as InstanceType | undefined) ?? []);
  const least = (amount: (type: InstanceType) => number): number => Math.min(...types.map(amount));
  return {
    vCPUs: least(({ vcpus }) => vcpus),
    "GiB of memory": least(({ memoryGiB }) => memoryGiB),
    "nodes with accelerators": least(({ accelerator }) => (accelerator ? 1 : 0)),
  };
}

function lostSelectors(old: FargateGroupSpec, { nodeGroups }: Spec): Effect[] {
  const kept = nodeGroups.flatMap((group) => (group.type === "fargate" ? group.selectors : []));
  const isKept = ({ namespace, labels }: FargateGroupSpec["selectors"][number]): boolean =>
    kept.some(
      (other) =>
        matchesPattern(other.namespace, namespace) &&
        Object.entries(other.labels).every(([key, value]) => labels[key] === value),
    );
  return old.selectors.filter((it) => !isKept(it)).map((it) => loses(`Fargate for pods in ${it.namespace}`));
}

/** A group that is still in the Spec is being made again under another id, and loses what the new one lacks. */
export function groupRemovalEffects(removal: Removal): Effect[] {
  const { name: id, label, spec, applied, sizes } = removal;
  const next = spec.nodeGroups.find(({ name }) => name === groupOf(removal));
  if (!next) return [MOVES_PODS, loses(label)];
  // Otherwise it is a replacement that an unfinished run started, and that is no longer wanted.
  const old = applied?.spec.nodeGroups.find((group) => group.id === id);
  if (!applied || !old) return [MOVES_PODS];
  if (old.type === "fargate") return [MOVES_PODS, ...lostSelectors(old, spec)];
  if (next.type === "fargate") return [MOVES_PODS, loses(`the nodes of ${label}`)];

  const [from, to] = [sizeIn(removal.outputs) ?? 0, sizeOf(next, sizes)];
  const [had, has] = [machineOf(applied.spec, old), machineOf(spec, next)];
  const smaller = Object.entries(had).flatMap(([unit, amount]) => {
    const lost = amount * from - (has[unit] ?? 0) * to;
    return lost > 0 && (has[unit] ?? 0) < amount ? losesCapacity(`${lost} ${unit} of ${label}`) : [];
  });
  return [
    MOVES_PODS,
    ...losesNodes(from, to, label),
    ...smaller,
    ...boundEffects("min", removal, next.name),
    ...boundEffects("max", removal, next.name),
    ...missingFrom(old.securityGroupIds, next.securityGroupIds).map((id) => loses(`security group ${id} of ${label}`)),
    ...(old.ssm && !next.ssm ? [loses(`access through Systems Manager to ${label}`)] : []),
  ];
}

/** The size in a group's inputs or outputs. */
export const sizeIn = (properties?: Properties): number | undefined =>
  properties?.scalingConfig?.desiredSize ?? properties?.desiredCapacity;
