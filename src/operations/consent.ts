import { Refusal } from "../model/errors.ts";
import type { Host, Question } from "../model/host.ts";

/** Asks the user, and refuses to go on unless they agree. */
export async function requireConsent(host: Host, question: Question): Promise<void> {
  if (await host.ask(question)) return;
  throw new Refusal("declined", "Nothing was changed.", { hint: "Run it again when you are ready." });
}
