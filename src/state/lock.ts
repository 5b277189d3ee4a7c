import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { hostname } from "node:os";
import * as z from "zod";
import { Refusal } from "../model/errors.ts";
import type { Store } from "./store/types.ts";

export const LOCK_KEY = "lock.json";

const holderSchema = z.object({
  id: z.string(),
  command: z.string(),
  principal: z.string(),
  host: z.string(),
  /** The CLI's and its workers', which finish what is in flight after it has gone. */
  pids: z.array(z.int().positive()),
  since: z.string(),
});

export type Holder = z.infer<typeof holderSchema> & { isDamaged?: true };

/** A lock that cannot be read still holds. A kill or a full disk can leave one that was opened and not written whole. */
export async function readLock(store: Store): Promise<Partial<Holder> | undefined> {
  const text = await store.read(LOCK_KEY);
  if (text === undefined) return undefined;
  try {
    return holderSchema.partial().parse(JSON.parse(text));
  } catch {
    return { isDamaged: true };
  }
}

export function describeHolder({ command, principal, host, since, isDamaged }: Partial<Holder>): string {
  if (isDamaged) return `an unknown run, whose ${LOCK_KEY} is damaged`;
  if (!since) return "an unknown run";
  const seconds = Math.max(0, Math.round((Date.now() - Date.parse(since)) / 1000));
  const age = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
  return `\`${command}\` by ${principal} on ${host}, started ${age} ago`;
}

const locked = (name: string, holder: Partial<Holder>): Refusal =>
  new Refusal("locked", `${name} is locked by ${describeHolder(holder)}.`, {
    hint: `Wait for that run. If it is dead, run \`eks-install unlock --name ${name}\` and then this command again.`,
  });

export async function assertUnlocked(store: Store, name: string): Promise<undefined> {
  const holder = await readLock(store);
  if (holder) throw locked(name, holder);
}

export async function withLock<T>(
  store: Store,
  name: string,
  who: Pick<Holder, "command" | "principal" | "pids">,
  work: () => Promise<T>,
): Promise<T> {
  const mine: Holder = { id: randomUUID(), ...who, host: hostname(), since: new Date().toISOString() };
  if (!(await store.create(LOCK_KEY, JSON.stringify(mine)))) {
    // A retry of a write whose answer was lost finds its own lock.
    const holder = await readLock(store);
    if (holder?.id !== mine.id) throw locked(name, holder ?? {});
  }
  const release = async (): Promise<void> => {
    if ((await readLock(store))?.id === mine.id) await store.remove([LOCK_KEY]);
  };
  const result = await work().catch(async (error: unknown) => {
    // Whatever stopped the run may stop this too, and is the cause to report.
    await release().catch(() => {});
    throw error;
  });
  await release();
  return result;
}

/** The holder's processes that still run, as far as this machine can tell. */
export function livePids({ host, pids = [] }: Partial<Holder>): number[] {
  if (host !== hostname()) return [];
  return pids.filter((pid) => {
    try {
      if (pid === process.pid) return false;
      // Where we can look, a process that is dead and not yet reaped, or that only has the same number, does not count.
      if (process.platform === "linux")
        return /eks-install|worker\.js/.test(readFileSync(`/proc/${pid}/cmdline`, "utf8"));
      return process.kill(pid, 0);
    } catch {
      return false;
    }
  });
}
