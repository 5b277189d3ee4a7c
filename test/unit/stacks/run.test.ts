import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { withRun } from "../../../src/stacks/run.ts";
import { temporaryFolder } from "../support/folders.ts";

test("a refresh that outlives its run finishes the write it is in, and leaves no files", async () => {
  const context = { aws: { region: "eu-west-1" }, host: { notify() {} }, signal: new AbortController().signal };
  const env = { PULUMI_HOME: temporaryFolder(), EKS_INSTALL_MIRROR: "http://127.0.0.1:1" };
  const { scratch, inFlight } = await withRun(context, { env }, async ({ scratch }) => ({
    scratch,
    inFlight: scratch.write("stacks/iam.json", "{}"),
  }));
  await expect(inFlight).resolves.toBeUndefined();
  await expect(scratch.write("stacks/cluster.json", "{}")).rejects.toThrow(/aborted/);
  expect(existsSync(dirname(fileURLToPath(scratch.url)))).toBe(false);
});
