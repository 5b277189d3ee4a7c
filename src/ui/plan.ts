import { stripVTControlCharacters } from "node:util";
import type { Change, Drift, Note } from "../model/host.ts";
import { describeStatement } from "../model/policy-statements.ts";
import type { Spec } from "../model/spec.ts";
import type { Harms } from "../operations/harms.ts";
import type { CostReport } from "../reports/cost/index.ts";
import { OWN_POLICY } from "../resolve/roles.ts";
import { renderCost } from "./cost.ts";
import { style } from "./style.ts";
import { permissionsOf, summarise } from "./summary.ts";
import { hang, paragraphs, section, wrap } from "./text.ts";

/** What is shown of a plan. */
export interface PlanView extends Partial<Harms> {
  /** Where the config came from, unless it is only flags. */
  readFrom?: string;
  spec: Spec;
  isNew: boolean;
  changes: Change[];
  drift: Drift[];
  cost?: CostReport;
  notes: Note[];
}

const ACTIONS = {
  delete: { sign: "-", colour: "red", verb: "remove" },
  replace: { sign: "±", colour: "magenta", verb: "replace" },
  update: { sign: "~", colour: "yellow", verb: "change" },
  create: { sign: "+", colour: "green", verb: "add" },
} as const;
/** What can hurt comes first. */
const ORDER = Object.keys(ACTIONS) as Change["action"][];

const LABEL_COLUMNS = 14;

function changeLines(changes: Change[]): string[] {
  return ORDER.flatMap((action) => changes.filter((change) => change.action === action)).flatMap((change) => {
    const { sign, colour, verb } = ACTIONS[change.action];
    return [
      hang(`  ${style[colour](sign)} `, `${style[colour](verb)} ${change.subject}`, 4),
      ...change.details.map((detail) => style.dim(wrap(detail, 6))),
    ];
  });
}

function tally(changes: Change[]): string {
  const counts = ORDER.toReversed().flatMap((action) => {
    const { length } = changes.filter((change) => change.action === action);
    return length > 0 ? [`${length} to ${ACTIONS[action].verb}`] : [];
  });
  return counts.join(", ");
}

function headline({ spec, isNew, changes }: PlanView): string {
  const where = `${spec.name} in ${spec.region}, account ${spec.account}`;
  if (isNew) return `Plan: create cluster ${where}`;
  return changes.length > 0 ? `Plan for ${where}\n${tally(changes)}` : `No changes to ${where}`;
}

const summaryLines = (spec: Spec): string[] =>
  summarise(spec).flatMap(([label, lines]) =>
    lines.map((line, index) => hang(`  ${index === 0 ? label : ""}`.padEnd(LABEL_COLUMNS), line, LABEL_COLUMNS)),
  );

function iamLines({ iam }: Spec): string[] {
  const made = `  ${style.green("+")} `;
  const roles = iam.roles.flatMap((role) => {
    if (role.brought) return hang("    ", `your role for ${role.purpose}: ${style.dim(role.brought.arn)}`, 4);
    const statements = role.inlinePolicies[OWN_POLICY]?.Statement ?? [];
    return [
      hang(made, `role for ${role.purpose}: ${style.dim(permissionsOf(role) || "no policy")}`, 4),
      ...statements.map((statement) => style.dim(wrap(describeStatement(statement), 6))),
    ];
  });
  const oidc = iam.oidc && !iam.oidc.broughtArn ? [`${made}OIDC provider for the cluster's service accounts`] : [];
  const boundary = iam.permissionsBoundary ? [wrap(`within the boundary ${iam.permissionsBoundary}`, 4)] : [];
  return [...roles, ...boundary, ...oidc];
}

const driftLine = ({ subject, deleted, properties }: Drift): string =>
  hang("  * ", `${subject}${deleted ? " was deleted" : `: ${properties.join(", ") || "changed"}`}`, 4);

function changeSections(changes: Change[]): (string | false)[] {
  const iam = changes.filter((change) => change.area === "iam" && !change.movesPods);
  const moving = changes.filter((change) => change.movesPods);
  const rest = changes.filter((change) => change.area !== "iam" && !change.movesPods);
  return [
    section("Changes that move pods", changeLines(moving)),
    section("IAM changes", changeLines(iam)),
    section(rest.length < changes.length ? "Other changes" : "Changes", changeLines(rest)),
  ];
}

function body(plan: PlanView, everything: boolean): string {
  const { spec, isNew, changes, drift, cost, notes, readFrom, removals = [], weakenings = [] } = plan;
  const harm = (text: string): string => hang(`  ${style.red("!")} `, text, 4);
  const note = ({ level, message }: Note) => hang(level === "warning" ? `${style.yellow("!")} ` : "- ", message, 2);
  return paragraphs(
    readFrom && (isNew || changes.length > 0) && style.dim(wrap(`From ${readFrom}`)),
    isNew && summaryLines(spec).join("\n"),
    isNew && !everything && section("IAM", iamLines(spec)),
    section("Changed outside eks-install", drift.map(driftLine)),
    ...(isNew && !everything ? [] : changeSections(changes)),
    section(
      "This makes the cluster less safe",
      weakenings.map(({ what }) => harm(what)),
    ),
    section("This removes", removals.map(harm)),
    cost && renderCost(cost),
    notes.map(note).join("\n"),
  );
}

/** A new cluster is summarised from its Spec; `everything` lists each of its resources too. */
export const renderPlan = (plan: PlanView, { everything = false } = {}): string =>
  paragraphs(style.bold(wrap(headline(plan))), body(plan, everything));

/** For a job summary or a pull request. In a code block users' text stays text, and + and - take colour. */
export function planMarkdown(plan: PlanView): string {
  const text = stripVTControlCharacters(body(plan, false)).replace(/^ {2}([-+]) /gm, "$1   ");
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const title = headline(plan).replace("\n", ": ").replaceAll("_", "\\_");
  return `${paragraphs(`### ${title}`, text && `${fence}diff\n${text}\n${fence}`)}\n`;
}
