import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import envPaths from "env-paths";
import { quote } from "shlex";
import writeFileAtomic from "write-file-atomic";

/**
 * Copies the token program to the user's data folder, since npx may empty its cache at any time.
 * Returns how kubectl is to start it.
 */
export async function installTokenProgram(
  bundle: URL | string = new URL("token.cjs", import.meta.url),
  node = process.execPath,
): Promise<{ command: string; args: string[] }> {
  const folder = envPaths("eks-install", { suffix: "" }).data;
  const program = join(folder, "token.cjs");
  await mkdir(folder, { recursive: true });
  await writeFileAtomic(program, await readFile(bundle));
  if (process.platform === "win32") return { command: "node", args: [program] };

  const launcher = join(folder, "token");
  const script = [
    "#!/bin/sh",
    "# Desktop programs often have no node on PATH, and version managers remove old releases: so try both.",
    `node=${quote(node)}`,
    '[ -x "$node" ] || node=node',
    `exec "$node" ${quote(program)} "$@"`,
  ];
  await writeFileAtomic(launcher, `${script.join("\n")}\n`, { mode: 0o755 });
  return { command: launcher, args: [] };
}
