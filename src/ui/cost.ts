import wrapAnsi from "wrap-ansi";
import type { Currency } from "../aws/pricing/prices.ts";
import type { CostReport } from "../reports/cost/index.ts";
import type { Range } from "../reports/cost/items.ts";
import { style } from "./style.ts";
import { table } from "./table.ts";
import { indent, wrap } from "./text.ts";

export const money = (amount: number, currency: Currency, signed = false): string =>
  amount.toLocaleString("en-US", { style: "currency", currency, signDisplay: signed ? "exceptZero" : "auto" });

/** Leaves room within a narrow terminal for the item and the amount. */
const DETAIL_WIDTH = 40;

export function renderCost({ currency, lines, total, complete, change, leftOut }: CostReport): string {
  /** The figure at the starting size, and under the detail the range from the smallest size to the largest. */
  const rowsOf = (item: string, detail: string, amount: Range | null, signed = false): string[][] => {
    const [min, desired = "unknown", max] = amount
      ? [amount.min, amount.desired, amount.max].map((it) => money(it, currency, signed))
      : [];
    const details = [
      ...(detail ? wrapAnsi(detail, DETAIL_WIDTH).split("\n") : []),
      ...(amount && (min !== desired || max !== desired) ? [style.dim(`${min} to ${max}`)] : []),
    ];
    return [[item, details[0] ?? "", desired], ...details.slice(1).map((line) => ["", line, ""])];
  };
  const anyKnown = lines.some((line) => line.monthly);
  const changes = change === null || (change && Object.values(change).some((amount) => amount !== 0));
  const rows = [
    ...lines.flatMap((line) => rowsOf(line.item, line.detail, line.monthly)),
    ...rowsOf("Total", anyKnown && !complete ? "of the known prices" : "", anyKnown ? total : null),
    ...(changes ? rowsOf("Change", "", change, true) : []),
  ];
  const width = Math.max(...rows.map(([, , amount = ""]) => amount.length));
  return [
    style.bold("Monthly cost"),
    indent(table(rows.map(([item = "", detail = "", amount = ""]) => [item, detail, amount.padStart(width)]))),
    style.dim(wrap(`Left out: ${leftOut.join("; ")}.`, 2)),
  ].join("\n");
}
