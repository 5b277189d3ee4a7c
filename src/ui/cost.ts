import type { CostReport, Currency } from "../cost/index.ts";
import type { Range } from "../cost/items.ts";
import { style } from "./style.ts";
import { table } from "./table.ts";
import { indent, wrap } from "./text.ts";

export const money = (amount: number, currency: Currency, signed = false): string =>
  amount.toLocaleString("en-US", { style: "currency", currency, signDisplay: signed ? "exceptZero" : "auto" });

export function renderCost({ currency, lines, total, complete, change, leftOut }: CostReport): string {
  const cells = (amount: Range | null, signed = false): string[] => {
    if (!amount) return ["unknown", ""];
    const [min, desired, max] = [amount.min, amount.desired, amount.max].map((it) => money(it, currency, signed));
    return [`${desired}`, min === max && min === desired ? "" : `${min} to ${max}`];
  };
  const anyKnown = lines.some((line) => line.monthly);
  const changes = change === null || (change && Object.values(change).some((amount) => amount !== 0));
  const rows = [
    ...lines.map((line) => [line.item, line.detail, ...cells(line.monthly)]),
    ["Total", anyKnown && !complete ? "of the known prices" : "", ...cells(anyKnown ? total : null)],
    ...(changes ? [["Change", "", ...cells(change, true)]] : []),
  ];
  return [style.bold("Monthly cost"), indent(table(rows)), style.dim(wrap(`Left out: ${leftOut.join("; ")}.`, 2))].join(
    "\n",
  );
}
