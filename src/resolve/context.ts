import { closest } from "fastest-levenshtein";
import { nearest as likeliest } from "../config/finding.ts";
import type { Config } from "../model/config.ts";
import { type Problem, Refusal } from "../model/errors.ts";
import type { Facts } from "../model/facts.ts";
import type { Place, Spec } from "../model/spec.ts";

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

/** The refusal of a setting that cannot be honoured. `where` is its path in the config. */
export const refusedSetting = (where: string, message: string, hint: string): Refusal =>
  refusal("config-unfit", [{ where, message, hint }]);

export const isRefusedSetting = (error: unknown): error is Refusal =>
  error instanceof Refusal && error.code === "config-unfit";

/** Works as `Promise.all` does, but gathers the refused settings of all the work into one refusal. */
export async function allOrRefuse<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ -readonly [K in keyof T]: Awaited<T[K]> }> {
  const errors = (await Promise.allSettled(work)).flatMap((end) => (end.status === "rejected" ? [end.reason] : []));
  const problems = new Map<string, Problem>();
  for (const error of errors) {
    if (!isRefusedSetting(error)) throw error;
    for (const problem of error.problems) problems.set(problem.message, problem);
  }
  if (problems.size > 0) throw refusal("config-unfit", [...problems.values()]);
  return Promise.all(work);
}

export const nearest = (word: string, choices: string[]): string =>
  choices.length > 0
    ? `The nearest is "${likeliest(word, choices) ?? closest(word, choices)}".`
    : "There are none to choose from.";
