/** One fault among several that are reported together. */
export interface Problem {
  message: string;
  hint?: string;
  /** `file:line:column`, a flag, a config path or a check's name. */
  where?: string;
  code?: string;
}

export const EXIT = { done: 0, failed: 1, refused: 2, pending: 3, interrupted: 130 } as const;

interface Details {
  /** The way out. */
  hint: string;
  problems?: Problem[];
  cause?: unknown;
}

/** A run that went wrong. Every code has a row in docs/errors.md. */
export class Failure extends Error {
  readonly code: string;
  readonly hint: string;
  readonly problems: Problem[];
  readonly exitCode: number = EXIT.failed;

  constructor(code: string, message: string, details: Details) {
    super(message, { cause: details.cause });
    this.code = code;
    this.hint = details.hint;
    this.problems = details.problems ?? [];
  }
}

/** Bad input, a guard or a "no": nothing was changed. */
export class Refusal extends Failure {
  override readonly exitCode: number = EXIT.refused;
}

export class Interrupted extends Failure {
  override readonly exitCode: number = EXIT.interrupted;

  constructor() {
    super("interrupted", "Interrupted.", { hint: "Run the same command again to go on from here." });
  }
}

export function messageOf(error: unknown): string {
  // A connection that fails on each of a host's addresses has no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
}
