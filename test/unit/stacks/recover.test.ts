import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { findCreated, TYPE } from "../../../src/resources/index.ts";
import { recordUncertainCreates } from "../../../src/stacks/apply-stack.ts";
import { engineFailure } from "../../../src/stacks/faults.ts";
import { removeStaleAccessEntries } from "../../../src/stacks/recover/stale-access-entries.ts";
import { allResources, pendingOperations, readCheckpoint, writeCheckpoints } from "../../../src/state/checkpoint.ts";
import { withoutForeignResources } from "../../../src/state/checkpoint-edits.ts";
import { fileStore } from "../../../src/state/store/file.ts";

const tags = { Name: "demo-vpc", "eks-install:cluster": "demo" };
const checkpoint = (resources, pending = []) => ({
  version: 3,
  checkpoint: {
    stack: "s",
    latest: { resources, pending_operations: pending.map((resource) => ({ type: "creating", resource })) },
  },
});

/** An account whose every client hands each request to `answer`. */
const accountWith = (answer) => ({
  client(Client) {
    const client = new Client({ region: "eu-west-1" });
    return Object.assign(client, { send: async ({ input }) => answer(input) });
  },
});

describe("a create that fails", () => {
  const provider = { urn: "u::aws", id: "1", type: "pulumi:providers:aws" };
  const rule = { urn: "u::rule", type: TYPE.ingressRule, inputs: { tags } };

  async function pendingAfter(message, ...recorded) {
    const dir = mkdtempSync(join(tmpdir(), "creates-"));
    onTestFinished(() => rmSync(dir, { recursive: true }));
    const store = fileStore(dir);
    await writeCheckpoints(store, { cluster: checkpoint([provider, ...recorded]) });
    const steps = new Map([[rule.urn, { ...rule, action: "create", diffs: [] }]]);
    await recordUncertainCreates(store, "cluster", engineFailure("cluster", "up", [{ urn: rule.urn, message }], steps));
    return pendingOperations(await readCheckpoint(store, "cluster"));
  }

  test.for([
    "api error InvalidPermission.Duplicate: the specified rule already exists",
    "ResourceInUseException: Association already exists: a-1",
    "exceeded maximum number of attempts, 25, https response error StatusCode: 0, request send failed",
  ])("with %s is left for the next run to look for", async (message) => {
    expect(await pendingAfter(message)).toEqual([
      { type: "creating", resource: { ...rule, custom: true, provider: "u::aws::1" } },
    ]);
  });

  test("is not, if AWS refused it or the engine has recorded it", async () => {
    expect(await pendingAfter("StatusCode: 400, api error InvalidParameterValue")).toEqual([]);
    expect(await pendingAfter("request send failed", { ...rule, id: "sgr-1" })).toEqual([]);
  });
});

test("what is adopted for its name stays only if it has our tag, or can have none", () => {
  const ours = { urn: "u::ours", inputs: { tags }, outputs: { tags } };
  const group = {
    urn: "u::group",
    inputs: { tags },
    outputs: { tags: [{ key: "eks-install:cluster", value: "demo" }] },
  };
  const theirs = { urn: "u::theirs", inputs: { tags }, outputs: { tags: { Name: tags.Name } } };
  const neighbours = { urn: "u::other", inputs: { tags }, outputs: { tags: { "eks-install:cluster": "demo-2" } } };
  const route = { urn: "u::route", inputs: {}, outputs: {} };
  const untagged = { ...theirs, urn: "u::recorded" };
  const pending = [ours, group, theirs, neighbours, route];
  const kept = withoutForeignResources(checkpoint([untagged, ...pending]), checkpoint([untagged], pending));
  expect(allResources(kept)).toEqual([untagged, ours, group, route]);
});

test("a released cluster's VPC is not taken for the one that a killed run made", async () => {
  const aws = accountWith(({ Filters }) => {
    const byName = Filters.some(({ Values }) => Values[0] === "Name");
    return { Tags: [...(byName ? ["vpc-released"] : []), "vpc-new"].map((ResourceId) => ({ ResourceId })) };
  });
  expect(await findCreated(aws, { type: TYPE.vpc, inputs: { tags } })).toEqual({ id: "vpc-new" });
});

test("the entry that EKS made for an earlier role goes before a role of that name is made", async () => {
  const removed = [];
  const aws = accountWith(({ principalArn }) => {
    removed.push(principalArn);
    throw Object.assign(new Error("none"), { name: "ResourceNotFoundException" });
  });
  const actions = { auto: "create", ack: "update", kro: "create", nodes: "create" };
  await removeStaleAccessEntries(
    { aws, name: "demo" },
    {
      spec: { autoMode: { role: "auto" }, capabilities: [{ role: "ack" }, { role: "kro" }] },
      steps: { iam: Object.entries(actions).map(([key, action]) => ({ action, type: TYPE.role, urn: `u::${key}` })) },
      upstream: { iam: { roles: Object.fromEntries(Object.keys(actions).map((key) => [key, { arn: `arn:${key}` }])) } },
    },
  );
  expect(removed).toEqual(["arn:auto", "arn:kro"]);
});
