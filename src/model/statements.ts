import { TAG } from "./names.ts";
import type { Place, Spec } from "./spec.ts";
import { unique } from "./values.ts";

export type Condition = Record<string, Record<string, string | string[]>>;

export type Statement = {
  Sid: string;
  Effect: "Allow";
  Action: string[];
  Resource: string[];
  Condition?: Condition;
};

/** All that a previewer's policy depends on, so that it can be printed without any permission. */
export type PolicyPlace = Place & Pick<Spec, "state">;

/** The wanted Spec and then, on an update, the recorded one, whose resources may have to go. */
export type Specs = [Spec, ...Spec[]];

/** Of a managed policy, not counting white space. */
export const POLICY_SIZE_LIMIT = 6144;

/** The user's text as a resource, where `*`, `?` and `$` would otherwise be wildcards and variables. */
export const literal = (text: string): string => text.replace(/[*?$]/g, (sign) => `\${${sign}}`);

export const arnIn =
  ({ partition, region, account }: Place, service: string) =>
  (resource: string): string =>
    `arn:${partition}:${service}:${service === "iam" ? "" : region}:${account}:${resource}`;

/** One statement that allows, or none if there is no action or no resource. */
export function statement(Sid: string, action: string[], resource: string[], Condition?: Condition): Statement[] {
  if (action.length === 0 || resource.length === 0) return [];
  return [
    { Sid, Effect: "Allow", Action: unique(action), Resource: unique(resource), ...(Condition && { Condition }) },
  ];
}

/** Gives `make`'s statements for the wanted Spec if any of the Specs has what they are for, and otherwise none. */
export const ifAny =
  (has: (spec: Spec) => boolean, make: (spec: Spec, specs: Specs) => Statement[]) =>
  (specs: Specs): Statement[] =>
    specs.some(has) ? make(specs[0], specs) : [];

export const hasTag = (key: string, value: string): Condition => ({
  StringEquals: { [`aws:ResourceTag/${key}`]: value },
});

export const hasOurTag = (on: "Request" | "Resource", { name }: Place): Condition => ({
  StringEquals: { [`aws:${on}Tag/${TAG.cluster}`]: name },
});

/** For a call that tags a resource as it is made. It cannot put our tag on another cluster's resource. */
export const hasOurTagOrNone = (place: Place): Condition => ({
  ...hasOurTag("Request", place),
  StringEqualsIfExists: { [`aws:ResourceTag/${TAG.cluster}`]: place.name },
});

/** Splits a list of any length into parts so small that two of them and the rest of a statement fit one document. */
export function inParts(sid: string, items: string[], make: (sid: string, part: string[]) => Statement[]): Statement[] {
  const parts: string[][] = [];
  for (const item of unique(items)) {
    const last = parts.at(-1);
    if (last && JSON.stringify([...last, item]).length < POLICY_SIZE_LIMIT / 3) last.push(item);
    else parts.push([item]);
  }
  return parts.flatMap((part, index) => make(index === 0 ? sid : `${sid}${index + 1}`, part));
}
