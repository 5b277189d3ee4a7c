import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { upgradeRoute } from "../../../src/operations/upgrade-route.ts";

import { TYPE } from "../../../src/resources/index.ts";
import { assertAgreed, assertSafe } from "../../../src/stacks/safety.ts";
import { allResources } from "../../../src/state/checkpoint.ts";
import { withoutResources } from "../../../src/state/checkpoint-edits.ts";
import { driftBetween } from "../../../src/state/drift.ts";
import { readLock, withLock } from "../../../src/state/lock.ts";
import { fileStore } from "../../../src/state/store/file.ts";

const root = mkdtempSync(join(tmpdir(), "stacks-"));
const scratch = () => mkdtempSync(join(root, "dir-"));
afterAll(() => rmSync(root, { recursive: true }));

const checkpoint = (...resources) => ({ checkpoint: { latest: { resources } } });

describe("the lock", () => {
  const who = { command: "up", principal: "alice", pids: [] };

  test("lets one of several runs in, and is released when that fails", async () => {
    const store = fileStore(scratch());
    const work = () => new Promise((_, reject) => setTimeout(reject, 200, new Error("broke")));
    const outcomes = await Promise.allSettled([1, 2, 3].map(() => withLock(store, "prod", who, work)));
    expect(outcomes.map(({ reason }) => reason.code ?? reason.message).sort()).toEqual(["broke", "locked", "locked"]);
    expect(await readLock(store)).toBeUndefined();
  });

  test("is not released by a run that has lost it", async () => {
    const store = fileStore(scratch());
    await withLock(store, "prod", who, () => store.write("lock.json", '{"id":"other"}'));
    expect(await readLock(store)).toEqual({ id: "other" });
  });
});

test("nothing refers to a resource that is forgotten", () => {
  const user = (...urns) => ({ urn: "user", dependencies: urns, propertyDependencies: { id: urns, name: null } });
  const before = checkpoint({ urn: "gone" }, { urn: "kept" }, user("gone", "kept"));
  expect(allResources(withoutResources(before, ({ urn }) => urn === "gone"))).toMatchObject([
    { urn: "kept" },
    user("kept"),
  ]);
});

test("drift is what someone changed, not an autoscaler's size or a new spelling of nothing", () => {
  const group = (outputs) => ({
    urn: "u::web-1",
    id: "1",
    type: TYPE.nodeGroup,
    inputs: { tags: { "eks-install:group": "web" } },
    outputs,
  });
  const before = checkpoint(group({ scalingConfig: { desiredSize: 2, maxSize: 4 }, labels: null }));
  expect(
    driftBetween(before, checkpoint(group({ scalingConfig: { desiredSize: 4, maxSize: 4 }, labels: {} }))),
  ).toEqual([]);
  expect(
    driftBetween(before, checkpoint(group({ scalingConfig: { desiredSize: 2, maxSize: 4 }, labels: { a: "b" } }))),
  ).toEqual([{ subject: "node group web", deleted: false, properties: ["labels"] }]);
  expect(driftBetween(before, checkpoint())).toEqual([{ subject: "node group web", deleted: true, properties: [] }]);
});

test("drift is not a set in another order or S3's moving ranges, and a tag counts once", () => {
  const endpoint = (outputs) => checkpoint({ urn: "u::s3", id: "1", type: TYPE.endpoint, outputs });
  const before = endpoint({ routeTableIds: ["a", "b"], cidrBlocks: ["192.0.2.0/24"] });
  expect(driftBetween(before, endpoint({ routeTableIds: ["b", "a"], cidrBlocks: ["198.51.100.0/24"] }))).toEqual([]);
  expect(driftBetween(before, endpoint({ routeTableIds: ["a"], tags: { a: "b" }, tagsAll: { a: "b" } }))).toMatchObject(
    [{ properties: ["routeTableIds", "tags"] }],
  );
});

describe("the gate", () => {
  const step = (action, type, name = "x") => ({ action, type, urn: `u::${name}`, diffs: ["subnetIds"], inputs: {} });
  const planOf = (...cluster) => ({
    steps: { iam: [], network: [], cluster },
    snapshot: {
      current: { iam: checkpoint(), network: checkpoint(), cluster: checkpoint({ urn: "u::c", type: TYPE.cluster }) },
    },
  });

  test.for([
    ["replace", TYPE.cluster, "would-replace-cluster"],
    ["delete", TYPE.vpc, "would-replace-cluster"],
    ["replace", TYPE.subnet, "would-replace-cluster"],
    ["replace", TYPE.nodeGroup, "would-stop-nodes"],
  ])("refuses to %s %s", ([action, type, code]) => {
    expect(() => assertSafe(planOf(step(action, type)))).toThrow(expect.objectContaining({ code, exitCode: 2 }));
  });

  test("stops a second plan that takes away more than the first", () => {
    const agreed = [step("delete", TYPE.addon, "a"), step("update", TYPE.addon, "b")];
    expect(assertAgreed(agreed, [...agreed, step("create", TYPE.addon, "c")])).toBeUndefined();
    expect(() => assertAgreed(agreed, [step("replace", TYPE.addon, "b")])).toThrow(
      expect.objectContaining({ code: "plan-changed" }),
    );
  });
});

describe("an upgrade's route", () => {
  const route = ({ from = "1.35", to, groups = [], recorded = from, converged = true }) =>
    upgradeRoute({
      from,
      to,
      offered: ["1.37", "1.36", "1.35"],
      live: { groups },
      recorded: { version: recorded, isFinished: converged },
    }).map(({ version, repin }) => (repin ? version : `finish ${version}`));

  test.for([
    [{ to: "1.37" }, ["1.36", "1.37"]],
    [{ to: "1.35" }, ["1.35"]],
    [{ to: "1.36", groups: [{ version: "1.34" }] }, ["1.35", "1.36"]],
    [{ to: "1.36", recorded: "1.34" }, ["1.35", "1.36"]],
    [{ to: "1.37", from: "1.36", converged: false }, ["finish 1.36", "1.37"]],
    [{ to: "1.37", recorded: "1.36", converged: false }, ["1.36", "1.37"]],
  ])("for %j is %j", ([journey, steps]) => expect(route(journey)).toEqual(steps));

  test.for(["1.34", "1.38", "latest"])("to %s is refused with the choices", (to) => {
    expect(() => route({ to })).toThrow(expect.objectContaining({ hint: "Choose one of 1.35, 1.36, 1.37." }));
  });
});
