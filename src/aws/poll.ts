import { setTimeout as sleep } from "node:timers/promises";
import { Interrupted } from "../model/errors.ts";

/** Waits, unless the run is stopped. */
export const pause = (ms: number, signal?: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => Promise.reject(new Interrupted()));

export interface Polling {
  timeoutMs: number;
  intervalMs: number;
  /** A shorter first interval, which doubles until it reaches `intervalMs`. */
  firstIntervalMs?: number;
  signal?: AbortSignal;
}

/** Calls `isDone` at once and then at intervals until it says yes. Returns false if the time runs out first. */
export async function pollUntil(isDone: () => Promise<boolean>, polling: Polling): Promise<boolean> {
  const { timeoutMs, intervalMs, firstIntervalMs = intervalMs, signal } = polling;
  const deadline = Date.now() + timeoutMs;
  for (let delay = firstIntervalMs; !(await isDone()); delay = Math.min(delay * 2, intervalMs)) {
    if (Date.now() >= deadline) return false;
    await pause(delay, signal);
  }
  return true;
}
