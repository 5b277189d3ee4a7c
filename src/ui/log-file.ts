import { appendFileSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import envPaths from "env-paths";

const KEPT = 30;

export interface LogFile {
  write(text: string): void;
  /** Undefined until something has been written. */
  path(): string | undefined;
}

/** A private file for one run, made on its first line. Writes are synchronous, so that a kill loses none. */
export function openLog(command: string, heading: string): LogFile {
  const folder = join(envPaths("eks-install", { suffix: "" }).log, "logs");
  const file = join(folder, `${new Date().toISOString().replaceAll(":", "-")}-${command}-${process.pid}.log`);
  let exists = false;

  function create(): void {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const logs = readdirSync(folder).filter((name) => name.endsWith(".log"));
    for (const old of logs.sort().slice(0, 1 - KEPT)) rmSync(join(folder, old), { force: true });
    appendFileSync(file, `${heading}\n`, { mode: 0o600 });
    exists = true;
  }

  return {
    path: () => (exists ? file : undefined),
    write(text) {
      try {
        if (!exists) create();
        appendFileSync(file, `${new Date().toISOString()} ${stripVTControlCharacters(text).trimEnd()}\n`);
      } catch {
        // A full or read-only disk costs the log, and must not cost the run.
      }
    },
  };
}
