import { inspect } from "node:util";
import pkg from "../../package.json" with { type: "json" };
import { EXIT, type Failure } from "../model/errors.ts";
import type { Host, HostEvent, Question } from "../model/host.ts";
import { COMMANDS } from "./commands.ts";
import { wantsColour } from "./environment.ts";
import { fold } from "./fold.ts";
import type { Flags, Io } from "./invocation.ts";
import { openLog } from "./log-file.ts";
import { plainPrinter } from "./progress-plain.ts";
import { style } from "./style.ts";

export interface TerminalHost extends Host {
  /** Ends the display. Returns the log's path where it would help with the failure. */
  close(failure?: Failure): string | undefined;
}

interface Options {
  command: string;
  flags: Flags;
  io: Io;
  /** Ends an open question. */
  signal: AbortSignal;
}

function logLine(event: HostEvent): string {
  switch (event.type) {
    case "log":
      return event.text.trimEnd().replace(/^/gm, () => `[${event.source}] `);
    case "note":
      return `${event.level}: ${event.message}`;
    case "text":
      return event.text;
    default:
      return `${event.type} ${event.status}: ${event.title}`;
  }
}

export async function createHost(
  { command, flags, io, signal }: Options,
  write: (text: string) => void,
): Promise<TerminalHost> {
  const log = openLog(
    command,
    `eks-install ${pkg.version} ${command} ${JSON.stringify(flags)} on Node ${process.version}`,
  );
  style.level = [io.stdout, io.stderr].some((stream) => wantsColour(stream, io.env)) ? 1 : 0;
  const isCi = Boolean(io.env.CI) && !["0", "false"].includes(io.env.CI ?? "");
  const live = io.stderr.isTTY && io.env.TERM !== "dumb" && !isCi && !flags.verbose && !COMMANDS[command]?.instant;
  const printer = live
    ? (await import("./progress-live.ts")).livePrinter(io.stderr)
    : plainPrinter(write, flags.verbose ?? false);

  let afterText = false;

  function notify(event: HostEvent): void {
    log.write(logLine(event));
    if (event.type === "log") {
      if (flags.verbose && event.text.trim()) printer.print(style.dim(logLine(event)));
      return;
    }
    if (event.type === "text") {
      printer.print(fold(`${afterText ? "" : "\n"}${event.text.trimEnd()}\n`, io.stderr));
    } else if (event.type === "note") {
      printer.print(fold(`${event.level === "warning" ? `${style.yellow("!")} ` : ""}${event.message}`, io.stderr));
    } else {
      printer.progress(event);
    }
    afterText = event.type === "text";
  }

  async function ask(question: Question): Promise<boolean> {
    if (flags.yes) return true;
    if (!io.stdin.isTTY) return false;
    const { prompt } = await import("./prompt.ts");
    printer.stop();
    try {
      const { message } = question;
      if (question.type === "confirm")
        return await prompt({ io, signal }, { type: "confirm", message, default: false });
      const typed = (await prompt<string>({ io, signal }, { type: "input", message })).trim();
      if (typed && typed !== question.expected) {
        notify({
          type: "note",
          level: "warning",
          message: `"${typed}" is not the name. Only ${question.expected} agrees.`,
        });
      }
      return typed === question.expected;
    } finally {
      printer.resume();
    }
  }

  return {
    notify,
    ask,
    close(failure) {
      printer.stop();
      if (failure?.exitCode !== EXIT.failed) return undefined;
      log.write(inspect(failure, { depth: 3 }));
      return log.path();
    },
  };
}
