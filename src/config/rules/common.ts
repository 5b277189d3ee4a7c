import type { Config, InstanceGroupConfig } from "../../model/config.ts";
import { type Finding, isMap, type Path } from "../finding.ts";

export type Findings = Generator<Finding>;

export const fault = (path: Path, message: string, hint: string): Finding => ({ path, message, hint });

export const FROM_CLUSTER = ["is filled in from the cluster", "Remove it."] as const;

/** A value and all that it holds, each with its path. */
export function* descendants(value: unknown, path: Path): Generator<[value: unknown, path: Path]> {
  yield [value, path];
  const items = Array.isArray(value) ? value.entries() : isMap(value) ? Object.entries(value) : [];
  for (const [key, item] of items) yield* descendants(item, [...path, key]);
}

export const instanceGroups = ({ nodeGroups }: Config): InstanceGroupConfig[] =>
  nodeGroups.filter((group) => group.type !== "fargate");

/** Whether a setting says anything: empty lists and maps are what an unset one is filled with. */
export const isSet = (value: unknown): boolean =>
  Array.isArray(value) || isMap(value) ? Object.keys(value).length > 0 : value !== undefined && value !== false;

/** Refuses each of `keys` that is set. */
export function* refuseSet<T extends object>(
  settings: T,
  at: Path,
  keys: (keyof T & string)[],
  message: string,
  hint: string,
): Findings {
  for (const key of keys) if (isSet(settings[key])) yield fault([...at, key], message, hint);
}

export function* atMostOne<T extends object>(settings: T, at: Path, keys: (keyof T & string)[]): Findings {
  const [first, ...others] = keys.filter((key) => isSet(settings[key]));
  yield* refuseSet(settings, at, others, `cannot be given beside ${first}`, "Keep one of them.");
}

export function* noRepeats<T>(items: T[], at: Path, identity: (item: T) => string | undefined, hint: string): Findings {
  const seen = new Set<string>();
  for (const [index, item] of items.entries()) {
    const id = identity(item);
    if (id === undefined) continue;
    if (seen.has(id)) yield fault([...at, index], `repeats ${id}`, hint);
    seen.add(id);
  }
}

/** AWS allows 50 on a resource; the rest are for our own and EKS's. */
const MAX_TAGS = 40;

export function* tagRules(
  tags: Record<string, string> = {},
  at: Path,
  inherited: Record<string, string> = {},
): Findings {
  const path = [...at, "tags"];
  const spellings = new Map<string, string>();
  for (const key of Object.keys(tags)) {
    const prefix = /^(aws:|eks:|eks-install:|kubernetes\.io\/cluster\/)/i.exec(key)?.[0];
    if (prefix) yield fault([...path, key], `starts with the reserved prefix ${prefix}`, "Choose another key.");
    const other = spellings.get(key.toLowerCase());
    if (other) yield fault([...path, key], `is the same key as ${other} to IAM, which ignores case`, "Keep one.");
    spellings.set(key.toLowerCase(), key);
  }
  if (isSet(tags) && Object.keys({ ...inherited, ...tags }).length > MAX_TAGS) {
    yield fault(path, `puts more than ${MAX_TAGS} on one resource`, "Remove some: AWS's limit of 50 counts ours too.");
  }
}
