import { EXIT, Failure, Interrupted } from "../model/errors.ts";
import type { Host } from "../model/host.ts";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** A terminal signals the whole process group and npx passes its own on, so one Ctrl-C can arrive twice. */
const SAME_PRESS_MS = 500;

const ANSWERS = [
  "Stopping. Nothing new will start; waiting for what is in flight, which can take minutes.",
  "Still waiting for what is in flight. Ctrl-C once more quits now, at a cost: the cluster stays locked until you " +
    'run "eks-install unlock", and what is half made goes on billing until the next up or destroy.',
];

class Forced extends Failure {
  override readonly exitCode = EXIT.interrupted;

  constructor() {
    super("interrupted", "Quit without waiting for what was in flight.", {
      hint: 'Run "eks-install unlock" for this cluster, then the same command again.',
    });
  }
}

/**
 * Runs `work`, and aborts `controller` on Ctrl-C. Graceful work is then waited for, until the third Ctrl-C; other work is
 * abandoned at once. An error that nothing caught ends it too, so that it is printed like any other.
 */
export async function withSignals<T>(
  options: { host: Host; controller: AbortController; graceful?: boolean; source?: NodeJS.EventEmitter },
  work: () => Promise<T>,
): Promise<T> {
  const { host, controller, graceful, source = process } = options;
  let abandon: (error: unknown) => void = () => {};
  const abandoned = new Promise<never>((_, reject) => {
    abandon = reject;
  });

  let presses = 0;
  let last = Number.NEGATIVE_INFINITY;
  const onSignal = (name: NodeJS.Signals) => {
    // A closing terminal hangs up more than once, and nobody is there to mean "force".
    if (Date.now() - last < SAME_PRESS_MS || (name === "SIGHUP" && presses > 0)) return;
    last = Date.now();
    const message = graceful ? ANSWERS[presses++] : undefined;
    if (message) host.notify({ type: "note", level: "warning", message });
    else abandon(graceful ? new Forced() : new Interrupted());
    controller.abort(new Interrupted());
  };

  for (const name of SIGNALS) source.on(name, onSignal);
  source.on("uncaughtException", abandon);
  try {
    return await Promise.race([work(), abandoned]);
  } catch (error) {
    // A library that was handed the signal rejects with an AbortError of its own.
    throw controller.signal.aborted && error instanceof Error && error.name === "AbortError"
      ? new Interrupted()
      : error;
  } finally {
    for (const name of SIGNALS) source.off(name, onSignal);
    source.off("uncaughtException", abandon);
  }
}
