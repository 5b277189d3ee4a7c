import { setTimeout as sleep } from "node:timers/promises";
import { spawn } from "@lydell/node-pty";
import type { Rig } from "../rig/index.ts";
import { killTree } from "../rig/processes.ts";
import { createScreen } from "./screen.ts";

export const KEY = { enter: "\r", down: "\x1b[B", space: " ", ctrlC: "\x03", clearLine: "\x15" };

const PATIENCE_MS = 150_000;

/** Runs a command on the rig in a real pseudo-terminal of 80 columns, as a person would. */
export function openSession(rig: Rig, [command = "", ...args]: string[], env: NodeJS.ProcessEnv = {}) {
  const { terminal, text } = createScreen();
  const { NO_COLOR: _, ...inherited } = rig.env;
  const child = spawn(command, args, {
    cols: terminal.cols,
    rows: terminal.rows,
    cwd: rig.home,
    env: { ...inherited, TERM: "xterm-256color", ...env },
  });
  child.onData((data) => terminal.write(data));
  let ended = false;
  const exited = new Promise<number>((resolve) =>
    child.onExit(({ exitCode, signal }) => {
      ended = true;
      resolve(signal ? 128 + signal : exitCode);
    }),
  );

  /** Waits for something to be on the screen, and returns all that is. */
  async function see(wanted: string | RegExp): Promise<string> {
    for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(50)) {
      const wasOver = ended || Date.now() > deadline;
      const shown = await text();
      if (typeof wanted === "string" ? shown.includes(wanted) : wanted.test(shown)) return shown;
      if (wasOver) throw new Error(`The command did not show ${wanted}:\n${shown}`);
    }
  }

  return {
    terminal,
    text,
    exited,
    see,
    press: (keys: string) => child.write(keys),
    async answer(question: string | RegExp, keys = ""): Promise<void> {
      await see(question);
      child.write(`${keys}${KEY.enter}`);
    },
    /** Moves down a list, one key at a time, until the pointer is on `choice`. */
    async moveTo(choice: string): Promise<void> {
      const pointed = async () => /^❯.*/m.exec(await text())?.[0] ?? "";
      for (let line = await pointed(); !line.includes(choice); line = await pointed()) {
        child.write(KEY.down);
        while (!ended && (await pointed()) === line) await sleep(10);
        if (ended) throw new Error(`The list has no ${choice}.`);
      }
    },
    close: () => void (ended || killTree(child.pid)),
  };
}
