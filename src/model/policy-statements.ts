import { isDeepStrictEqual } from "node:util";
import type { PolicyDocument } from "./spec.ts";
import { matchesPattern } from "./spec-queries.ts";

type PolicyStatement = PolicyDocument["Statement"][number];

/** The statements of a policy as a provider holds it. There are none in one that is absent or not yet known. */
export const statementsIn = (policy: unknown): PolicyStatement[] =>
  typeof policy === "string" && policy.trimStart().startsWith("{") ? [JSON.parse(policy).Statement ?? []].flat() : [];

const listOf = (value: unknown): string[] =>
  [value ?? []].flat().map((item) => (typeof item === "string" ? item : JSON.stringify(item)));

const PARTS = {
  Action: "",
  NotAction: "all but ",
  Resource: "on ",
  NotResource: "on all but ",
  Principal: "for ",
  NotPrincipal: "for all but ",
  Condition: "if ",
};

/** A whole statement on one line, such as `Allow s3:GetObject on arn:aws:s3:::logs/*`. */
export function describeStatement(statement: PolicyStatement): string {
  const parts = Object.entries(PARTS).flatMap(([key, lead]) =>
    statement[key] === undefined ? [] : `${lead}${listOf(statement[key]).sort().join(", ")}`,
  );
  return [statement.Effect, ...parts].join(" ");
}

/** The actions that `before` allows on something, and that `after` no longer plainly allows there. */
export function actionsTakenAway(before: PolicyStatement[], after: PolicyStatement[]): string[] {
  const withEffect = (statements: PolicyStatement[], effect: string) => statements.filter((it) => it.Effect === effect);
  const isAmong = (statement: PolicyStatement, others: PolicyStatement[]): boolean =>
    others.some((other) => describeStatement(other) === describeStatement(statement));
  const actionsOf = (statement: PolicyStatement): string[] => listOf(statement.Action ?? "*");
  const stillAllowed = (old: PolicyStatement, action: string): boolean =>
    listOf(old.Resource ?? "*").every((resource) =>
      withEffect(after, "Allow").some(
        ({ Action, Resource, Condition }) =>
          listOf(Action).some((pattern) => matchesPattern(pattern.toLowerCase(), action.toLowerCase())) &&
          listOf(Resource).some((pattern) => matchesPattern(pattern, resource)) &&
          (Condition === undefined || isDeepStrictEqual(Condition, old.Condition)),
      ),
    );
  const dropped = withEffect(before, "Allow").filter((old) => !isAmong(old, after));
  const denied = withEffect(after, "Deny").filter((denial) => !isAmong(denial, before));
  return [
    ...dropped.flatMap((old) => actionsOf(old).filter((action) => !stillAllowed(old, action))),
    ...denied.flatMap(actionsOf),
  ];
}
