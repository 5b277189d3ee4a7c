import { readlinkSync, rmSync, symlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { signal } from "./processes.ts";

function tryLock(path: string): boolean {
  try {
    // A link is made together with its content, so nobody sees a lock that does not name its holder.
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    return false;
  }
}

function isAbandoned(path: string): boolean {
  try {
    return !signal(Number(readlinkSync(path)), 0);
  } catch {
    return false;
  }
}

/** Runs `work` while no other process holds the lock at `path`. A dead holder's lock is taken over. */
export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  while (!tryLock(path)) {
    // Without a second lock, one waiter could remove the lock that another has just taken over.
    if (isAbandoned(path)) await withLock(`${path}.takeover`, async () => isAbandoned(path) && rmSync(path));
    else await sleep(200);
  }
  try {
    return await work();
  } finally {
    rmSync(path, { force: true });
  }
}
