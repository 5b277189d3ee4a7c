import { isDeepStrictEqual } from "node:util";
import type { Config } from "../model/config.ts";
import type { Effect } from "../model/effects.ts";
import { MOVES_PODS } from "../model/effects.ts";
import { describeStatement, statementsIn } from "../model/policy-statements.ts";
import type { Properties } from "../model/resource.ts";
import { isUnknown, tagsIn } from "../model/resource.ts";
import type { LiveSizes, Spec } from "../model/spec.ts";

// What a row says of each property of its type, and the ways in which a plan words a change to one.

type Value = Properties[string];

/** What a plan is to bring about, and what the last finished run brought about. */
export interface Revisions {
  spec: Spec;
  /** The size that each group is to have. */
  sizes: LiveSizes;
  applied?: { config: Config; spec: Spec };
}

/** One property of a resource that a step updates or replaces. */
export interface Edit extends Revisions {
  /** The resource's logical name, and its label. */
  name: string;
  label: string;
  /** The value that AWS has now, and the one that it is to have. */
  before: Value;
  after: Value;
  /** All the resource's inputs, as they were last sent and as they are to be. */
  oldInputs: Properties;
  inputs: Properties;
}

/** Words a change in the config's terms, as lines for a plan. */
export type Wording = (before: Value, after: Value) => string[];

export interface PropertyRule {
  describe: Wording;
  effects(edit: Edit): Effect[];
  /** A plan shows it for a resource that is being added too. */
  isShownWhenAdded?: boolean;
}

function show(value: unknown): string {
  if (Array.isArray(value)) return value.map(show).sort().join(", ") || "none";
  if (value === undefined || value === null || value === "") return "none";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** For a property that stands for several settings. `settingsIn` gives their values by their names in the config. */
export const asSettings =
  (settingsIn: (value: Value) => Record<string, unknown>): Wording =>
  (before, after) => {
    const [old, next] = [settingsIn(before ?? undefined), settingsIn(after ?? undefined)];
    return Object.keys({ ...old, ...next })
      .filter((name) => show(old[name]) !== show(next[name]))
      .map((name) => (isUnknown(next[name]) ? name : `${name}: ${show(old[name])} → ${show(next[name])}`));
  };

export const asSetting = (name: string): Wording => asSettings((value) => ({ [name]: value }));

export const asMap = (name: string): Wording =>
  asSettings((map = {}) => Object.fromEntries(Object.entries(map).map(([key, value]) => [`${name}.${key}`, value])));

export const asTags: Wording = (before, after) => asMap("tags")(tagsIn({ tags: before }), tagsIn({ tags: after }));

/** For a value that is too long to show, or is not ours to show. */
export const withoutValue =
  (words: string): Wording =>
  () => [words];

export const asStatements =
  (name: string): Wording =>
  (before, after) => {
    if (isUnknown(after)) return [name];
    const [old = [], next = []] = [before, after].map((policy) => statementsIn(policy).map(describeStatement));
    return [
      ...old.filter((line) => !next.includes(line)).map((line) => `${name} loses: ${line}`),
      ...next.filter((line) => !old.includes(line)).map((line) => `${name}: ${line}`),
    ];
  };

/** The values at the ends of a tree of maps, by their dotted paths. */
export function leavesOf(value: unknown, path: string): Record<string, unknown> {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return { [path]: value };
  return Object.assign({}, ...Object.entries(value).map(([key, inner]) => leavesOf(inner, `${path}.${key}`)));
}

/** For values that may hold a secret. Numbers and switches are shown, and of anything else only the path. */
export function describePrivately(old: Record<string, unknown>, next: Record<string, unknown>): string[] {
  const isPlain = (value: unknown): boolean => ["number", "boolean", "undefined"].includes(typeof value);
  return Object.keys({ ...old, ...next })
    .filter((path) => !isDeepStrictEqual(old[path], next[path]))
    .map((path) => {
      const [from, to] = [old[path], next[path]];
      if (isPlain(from) && isPlain(to)) return `${path}: ${show(from)} → ${show(to)}`;
      return `${path}: ${from === undefined ? "added" : to === undefined ? "removed" : "changed"}`;
    });
}

export const rule = (describe: Wording, effects: PropertyRule["effects"]): PropertyRule => ({ describe, effects });

export const harmlessChange = (describe: Wording): PropertyRule => rule(describe, () => []);

export const movesPods = (describe: Wording): PropertyRule => rule(describe, () => [MOVES_PODS]);

/** For a property that only follows from another, or from another resource, whose change is shown itself. */
export const FOLLOWS: PropertyRule = harmlessChange(() => []);

/** The items of the list `before` that `after` lacks. */
export const missingFrom = (before: string[] | undefined, after: string[] | undefined): string[] =>
  isUnknown(after) ? [] : (before ?? []).filter((item) => !after?.includes(item));
