import { cents } from "../../aws/pricing/lookups.ts";
import { type Currency, currencyOf, PriceList } from "../../aws/pricing/prices.ts";
import type { Aws } from "../../aws/session.ts";
import type { LiveSizes, Spec } from "../../model/spec.ts";
import { isInstanceGroup, sizeOf } from "../../model/spec-queries.ts";
import { kubernetesVersions } from "../../resolve/offers.ts";
import { type Item, itemsOf, leftOutOf, type Range } from "./items.ts";

export interface CostLine {
  item: string;
  detail: string;
  /** Null when the price is unknown. */
  monthly: Range | null;
}

export interface CostReport {
  currency: Currency;
  lines: CostLine[];
  /** Of the lines whose price is known. */
  total: Range;
  complete: boolean;
  /** On an update. Null when the price of something that changes is unknown. */
  change?: Range | null;
  leftOut: string[];
}

const range = (at: (size: keyof Range) => number): Range => ({
  min: at("min"),
  desired: at("desired"),
  max: at("max"),
});
const totalOf = (lines: CostLine[]): Range =>
  range((size) => cents(lines.reduce((sum, line) => sum + (line.monthly?.[size] ?? 0), 0)));
const allKnown = (lines: CostLine[]): boolean => lines.every((line) => line.monthly !== null);

function priced({ item, detail, count, choices }: Item, prices: PriceList): CostLine {
  const units = choices.map((usage) => prices.sum(usage)).filter((price) => price !== undefined);
  const [preferred] = units;
  if (preferred === undefined || units.length < choices.length) return { item, detail, monthly: null };
  const unit = { min: Math.min(...units), desired: preferred, max: Math.max(...units) };
  return { item, detail, monthly: range((size) => cents(unit[size] * count[size])) };
}

/** Lines that are the same on both sides cancel out, priced or not. */
function changeOf(before: Item[], after: Item[], prices: PriceList): Range | null {
  const only = (items: Item[], others: Item[]): CostLine[] => {
    const same = new Set(others.map((item) => JSON.stringify(item)));
    return items.filter((item) => !same.has(JSON.stringify(item))).map((item) => priced(item, prices));
  };
  const [gone, added] = [only(before, after), only(after, before)];
  return allKnown([...gone, ...added]) ? range((size) => cents(totalOf(added)[size] - totalOf(gone)[size])) : null;
}

/** `sizes` are those that the groups are to have, which an autoscaler may have moved from those in the Spec. */
export type CostReporter = (waitMs?: number, sizes?: LiveSizes) => Promise<CostReport>;

const atSizes = (spec: Spec, sizes: LiveSizes): Spec => ({
  ...spec,
  nodeGroups: spec.nodeGroups.map((group) =>
    isInstanceGroup(group) ? { ...group, desired: sizeOf(group, sizes) } : group,
  ),
});

/** The size of a group that is being resized says nothing of what it was. */
function unresized(sizes: LiveSizes, spec: Spec, previous: Spec): LiveSizes {
  const desired = ({ nodeGroups }: Spec, name: string) =>
    nodeGroups.filter(isInstanceGroup).find((group) => group.name === name)?.desired;
  return Object.fromEntries(Object.entries(sizes).filter(([name]) => desired(spec, name) === desired(previous, name)));
}

/** Starts fetching prices. `report` gives what has arrived by then, or within `waitMs`, and drops the rest. */
export function startCost(aws: Aws, spec: Spec, previous?: Spec): { report: CostReporter } {
  const prices = new PriceList(aws);
  const extended = new Map<string, boolean>();
  const items = (of: Spec | undefined): Item[] => (of ? itemsOf(of, extended.get(of.version)) : []);
  const load = () =>
    prices.load([...items(spec), ...items(previous)].flatMap((item) => item.choices.flat().map((use) => use.product)));
  const support = kubernetesVersions(aws).then(
    (versions) => {
      for (const { version, support } of versions) extended.set(version, support !== "standard");
      return load();
    },
    () => {},
  );
  const loading = Promise.all([load(), support]);
  return {
    async report(waitMs = 0, sizes = {}) {
      await prices.settle(loading, waitMs);
      const [now, before] = [atSizes(spec, sizes), previous && atSizes(previous, unresized(sizes, spec, previous))];
      const lines = items(now).map((item) => priced(item, prices));
      return {
        currency: currencyOf(aws),
        lines,
        total: totalOf(lines),
        complete: allKnown(lines),
        ...(before && { change: changeOf(items(before), items(now), prices) }),
        leftOut: leftOutOf(spec),
      };
    },
  };
}
