import { mkdir, readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import envPaths from "env-paths";
import pLimit from "p-limit";
import writeFileAtomic from "write-file-atomic";
import { digest } from "../../model/names.ts";
import type { Aws } from "../session.ts";
import type { Product, Usage } from "./products.ts";

const CACHE_MS = 7 * 24 * 3600 * 1000;
/** The Pricing API throttles bursts of more than ten calls. */
const CONCURRENCY = 5;

export type Currency = "USD" | "CNY";

export const currencyOf = ({ partition }: Pick<Aws, "partition">): Currency => (partition === "aws-cn" ? "CNY" : "USD");

/** The nearest region that serves the Pricing API. GovCloud has none, and other partitions are not asked. */
export function pricingRegion({ partition, region }: Pick<Aws, "partition" | "region">): string | undefined {
  if (partition === "aws-cn") return "cn-northwest-1";
  if (partition !== "aws") return undefined;
  if (/^(eu|af|me|il)-/.test(region)) return "eu-central-1";
  return region.startsWith("ap-") ? "ap-south-1" : "us-east-1";
}

interface PriceRecord {
  product: { attributes: Record<string, string | undefined> };
  terms: {
    OnDemand?: Record<
      string,
      { priceDimensions: Record<string, { unit: string; beginRange?: string; pricePerUnit: Record<string, string> }> }
    >;
  };
}

/** An on-demand price at its first tier. */
interface Rate {
  usageType: string;
  unit: string;
  price: number;
}

function ratesOf({ product: { attributes }, terms }: PriceRecord, currency: Currency): Rate[] {
  // Outposts and Capacity Blocks share the region's code and usage types, at other prices.
  const { locationType = "AWS Region", marketoption = "OnDemand", usagetype = "" } = attributes;
  if (locationType !== "AWS Region" || marketoption !== "OnDemand") return [];
  return Object.values(terms.OnDemand ?? {})
    .flatMap((term) => Object.values(term.priceDimensions))
    .filter(({ beginRange = "0" }) => Number(beginRange) === 0)
    .map(({ unit, pricePerUnit }) => ({ usageType: usagetype, unit, price: Number(pricePerUnit[currency]) }))
    .filter((rate) => rate.price > 0);
}

/** The product's price, unless the list holds none or several. */
function pick(rates: Rate[], product: Product): number | undefined {
  const prices = new Set(
    rates
      .filter(({ usageType }) => `-${usageType}`.endsWith(`-${product.usageType}`))
      .filter(({ unit }) => product.units.some((start) => unit.toLowerCase().startsWith(start)))
      .map((rate) => rate.price),
  );
  return prices.size === 1 ? [...prices][0] : undefined;
}

const queryOf = ({ service, filters }: Product): string => JSON.stringify([service, filters]);

/** Prices that arrive in the background. One that has not arrived, for whatever reason, is unknown. */
export class PriceList {
  readonly #aws: Aws;
  readonly #loads = new Map<string, Promise<void>>();
  readonly #rates = new Map<string, Rate[]>();
  readonly #stop = new AbortController();
  readonly #limit = pLimit(CONCURRENCY);

  constructor(aws: Aws) {
    this.#aws = aws;
  }

  /** Never rejects. */
  async load(products: Product[]): Promise<void> {
    for (const product of products) {
      const query = queryOf(product);
      if (this.#loads.has(query)) continue;
      this.#loads.set(
        query,
        this.#load(product).catch(() => {}),
      );
    }
    await Promise.all(this.#loads.values());
  }

  /** Waits at most `waitMs` for `loading`, then drops the calls still in flight. */
  async settle(loading: Promise<unknown>, waitMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([loading, new Promise((resolve) => (timer = setTimeout(resolve, waitMs)))]);
    clearTimeout(timer);
    this.#stop.abort();
  }

  price(product: Product): number | undefined {
    return pick(this.#rates.get(queryOf(product)) ?? [], product);
  }

  /** Unknown if any part is. */
  sum(usages: Usage[]): number | undefined {
    const total = usages.reduce(
      (sum, { product, quantity }) => sum + (this.price(product) ?? Number.NaN) * quantity,
      0,
    );
    return Number.isNaN(total) ? undefined : total;
  }

  async #load(product: Product): Promise<void> {
    const query = queryOf(product);
    const cache = envPaths("eks-install", { suffix: "" }).cache;
    const file = join(cache, "prices", `${digest(`${this.#aws.region} ${query}`, 24)}.json`);
    const cached: { at: number; rates: Rate[] } | undefined = await readFile(file, "utf8")
      .then(JSON.parse)
      .catch(() => undefined);
    if (cached && Array.isArray(cached.rates) && Date.now() - cached.at < CACHE_MS) {
      this.#rates.set(query, cached.rates);
      return;
    }
    const rates = await this.#limit(() => this.#fetch(product));
    this.#rates.set(query, rates);
    if (rates.length === 0) return;
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, JSON.stringify({ at: Date.now(), rates }), { fsync: false });
  }

  async #fetch({ service, filters }: Product): Promise<Rate[]> {
    const region = pricingRegion(this.#aws);
    if (!region) return [];
    const { PricingClient, paginateGetProducts } = await import("@aws-sdk/client-pricing");
    const pages = paginateGetProducts(
      { client: this.#aws.client(PricingClient, region) },
      {
        ServiceCode: service,
        FormatVersion: "aws_v1",
        Filters: Object.entries({ regionCode: this.#aws.region, ...filters }).map(([Field, Value]) => ({
          Type: "TERM_MATCH",
          Field,
          Value,
        })),
      },
      { abortSignal: this.#stop.signal },
    );
    const rates: Rate[] = [];
    for await (const page of pages) {
      for (const record of page.PriceList ?? []) rates.push(...ratesOf(JSON.parse(`${record}`), currencyOf(this.#aws)));
    }
    return rates;
  }
}
