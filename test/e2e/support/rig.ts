import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect } from "vitest";
import { stringify } from "yaml";
import { type Call, type Result, type Rig, type RigOptions, type RunOptions, startRig } from "../../rig/index.ts";

/** One rig for all the tests of a file: `const rig = await useRig()` at its top. Faults end with each test. */
export async function useRig(options?: RigOptions): Promise<Rig> {
  const rig = await startRig(options);
  afterEach(() => rig.faults.clear());
  afterAll(() => rig.stop());
  return rig;
}

/** A rig for one test, so that tests that mostly wait can run side by side. */
export async function withRig(work: (rig: Rig) => Promise<void>, options?: RigOptions): Promise<void> {
  const rig = await startRig(options);
  await work(rig).finally(() => rig.stop());
}

/** `npm run test:long` sets it, for the sweeps that would not fit the time of `npm test`. */
export const LONG = process.env.RIG_LONG === "true";

export interface Observed extends Result {
  /** The AWS calls made while it ran. */
  calls: Call[];
  /** Those that change something, or tried to. */
  writes: Call[];
}

/** Runs `eks-install` with these arguments. */
export async function cli(rig: Rig, args: string[], options?: RunOptions): Promise<Observed> {
  const before = rig.calls().length;
  const result = await rig.run(["eks-install", ...args], options);
  const calls = rig.calls().slice(before);
  return { ...result, calls, writes: calls.filter((call) => call.write) };
}

/** As `cli`, and fails the test with the command's output unless it exits 0. */
export async function succeed(rig: Rig, args: string[], options?: RunOptions): Promise<Observed> {
  const result = await cli(rig, args, options);
  expect(result.code, `eks-install ${args.join(" ")}\n${result.stdout}${result.stderr}`).toBe(0);
  return result;
}

/** `service:Action` for each write that is not to a state bucket. */
export function writesOutsideState(calls: Call[]): string[] {
  return calls
    .filter((call) => call.write && !call.bucket?.startsWith("eks-install-"))
    .map((call) => `${call.service}:${call.action}`);
}

/** Writes a config file into the rig's home folder, where commands run, and returns its path. */
export function writeConfig(rig: Rig, config: object, name = "eks-install.yaml"): string {
  const path = join(rig.home, name);
  writeFileSync(path, stringify(config));
  return path;
}
