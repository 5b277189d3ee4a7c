import { cpSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import { CHECK_NAMES } from "../../../src/checks/names.ts";
import { parseConfig } from "../../../src/config/parse.ts";
import { TAG } from "../../../src/model/names.ts";
import { plan } from "../../../src/operations/plan.ts";
import { outputsOf, readCheckpoints, resourcesOfType } from "../../../src/state/checkpoint.ts";
import { readRecord, recordApplied, writeRecord } from "../../../src/state/record.ts";
import { fileStore } from "../../../src/state/store/file.ts";
import { FIXTURES } from "../../e2e/support/fixtures.ts";
import { temporaryFolder } from "../support/folders.ts";
import { fakeFacts } from "../support/specs.ts";

// The operations run for real here, on the state that 0.2.0 stored for examples/minimal.yaml. AWS, the Kubernetes API
// and the engines are stand-ins that a test steers through `world`.

const { current } = vi.hoisted(() => ({ current: { world: undefined } }));

vi.mock("../../../src/aws/facts.ts", () => ({ factsOf: () => fakeFacts({ region: "us-west-2" }) }));
vi.mock("../../../src/aws/live.ts", async (original) => ({
  ...(await original()),
  readLive: async () => structuredClone(current.world.live),
}));
vi.mock("../../../src/aws/control-plane.ts", () => ({ describeControlPlane: async () => current.world.live.cluster }));
vi.mock("../../../src/aws/insights.ts", () => ({
  upgradeInsights: async () => ({ errors: current.world.insights, warnings: [{ message: "A node lags." }] }),
}));
vi.mock("../../../src/kube/client.ts", async (original) => ({
  ...(await original()),
  kubeClient: () => ({ reachable: async () => current.world.reach, listNodes: async () => [] }),
}));
vi.mock("../../../src/aws/iam-facts.ts", () => ({ principalCreated: async () => undefined }));
vi.mock("../../../src/stacks/recover/take-over.ts", () => ({
  takeOverExisting: async (_, diff) => ({ diff, takenOver: [] }),
}));
vi.mock("../../../src/aws/access-entries.ts", () => ({ describeAccessEntry: async () => ({}) }));
vi.mock("../../../src/aws/group-sizes.ts", () => ({
  readGroupSize: async () => ({ min: 1, max: 4, desired: current.world.live.sizes.default, instances: [] }),
  setGroupSize: async (_, size) => void current.world.runs.push(`resize to ${size.desired}`),
}));
vi.mock("../../../src/kube/ready.ts", () => ({ waitForNodes: async () => ({ status: "ready", groups: [] }) }));
vi.mock("../../../src/reports/cost/index.ts", () => ({ startCost: () => ({ report: async () => undefined }) }));

/** A host that keeps what it is told and asked, and answers with `agrees`. */
export function answeringHost(agrees = true) {
  const [events, questions] = [[], []];
  async function ask({ message }) {
    questions.push(message);
    return agrees;
  }
  return { events, questions, notify: (event) => void events.push(event), ask };
}

export async function openWorld() {
  const folder = temporaryFolder();
  cpSync(join(FIXTURES, "0.2.0", "minimal"), folder, { recursive: true });
  const store = fileStore(folder);
  const { config, spec } = (await readRecord(store)).applied;
  const checkpoints = await readCheckpoints(store);
  await writeRecord(store, recordApplied({ config, spec }, checkpoints));

  const tags = { [TAG.cluster]: spec.name, [TAG.state]: spec.state };
  const world = {
    store,
    live: { cluster: { version: spec.version, tags }, sizes: { default: 2 }, groups: [] },
    reach: "ok",
    insights: [],
    /** Gives the steps that a preview of the cluster stack reports for a Spec. */
    stepsFor: () => [],
    /** Runs during each `up` of the cluster stack. */
    onUp: () => {},
    /** Each run of an engine so far, such as `preview cluster`. */
    runs: [],
    /** A step on the first stored resource of a type. */
    step(action, type, changes = {}) {
      const [{ urn, inputs }] = resourcesOfType(checkpoints.cluster, type);
      return { action, urn, type, oldInputs: inputs, inputs: { ...inputs, ...changes }, diffs: Object.keys(changes) };
    },
    /** Plans the recorded config with these settings changed. */
    async plan(settings = {}, options = {}) {
      const skipChecks = CHECK_NAMES.filter((name) => name !== "insights");
      const edited = parseConfig({ ...config, ...settings }).config;
      return plan(await openTarget(), { config: edited, skipChecks, ...options });
    },
  };

  const engine = (stack) => ({
    start: () => ({ worker: {} }),
    async run({ verb, input, withoutDeletes }, _, { onStep } = {}) {
      world.runs.push(`${verb} ${stack}${withoutDeletes ? " without deletes" : ""}`);
      if (stack === "cluster" && verb === "preview")
        for (const step of world.stepsFor(input.spec)) onStep("done", step);
      if (stack === "cluster" && verb === "up") {
        await world.onUp();
        world.live.cluster.version = input.spec.version;
      }
      return outputsOf(checkpoints, stack);
    },
  });
  const openTarget = async () => ({
    name: spec.name,
    aws: { region: spec.region, account: spec.account, partition: spec.partition, callerArn: spec.creator },
    state: { url: spec.state },
    store,
    record: await readRecord(store),
    commandFor: (command) => command,
    host: answeringHost(),
    signal: new AbortController().signal,
    engines: { iam: engine("iam"), network: engine("network"), cluster: engine("cluster") },
    scratch: fileStore(temporaryFolder()),
    toolchainReady: async () => {},
  });
  current.world = world;
  return world;
}
