import { randomUUID } from "node:crypto";
import { appendFileSync } from "node:fs";

/** GitHub drops a step's whole summary above 1 MiB, and a character can take three bytes. */
const SUMMARY_CHARACTERS = 300_000;

/** In GitHub Actions, adds to the job summary and sets the step's outputs. Elsewhere it does nothing. */
export function publishToGithub(
  env: NodeJS.ProcessEnv,
  { summary, outputs = {} }: { summary?: string; outputs?: Record<string, string> },
): void {
  if (summary && env.GITHUB_STEP_SUMMARY) {
    const rest = summary.length > SUMMARY_CHARACTERS ? "\n\nThe rest is in the step's log." : "";
    appendFileSync(env.GITHUB_STEP_SUMMARY, `${summary.slice(0, SUMMARY_CHARACTERS)}${rest}\n`);
  }
  if (!env.GITHUB_OUTPUT) return;
  for (const [name, value] of Object.entries(outputs)) {
    // No value can hold this delimiter, so none can end early and set another output.
    const end = randomUUID();
    appendFileSync(
      env.GITHUB_OUTPUT,
      /[\r\n]/.test(value) ? `${name}<<${end}\n${value}\n${end}\n` : `${name}=${value}\n`,
    );
  }
}
