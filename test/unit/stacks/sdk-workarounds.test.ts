import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as grpc from "@grpc/grpc-js";
import { CustomResource } from "@pulumi/pulumi";
import { LocalWorkspace, PulumiCommand } from "@pulumi/pulumi/automation/index.js";
import { LanguageServer } from "@pulumi/pulumi/automation/server.js";
import { RunRequest } from "@pulumi/pulumi/proto/language_pb.js";
import { ResourceMonitorService } from "@pulumi/pulumi/proto/resource_grpc_pb.js";
import { RegisterResourceResponse, SupportsFeatureResponse } from "@pulumi/pulumi/proto/resource_pb.js";
import { Empty } from "google-protobuf/google/protobuf/empty_pb.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { inlineProgram } from "../../../src/stacks/program.ts";
import { failedOnlyToHoldDeletes, isDeletesHeld, selectStackQuietly } from "../../../src/stacks/sdk-workarounds.ts";
import { temporaryFolder, writeScript } from "../support/folders.ts";

// Newer engines start deleting when the SDK signals that the program has ended. This one only listens.

vi.mock("../../../src/programs/index.ts", () => ({
  programs: {
    cluster(_, exchange) {
      new CustomResource("test:index:Thing", "plain", {});
      new CustomResource("test:index:Thing", "waiting", { value: exchange.take("networkDone") });
      return {};
    },
  },
}));

async function runOnEngine(take, operation = {}) {
  const heard = [];
  const positions = [];
  const monitor = new grpc.Server();
  monitor.addService(ResourceMonitorService, {
    supportsFeature: (_, answer) => answer(null, new SupportsFeatureResponse()),
    registerResourceOutputs: (_, answer) => answer(null, new Empty()),
    registerResource({ request }, answer) {
      if (request.getCustom()) heard.push(request.getName());
      positions.push(request.getSourceposition(), ...(request.getStacktrace()?.getFramesList() ?? []));
      answer(
        null,
        new RegisterResourceResponse().setUrn(`urn:pulumi:s::p::${request.getType()}::${request.getName()}`),
      );
    },
    signalAndWaitForShutdown(_, answer) {
      heard.push("go on to deletes");
      answer(null, new Empty());
    },
  });
  const port = await new Promise((resolve) =>
    monitor.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (_, bound) => resolve(bound)),
  );

  // As in a worker, stray errors do not end the process.
  const vitests = process.listeners("unhandledRejection");
  process.removeAllListeners("unhandledRejection").on("unhandledRejection", () => {});
  const quiet = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => {
    monitor.forceShutdown();
    quiet.mockRestore();
    process.removeAllListeners("unhandledRejection");
    for (const listener of vitests) process.on("unhandledRejection", listener);
  });

  const { run } = inlineProgram("cluster", operation, { give() {}, take });
  const request = new RunRequest().setProject("p").setStack("s").setMonitorAddress(`127.0.0.1:${port}`);
  const error = await new Promise((resolve) => new LanguageServer(run).run({ request }, resolve));
  return { heard, positions: positions.filter(Boolean), error: error?.message };
}

const later = () => new Promise((resolve) => setTimeout(resolve, 50));

test("a program that has declared everything lets the engine go on to deletes", async () => {
  expect(await runOnEngine(later)).toMatchObject({ heard: ["plain", "waiting", "go on to deletes"], error: undefined });
});

test("the engine is not told where resources were declared", async () => {
  expect((await runOnEngine(later)).positions).toEqual([]);
});

test("a growing pass declares everything, and holds the deletes", async () => {
  const { heard, error } = await runOnEngine(later, { withoutDeletes: true });
  expect(heard).toEqual(["plain", "waiting"]);
  expect(error).toSatisfy(isDeletesHeld);
});

test.for([{}, { withoutDeletes: true }])("a stray rejection is a failure before any delete, with %j", async (pass) => {
  const { heard, error } = await runOnEngine(() => later().then(() => Promise.reject(new Error("stray"))), pass);
  expect(heard).toEqual(["plain"]);
  expect(error).toContain("stray");
});

test("each operation starts the CLI once, and names its stack", async () => {
  const root = temporaryFolder();
  writeScript(join(root, "bin/pulumi"), '[ "$1" = version ] && echo v3.125.0 || echo "$*" >> calls');
  const workspace = await LocalWorkspace.create({ workDir: root, pulumiCommand: await PulumiCommand.get({ root }) });
  const stack = await selectStackQuietly("iam", workspace);
  const verbs = ["up", "refresh", "destroy"];
  for (const verb of verbs) await stack[verb]();
  expect(readFileSync(join(root, "calls"), "utf8").trim().split("\n")).toEqual(
    verbs.map((verb) => expect.stringMatching(`^${verb} .*--stack iam`)),
  );
});

const HELD = "an unhandled error occurred: Not a fault: deletes are held back until nothing needs what they remove";
const SLOW_EXIT =
  "Detected that /plugins/pulumi-resource-eks exited prematurely. \n This is *always* a bug in the provider.";

test.for([
  [[HELD, "update failed"], true],
  [[HELD, SLOW_EXIT, "update failed"], true],
  [["error reading from server: EOF", HELD, SLOW_EXIT], false],
  [[SLOW_EXIT, "update failed"], false],
  [[], false],
])("a growing pass that ends with %j has done its work: %s", ([messages, isDone]) => {
  expect(failedOnlyToHoldDeletes(messages.map((message) => ({ message })))).toBe(isDone);
});
