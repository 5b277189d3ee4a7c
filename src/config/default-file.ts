import { existsSync, fstatSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { Refusal } from "../model/errors.ts";

/** Where a command runs, and what its output goes to. */
export interface WorkingFolder {
  cwd: string;
  stdout: { fd?: number };
}

export const DEFAULT_FILE = "eks-install.yaml";
const NAMES = [DEFAULT_FILE, "eks-install.yml", "eks-install.json"];

/** For `config > eks-install.yaml` the shell makes the file before we start. It is the output then, and no config. */
function isOutput(path: string, fd?: number): boolean {
  if (fd === undefined) return false;
  const [file, output] = [statSync(path), fstatSync(fd)];
  return file.size === 0 && file.dev === output.dev && file.ino === output.ino;
}

/** The config file that the folder offers when none is named. */
export function findFile({ cwd, stdout }: WorkingFolder): string | undefined {
  const found = NAMES.filter((name) => existsSync(resolve(cwd, name)) && !isOutput(resolve(cwd, name), stdout.fd));
  if (found.length < 2) return found[0];
  throw new Refusal("several-files", `This folder has both ${found.join(" and ")}.`, { hint: "Choose one with -f." });
}
