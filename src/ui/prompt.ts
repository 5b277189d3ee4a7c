import inquirer, { type DistinctQuestion } from "inquirer";
import { Interrupted } from "../model/errors.ts";
import type { Invocation } from "./invocation.ts";

type Unnamed<Q> = Q extends unknown ? Omit<Q, "name"> : never;

/** Asks one question on stderr, which keeps stdout for the result. */
export async function prompt<T>(
  { io, signal }: Pick<Invocation, "io" | "signal">,
  question: Unnamed<DistinctQuestion>,
): Promise<T> {
  const ask = inquirer.createPromptModule({ input: io.stdin, output: io.stderr, signal });
  // The answer is shown right after the question, and without colour nothing else parts them.
  const message = String(question.message).replace(/[^?]$/, "$&:");
  try {
    return (await ask([{ ...question, message, name: "answer" } as DistinctQuestion])).answer;
  } catch (error) {
    if (error instanceof Error && /^(Exit|Abort)PromptError$/.test(error.name)) throw new Interrupted();
    throw error;
  }
}
