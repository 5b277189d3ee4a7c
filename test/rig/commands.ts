import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { killTree } from "./processes.ts";

export interface RunOptions {
  /** Laid over the rig's environment; undefined removes a variable. */
  env?: Record<string, string | undefined>;
  /** By default the rig's home folder. */
  cwd?: string;
  input?: string;
}

export interface Result {
  /** As a shell gives it: 128 plus the number of a fatal signal. */
  code: number;
  stdout: string;
  stderr: string;
}

export interface Running {
  /** The leader of its own process group. */
  child: ChildProcessWithoutNullStreams;
  /** What it has printed so far. */
  output: { stdout: string; stderr: string };
  result: Promise<Result>;
  /** SIGKILL for it and all its descendants at once. */
  killTree(): void;
}

export function exitCode(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + constants.signals[signal as NodeJS.Signals];
}

export function startCommand([command = "", ...args]: string[], { env, cwd, input }: RunOptions): Running {
  const child = spawn(command, args, { env, cwd, detached: true });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  // A command may exit without reading its input.
  child.stdin.on("error", () => {}).end(input);
  return {
    child,
    output,
    result: once(child, "close").then(([code, signal]) => ({ code: exitCode(code, signal), ...output })),
    killTree: () => void (child.pid && child.exitCode === null && killTree(child.pid)),
  };
}
