// Holds the rig's stand-in to what the real eks plugin did. With RIG_EKS_PLUGIN naming the real one,
// `npm run record-eks` writes the recordings again.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as eks from "@pulumi/eks";
import { afterAll, describe, expect, test, vi } from "vitest";
import { clusterProgram } from "../../../src/programs/cluster/index.ts";
import { iamPlaceholders, networkPlaceholders } from "../../../src/programs/placeholders.ts";
import { installEchoPlugins, observe, openStack } from "./engine.ts";
import { SPECS } from "./specs.ts";

const recording = process.env.RIG_RECORD === "true";
const hasReal = Boolean(process.env.RIG_EKS_PLUGIN);
if (recording && !hasReal) throw new Error("Recording needs RIG_EKS_PLUGIN, the path of pulumi-resource-eks 4.3.0.");

const dir = mkdtempSync(join(tmpdir(), "eks-plugin-"));
afterAll(() => rmSync(dir, { recursive: true, force: true }));

const chosen = await installEchoPlugins(join(dir, "chosen"));
vi.stubEnv("RIG_EKS_PLUGIN", undefined);
const standIn = hasReal ? await installEchoPlugins(join(dir, "stand-in")) : chosen;
vi.unstubAllEnvs();

function programFor(spec) {
  const iam = iamPlaceholders(spec);
  const sent = { zonalShift: false, addonValues: ["coredns"] };
  const exchange = { give() {}, take: async (key) => ({ networkDone: true, iamDone: iam })[key] };
  return async () => clusterProgram({ spec, iam, network: networkPlaceholders(spec), sizes: {}, sent }, exchange);
}

describe.each(Object.entries(SPECS))("a cluster of the type %s", (name, spec) => {
  test("is registered as the real plugin registered it", async () => {
    const seen = await observe(await openStack(join(dir, name), chosen), programFor(spec));
    const file = new URL(`../../rig/plugins/eks/recordings/${name}.json`, import.meta.url);
    if (recording) writeFileSync(file, `${JSON.stringify(seen, null, 2)}\n`);
    expect(seen).toEqual(JSON.parse(readFileSync(file, "utf8")));
  });

  test.runIf(hasReal)("needs no change when the stand-in takes over the real plugin's state", async () => {
    const stack = await openStack(join(dir, name), standIn);
    const { changeSummary } = await stack.preview({ program: programFor(spec) });
    expect(Object.keys(changeSummary)).toEqual(["same"]);
  });
});

test("an old AWS CLI fails the run", async () => {
  const stack = await openStack(join(dir, "old-cli"), chosen, "2.6.9");
  await expect(stack.preview({ program: programFor(SPECS.auto) })).rejects.toThrow(/aws-cli.*2\.6\.9/);
});

test("the stand-in refuses what it does not imitate", async () => {
  const stack = await openStack(join(dir, "refused"), standIn);
  const program = async () => void new eks.Cluster("plain", { fargate: true });
  await expect(stack.preview({ program })).rejects.toThrow(
    /fargate is not imitated;.*vpcId must be given;.*createInstanceRole must be false/,
  );
});
