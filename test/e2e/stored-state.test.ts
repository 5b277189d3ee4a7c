import { cpSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as aws from "@pulumi/aws";
import { afterAll, expect, test, vi } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { STACKS } from "../../src/programs/inputs.ts";
import { openScope } from "../../src/programs/scope.ts";
import { chooseSpec } from "../../src/resolve/choose.ts";
import { engineEnvironment, makeEngineHome } from "../../src/stacks/environment.ts";
import { stackInputs } from "../../src/stacks/inputs.ts";
import { runOperation } from "../../src/stacks/operation.ts";
import { storedOutputs } from "../../src/stacks/snapshot.ts";
import { locateToolchain } from "../../src/stacks/toolchain/index.ts";
import { awsResources, readCheckpoints, saltOf, writeCheckpoints } from "../../src/state/checkpoint.ts";
import { readyForPlanning } from "../../src/state/planning-edits.ts";
import { readRecord } from "../../src/state/record.ts";
import { fileStore } from "../../src/state/store/file.ts";
import { installEchoPlugins, openStack } from "./eks-plugin/engine.ts";
import { EXAMPLES } from "./support/examples.ts";
import { FIXTURES } from "./support/fixtures.ts";
import { useRig } from "./support/rig.ts";

const rig = await useRig();
const home = join(rig.home, "engine");
makeEngineHome(home, locateToolchain(rig.env));
const env = engineEnvironment(rig.env, { home, region: rig.region });
for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
afterAll(() => vi.unstubAllEnvs());

const stored = readdirSync(FIXTURES).flatMap((release) =>
  readdirSync(join(FIXTURES, release)).map((example) => ({ release, example })),
);

test("there is stored state for every example", () => {
  expect(stored.map(({ example }) => example)).toEqual(expect.arrayContaining(EXAMPLES));
});

// The account behind the state is gone, so this plans without a refresh: only the product can be what differs.
test.for(stored)(
  "the state that $release wrote for $example opens, and needs no change",
  async ({ release, example }) => {
    const dir = join(rig.home, release, example);
    cpSync(join(FIXTURES, release, example), dir, { recursive: true });
    const store = fileStore(dir);
    const recorded = (await readRecord(store)).applied;
    const current = readyForPlanning(await readCheckpoints(store), recorded.spec);
    await writeCheckpoints(store, current);

    const { config, findings } = parseConfig(recorded.config);
    expect(findings).toEqual([]);
    const { region, partition, account, state } = recorded.spec;
    const facts = new Proxy({}, { get: (_, name) => () => Promise.reject(new Error(`asked AWS for ${String(name)}`)) });
    const caller = { region, partition, account, callerArn: rig.deployer.arn };
    const spec = await chooseSpec(config, { facts, caller, state, previous: recorded.spec });
    // Every recorded choice is kept. A setting that is newer than the record may add its default, as long as the
    // engine then finds nothing to change.
    expect(spec).toMatchObject(recorded.spec);

    const upstream = storedOutputs({ current });
    const inputs = stackInputs({ spec, sizes: {}, snapshot: { current } }, upstream);
    expect(awsResources(current.cluster).length).toBeGreaterThan(3);
    for (const stack of STACKS) {
      const messages = [];
      const faults = [];
      const workDir = join(dir, stack);
      mkdirSync(workDir);
      const operation = {
        verb: "preview",
        backendUrl: store.backendUrl,
        salt: saltOf(current[stack]),
        input: inputs[stack],
      };
      const exchange = { give() {}, take: async (key) => key === "networkDone" || upstream.iam };
      await runOperation(
        { stack, workDir, operation, home },
        { exchange, faults, send: (message) => messages.push(message), signal: new AbortController().signal },
      );
      const steps = messages.filter(({ type, step }) => type === "step" && step.type.startsWith("aws:"));
      expect(steps.map(({ step }) => `${step.action} ${step.urn} ${step.diffs}`)).toEqual([]);
    }
  },
);

test("a stack other than iam may not declare IAM", async () => {
  const stack = await openStack(join(rig.home, "guard"), await installEchoPlugins(join(rig.home, "echo")));
  const program = async () => {
    const { provider } = openScope("cluster", { name: "demo", region: rig.region, account: rig.account, tags: {} });
    new aws.iam.Role("stray", { assumeRolePolicy: "{}" }, { provider });
  };
  await expect(stack.preview({ program })).rejects.toThrow(/only the iam stack may declare IAM/);
});

test("a program may not declare a type that has no row in the resources table", async () => {
  const stack = await openStack(join(rig.home, "rowless"), await installEchoPlugins(join(rig.home, "echo-2")));
  const program = async () => {
    const { provider } = openScope("cluster", { name: "demo", region: rig.region, account: rig.account, tags: {} });
    new aws.ec2.PlacementGroup("stray", { strategy: "cluster" }, { provider });
  };
  await expect(stack.preview({ program })).rejects.toThrow(/has no row/);
});
