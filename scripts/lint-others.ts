// Lints what Biome does not read: the rig's Python, shell scripts and the workflow.
import { spawnSync } from "node:child_process";
import { delimiter, join } from "node:path";
import { condaEnvironment } from "../test/rig/tools.ts";

const bin = join(await condaEnvironment(["ruff", "shellcheck", "actionlint"]), "bin");
const env = { ...process.env, PATH: [bin, process.env.PATH].join(delimiter) };
const COMMANDS: [string, ...string[]][] = [
  ["ruff", "check", "--no-cache", "--select", "E4,E7,E9,F,B", "test/rig"],
  ["shellcheck", ".ci/run", "test/smoke/real-aws.sh"],
  ["actionlint", ".github/workflows/test.yml"],
];

for (const [command, ...args] of COMMANDS) {
  if (spawnSync(command, args, { env, stdio: "inherit" }).status !== 0) process.exitCode = 1;
}
