import { closest } from "fastest-levenshtein";
import { nearest as likeliest } from "../config/finding.ts";
import type { Config } from "../model/config.ts";
import { type Problem, Refusal } from "../model/errors.ts";
import type { Facts } from "../model/facts.ts";
import type { Spec } from "../model/spec.ts";

/** Which cluster, where. */
export type Place = Pick<Spec, "name" | "region" | "account" | "partition">;

/** What every choice is made from. */
export interface Context extends Place {
  config: Config;
  facts: Facts;
  previous?: Spec;
  /** Whether what the user did not pin moves to its current release. */
  upgrading: boolean;
  /**
   * The recorded answer if there is one and it is still `good`, else a fresh one, which goes into `Spec.lookups`.
   * Call it for the same keys whenever the config is the same, or the Spec will differ from the recorded one.
   */
  remember<T>(key: string, ask: () => Promise<T>, good?: (recorded: T) => boolean): Promise<T>;
}

export const refusal = (code: string, problems: Problem[], more?: string): Refusal =>
  new Refusal(
    code,
    `${problems.length === 1 ? "One problem stands" : `${problems.length} problems stand`} in the way.`,
    {
      hint: more ?? "Nothing was changed. Mend what is listed and run the command again.",
      problems,
    },
  );

/** To be thrown when a setting cannot be honoured. `where` is its path in the config. */
export const unfit = (where: string, message: string, hint: string): Refusal =>
  refusal("config-unfit", [{ where, message, hint }]);

export const isUnfit = (error: unknown): error is Refusal => error instanceof Refusal && error.code === "config-unfit";

/** `Promise.all`, but it reports the problems of all that are unfit, each once. */
export async function together<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const errors = (await Promise.allSettled(work)).flatMap((end) => (end.status === "rejected" ? [end.reason] : []));
  const problems = new Map<string, Problem>();
  for (const error of errors) {
    if (!isUnfit(error)) throw error;
    for (const problem of error.problems) problems.set(problem.message, problem);
  }
  if (problems.size > 0) throw refusal("config-unfit", [...problems.values()]);
  return Promise.all(work);
}

export const nearest = (word: string, choices: string[]): string =>
  choices.length > 0
    ? `The nearest is "${likeliest(word, choices) ?? closest(word, choices)}".`
    : "There are none to choose from.";

export const unique = <T>(items: T[]): T[] => [...new Set(items)];

export const sameSet = (a: string[], b: string[]): boolean =>
  a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));
