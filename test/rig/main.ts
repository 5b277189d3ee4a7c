// `npm run -s rig -- CMD…`: runs CMD, or a shell, against a fresh emulated account and exits with its code.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { exitCode } from "./commands.ts";
import { type Rig, startRig } from "./index.ts";
import { buildProductOrWarn } from "./product.ts";

async function runAttached(rig: Rig, [command = process.env.SHELL ?? "sh", ...args]: string[]): Promise<number> {
  // The command waits for a line until it is supervised, or it would outlive a rig that is killed just then.
  const gated = ["-c", 'read _ <&3 && exec "$@" 3<&-', "rig", command, ...args];
  // npm moves to the package's folder, and keeps the user's in INIT_CWD.
  const child = spawn("/bin/sh", gated, { env: rig.env, cwd: process.env.INIT_CWD, stdio: [0, 1, 2, "pipe"] });
  rig.supervise(child);
  (child.stdio[3] as Writable).end("\n");
  // A terminal sends Ctrl-C to the command as well, which must get it once and still find AWS there as it stops.
  process.on("SIGINT", () => {});
  for (const signal of ["SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = await once(child, "exit");
  return exitCode(code, signal);
}

let rig: Rig | undefined;
try {
  const built = buildProductOrWarn();
  rig = await startRig();
  await built;
  const argv = process.argv.slice(2);
  if (argv.length === 0) console.error(`Emulated AWS account ${rig.account} in ${rig.region}. \`exit\` discards it.`);
  process.exitCode = await runAttached(rig, argv);
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
await rig?.stop();
process.exit();
