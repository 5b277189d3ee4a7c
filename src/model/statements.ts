import { unique } from "../resolve/context.ts";
import type { PolicyDocument, Spec } from "./spec.ts";

export type Condition = Record<string, Record<string, string | string[]>>;

export type Statement = {
  Sid: string;
  Effect: "Allow";
  Action: string[];
  Resource: string[];
  Condition?: Condition;
};

/** All that a previewer's policy depends on, so that it can be printed without any permission. */
export type Place = Pick<Spec, "name" | "region" | "account" | "partition" | "state">;

/** The wanted Spec and then, on an update, the recorded one, whose resources may have to go. */
export type Specs = [Spec, ...Spec[]];

/** Of a managed policy, not counting white space. */
export const POLICY_SIZE_LIMIT = 6144;

/** The user's text as a resource, where `*`, `?` and `$` would otherwise be wildcards and variables. */
export const literal = (text: string): string => text.replace(/[*?$]/g, (sign) => `\${${sign}}`);

export const arnIn =
  ({ partition, region, account }: Omit<Place, "state">, service: string) =>
  (resource: string): string =>
    `arn:${partition}:${service}:${service === "iam" ? "" : region}:${account}:${resource}`;

/** Nothing, if there is no action or no resource. */
export function allow(Sid: string, action: string[], resource: string[], Condition?: Condition): Statement[] {
  if (action.length === 0 || resource.length === 0) return [];
  return [
    { Sid, Effect: "Allow", Action: unique(action), Resource: unique(resource), ...(Condition && { Condition }) },
  ];
}

/** A list of any length in parts, of which two and the rest of a statement fit one document. */
export function inParts(sid: string, items: string[], make: (sid: string, part: string[]) => Statement[]): Statement[] {
  const parts: string[][] = [];
  for (const item of unique(items)) {
    const last = parts.at(-1);
    if (last && JSON.stringify([...last, item]).length < POLICY_SIZE_LIMIT / 3) last.push(item);
    else parts.push([item]);
  }
  return parts.flatMap((part, index) => make(index === 0 ? sid : `${sid}${index + 1}`, part));
}

/** As few documents as first fit gives, each within the limit. */
export function pack(statements: Statement[]): PolicyDocument[] {
  const documents: PolicyDocument[] = [];
  for (const statement of statements) {
    const fits = (document: PolicyDocument) =>
      JSON.stringify({ ...document, Statement: [...document.Statement, statement] }).length <= POLICY_SIZE_LIMIT;
    const room = documents.find(fits);
    if (room) room.Statement.push(statement);
    else documents.push({ Version: "2012-10-17", Statement: [statement] });
  }
  return documents;
}
