import { styleText } from "node:util";
import { isDenied } from "../aws/errors.ts";
import { EXIT, Failure, messageOf, type Problem } from "../model/errors.ts";

/** Node's own colours, since a usage error must not wait for chalk to load. They are stripped where unwanted. */
const paint = (colour: Parameters<typeof styleText>[0], text: string): string =>
  styleText(colour, text, { validateStream: false });

const NETWORK_CODES = /^(ENOTFOUND|EAI_AGAIN|ECONN\w+|ETIMEDOUT|E(HOST|NET)UNREACH|EPIPE)$/;

/** Gives a code and a way out to an error that no command expected. */
export function asFailure(cause: unknown): Failure {
  if (cause instanceof Failure) return cause;
  const message = messageOf(cause);
  const { name = "", code = "", $metadata } = Object(cause) as { name?: string; code?: string; $metadata?: object };
  if ($metadata && isDenied(cause)) {
    return new Failure("aws-denied", `AWS denied a call: ${message}`, {
      hint: '"eks-install policy" prints the IAM policy that this config needs.',
      cause,
    });
  }
  if ($metadata && /Expired/.test(name)) {
    return new Failure("credentials-expired", "The AWS credentials expired during the run.", {
      hint: "Renew them and run the same command again.",
      cause,
    });
  }
  if ($metadata && (NETWORK_CODES.test(code) || name === "TimeoutError")) {
    return new Failure("aws-unreachable", `Cannot reach AWS: ${message || code}`, {
      hint: "Check the network connection and run the same command again.",
      cause,
    });
  }
  if ($metadata) {
    return new Failure("aws-error", `AWS answered ${name}: ${message}`, {
      hint: "Run the same command again: it goes on from where it stopped.",
      cause,
    });
  }
  if (code === "ENOSPC" || code === "EDQUOT") {
    return new Failure("disk-full", `The disk is full: ${message}`, {
      hint: "Free some disk space or set TMPDIR to a folder with more room, and run the same command again.",
      cause,
    });
  }
  return new Failure("unexpected", `Unexpected error: ${message}`, {
    hint: "Running the same command again is safe. If this comes back, please report it with the log.",
    cause,
  });
}

/** Long lines stay whole, since they hold commands to copy and phrases to search for. */
export const renderProblems = (problems: Problem[]): string =>
  problems
    .map(({ where, message, hint }) => {
      const lines = `${where && !message.startsWith(where) ? `${paint("bold", where)}: ` : ""}${message}${hint ? `\n${paint("cyan", hint)}` : ""}`;
      return `  - ${lines.replaceAll("\n", "\n    ")}`;
    })
    .join("\n");

export function renderFailure({ code, message, hint, problems, exitCode }: Failure, log?: string): string {
  const head =
    exitCode === EXIT.interrupted
      ? paint("yellow", message)
      : `${paint(["red", "bold"], "Error:")} ${message} ${paint("dim", `[${code}]`)}`;
  const lines = [head, renderProblems(problems), paint("cyan", hint), log && paint("dim", `Log: ${log}`)];
  return lines.filter(Boolean).join("\n");
}

export const errorDocument = ({ code, message, hint, problems }: Failure, log?: string) => ({
  error: { code, message, hint, ...(problems.length > 0 && { problems }), log },
});
