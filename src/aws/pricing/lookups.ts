import type { Aws } from "../session.ts";
import { PriceList } from "./prices.ts";
import type { Disk } from "./products.ts";
import { diskUsage, instance } from "./products.ts";

/** How long a list that somebody is waiting for may wait for its prices. */
const LIST_WAIT_MS = 1500;

export const cents = (amount: number): number => Math.round(amount * 100) / 100;

/** The hourly Linux on-demand price of each type, in `currencyOf(aws)`. */
export async function instancePrices(aws: Aws, types: string[]): Promise<Record<string, number | undefined>> {
  const prices = new PriceList(aws);
  await prices.settle(prices.load(types.map((type) => instance(type))), LIST_WAIT_MS);
  return Object.fromEntries(types.map((type) => [type, prices.price(instance(type))]));
}

/** The monthly price of each disk, in `currencyOf(aws)`. */
export async function diskPrices(aws: Aws, disks: Disk[]): Promise<(number | undefined)[]> {
  const prices = new PriceList(aws);
  await prices.settle(prices.load(disks.flatMap(diskUsage).map((use) => use.product)), LIST_WAIT_MS);
  return disks.map((disk) => prices.sum(diskUsage(disk))).map((price) => price && cents(price));
}
