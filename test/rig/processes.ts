import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

interface Process {
  pid: number;
  parent: number;
  group: number;
}

/** Whether the process (or, for a negative number, the group) was there to receive it. */
export function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

function listProcesses(): Process[] {
  // Slim Linux images have no ps, and macOS has no /proc.
  const rows = existsSync("/proc/self/stat")
    ? readdirSync("/proc")
        .filter((name) => /^\d+$/.test(name))
        .map(readStat)
    : execFileSync("ps", ["-A", "-o", "pid=,ppid=,pgid="], { encoding: "utf8" }).split("\n");
  return rows.flatMap((row) => {
    const [pid, parent = 0, group = 0] = row.trim().split(/\s+/, 3).map(Number);
    return pid ? [{ pid, parent, group }] : [];
  });
}

function readStat(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/stat`, "utf8").replace(/\(.*\) \S/s, "");
  } catch {
    return "";
  }
}

/**
 * Kills processes with all their descendants, detached ones included, as a power cut would: all are frozen first, so
 * none sees another go and tidies up.
 */
export function killTree(...roots: number[]): void {
  const tree = new Set<number>();
  for (let found = roots; found.length > 0; ) {
    for (const pid of found) {
      tree.add(pid);
      signal(pid, "SIGSTOP");
    }
    found = listProcesses()
      .filter(({ pid, parent, group }) => !tree.has(pid) && (tree.has(parent) || tree.has(group)))
      .map(({ pid }) => pid);
  }
  for (const pid of tree) signal(pid, "SIGKILL");
}

export interface Supervisor {
  /** Makes this process and its descendants die with the rig. */
  supervise(child: ChildProcess): void;
  stop(): Promise<void>;
}

/** A separate process does the clearing up, so that it also happens when this one is killed. */
export function startSupervisor(dir: string): Supervisor {
  const script = fileURLToPath(new URL("reaper.ts", import.meta.url));
  const reaper = spawn(process.execPath, ["--import", "tsx", script, dir], {
    cwd: fileURLToPath(new URL(".", import.meta.url)),
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const done = once(reaper, "exit");
  const tell = (pid: number) => reaper.stdin.writable && reaper.stdin.write(`${pid}\n`);
  return {
    supervise(child) {
      const { pid } = child;
      if (pid === undefined) return;
      tell(pid);
      // Its id may be given to a stranger as soon as the process and its group are gone.
      const forget = (): unknown => (signal(-pid, 0) ? setTimeout(forget, 500).unref() : tell(-pid));
      child.once("exit", forget);
    },
    async stop() {
      reaper.stdin.end();
      await done;
    },
  };
}
