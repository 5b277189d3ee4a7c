// Reads process ids (negative to forget one). When the rig closes the pipe or dies, kills them and removes its folder.
import { rmSync } from "node:fs";
import { createInterface } from "node:readline";
import { killTree } from "./processes.ts";

const pids = new Set<number>();
for await (const line of createInterface(process.stdin)) {
  const pid = Number(line);
  if (pid > 0) pids.add(pid);
  else pids.delete(-pid);
}
killTree(...pids);
rmSync(process.argv[2] as string, { recursive: true, force: true, maxRetries: 5 });
