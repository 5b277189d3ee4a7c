import type { PolicyDocument } from "../../model/spec.ts";
import type { Statement } from "../../model/statements.ts";
import { POLICY_SIZE_LIMIT } from "../../model/statements.ts";
import { unique } from "../../model/values.ts";

/** Joins the statements that have the same Sid, with the actions, resources and listed condition values of them all. */
export function joinStatements(statements: Statement[]): Statement[] {
  const bySid = new Map<string, Statement>();
  for (const next of statements) {
    const joined = bySid.get(next.Sid) ?? structuredClone(next);
    bySid.set(next.Sid, joined);
    joined.Action = unique([...joined.Action, ...next.Action]).sort();
    joined.Resource = unique([...joined.Resource, ...next.Resource]);
    for (const [operator, values] of Object.entries(joined.Condition ?? {})) {
      for (const [key, value] of Object.entries(values)) {
        if (Array.isArray(value)) values[key] = unique([value, next.Condition?.[operator]?.[key] ?? []].flat());
      }
    }
  }
  return [...bySid.values()];
}

/** Puts each statement into the first document that has room for it. */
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
