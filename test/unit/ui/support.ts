import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, vi } from "vitest";
import type { HostEvent } from "../../../src/model/host.ts";

/** A new, empty home folder for each test of the file. */
export function useHome() {
  const home = { path: "" };
  beforeEach(() => {
    home.path = mkdtempSync(join(tmpdir(), "home-"));
    for (const name of ["XDG_DATA_HOME", "XDG_STATE_HOME"]) vi.stubEnv(name, join(home.path, name));
  });
  afterEach(() => {
    vi.unstubAllEnvs();
    rmSync(home.path, { recursive: true });
  });
  return home;
}

export function recordingHost() {
  const events: HostEvent[] = [];
  return {
    events,
    notes: () => events.flatMap((event) => (event.type === "note" ? [event.message] : [])),
    notify: (event: HostEvent) => void events.push(event),
    ask: async () => true,
  };
}
