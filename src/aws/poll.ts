import { setTimeout as sleep } from "node:timers/promises";
import { Interrupted } from "../model/errors.ts";

/** Waits between two polls, unless the run is stopped. */
export const pause = (ms: number, signal: AbortSignal): Promise<void> =>
  sleep(ms, undefined, { signal }).catch(() => Promise.reject(new Interrupted()));
