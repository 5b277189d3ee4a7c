import { isDeepStrictEqual } from "node:util";
import type { Live } from "../aws/live.ts";
import type { Aws } from "../aws/session.ts";
import type { Config } from "../model/config.ts";
import type { Problem } from "../model/errors.ts";
import type { Facts } from "../model/facts.ts";
import type { Spec } from "../model/spec.ts";

/** What the guards judge, with no call to AWS. */
export interface GuardInput {
  config: Config;
  spec: Spec;
  /** The recorded Spec, if anything of it exists. */
  previous?: Spec;
  live: Live;
  upgrading?: boolean;
}

export interface CheckInput extends GuardInput {
  aws: Aws;
  facts: Facts;
}

/** Where a check puts what it finds, so that nothing is lost if a later read is denied. */
export interface Report {
  refuse(message: string, hint: string): void;
  warn(message: string): void;
  /** Runs the parts side by side. One that may not read what it needs says so, and the others go on. */
  each<T>(items: T[], part: (item: T) => Promise<void>): Promise<void>;
}

export type Check = (input: CheckInput, report: Report) => Promise<void>;

export type Guard = (input: GuardInput) => Iterable<Problem>;

/** The items that the live cluster does not have yet. What it has was checked when it came. */
export function added<T>({ spec, previous, live }: GuardInput, itemsOf: (spec: Spec) => T[]): T[] {
  const before = previous && live.cluster ? itemsOf(previous) : [];
  return itemsOf(spec).filter((item) => !before.some((old) => isDeepStrictEqual(old, item)));
}

export const changed = (input: GuardInput, partOf: (spec: Spec) => unknown): boolean =>
  added(input, (spec) => [partOf(spec)]).length > 0;
