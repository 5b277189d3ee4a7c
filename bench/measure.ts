import { readdir, readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call, Rig } from "../test/rig/index.ts";

export interface Command {
  argv: string[];
  cwd?: string;
  env?: Record<string, string>;
  /** The exit code that it must give. By default 0. */
  code?: number;
  /** Runs first, off the clock. */
  prepare?(): void;
  /** Throws unless the command's AWS calls show that it did the work that is being timed. */
  verify?(calls: Call[]): void;
}

export interface Run {
  seconds: number;
  /** The peak of the whole process tree, if it was watched and the system can tell. */
  megabytes?: number;
  stdout: string;
  calls: Call[];
}

/** Runs a command to its end, reading its memory every `watchMs` if that is given. */
export async function measure(rig: Rig, command: Command, watchMs?: number): Promise<Run> {
  command.prepare?.();
  const before = rig.calls().length;
  const start = performance.now();
  // Extra certificates can triple the time of an empty node run, which would flatter us.
  const env = { ...command.env, NODE_EXTRA_CA_CERTS: undefined };
  const { child, result } = rig.spawn(command.argv, { cwd: command.cwd, env });

  let kilobytes = 0;
  let running = true;
  const watching = (async () => {
    for (; watchMs && running; await sleep(watchMs))
      kilobytes = Math.max(kilobytes, await treeKilobytes(`${child.pid}`));
  })();
  const { code, stdout, stderr } = await result;
  const seconds = (performance.now() - start) / 1000;
  running = false;
  await watching;

  if (code !== (command.code ?? 0)) {
    throw new Error(`${command.argv.join(" ")} exited with ${code}:\n${stdout.slice(-4000)}${stderr.slice(-4000)}`);
  }
  const calls = rig.calls().slice(before);
  command.verify?.(calls);
  return { seconds, megabytes: kilobytes ? (kilobytes * 1024) / 1e6 : undefined, stdout, calls };
}

/**
 * Linux's proportional set size, summed over a process and its descendants: a page that several of them share counts
 * once. A process may end at any moment, and then counts as nothing.
 */
async function treeKilobytes(pid: string): Promise<number> {
  const read = (path: string) => readFile(`/proc/${pid}/${path}`, "utf8").catch(() => "");
  const threads = await readdir(`/proc/${pid}/task`).catch(() => []);
  const lists = await Promise.all(threads.map((thread) => read(`task/${thread}/children`)));
  const descendants = await Promise.all((lists.join(" ").match(/\d+/g) ?? []).map(treeKilobytes));
  const own = Number(/^Pss:\s+(\d+)/m.exec(await read("smaps_rollup"))?.[1] ?? 0);
  return descendants.reduce((sum, size) => sum + size, own);
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}
