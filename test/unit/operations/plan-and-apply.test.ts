// The stand-ins must be in place before the operations are loaded.
import "./support.ts";
import { expect, test } from "vitest";
import { apply } from "../../../src/operations/apply.ts";
import { TYPE } from "../../../src/resources/index.ts";
import { LOCK_KEY, readLock } from "../../../src/state/lock.ts";
import { readRecord, writeRecord } from "../../../src/state/record.ts";
import { answeringHost, openWorld } from "./support.ts";

const group = (settings) => ({ nodeGroups: [{ name: "default", ...settings }] });

async function contentsOf(store) {
  const keys = (await store.keys()).sort();
  return Promise.all(keys.map(async (key) => [key, await store.read(key)]));
}

/** A world in which the engine plans to give the group this size. */
async function worldResizing(desiredSize) {
  const world = await openWorld();
  world.stepsFor = () => [world.step("update", TYPE.nodeGroup, { scalingConfig: { desiredSize } })];
  return world;
}

test("with nothing to change, one refresh is all that runs, and nothing is asked or written", async () => {
  const [world, host] = [await openWorld(), answeringHost()];
  const before = await contentsOf(world.store);
  const planned = await world.plan();
  const { outputs } = await apply(planned, host);
  expect(planned).toMatchObject({ isIdle: true, hasChanges: false, changes: [] });
  expect([world.runs, host.questions]).toEqual([["refresh cluster"], []]);
  expect(await contentsOf(world.store)).toEqual(before);
  expect(outputs.network.vpcId).toMatch(/^vpc-/);
});

test("a record of another build is not trusted, and is brought up to date without a question", async () => {
  const [world, host] = [await openWorld(), answeringHost()];
  const record = await readRecord(world.store);
  await writeRecord(world.store, { ...record, applied: { ...record.applied, build: "other" } });
  await apply(await world.plan(), host);
  expect(world.runs).toEqual(expect.arrayContaining(["preview iam", "preview network", "preview cluster"]));
  expect(host.questions).toEqual([]);
  expect((await world.plan()).isIdle).toBe(true);
});

test("a change is asked about, and is recorded as wanted under the lock and as applied afterwards", async () => {
  const [world, host] = [await worldResizing(3), answeringHost()];
  let during = {};
  world.onUp = async () => {
    during = { record: await readRecord(world.store), lock: await readLock(world.store) };
  };
  await apply(await world.plan(group({ desired: 3 })), host);

  expect(host.questions).toEqual(["Apply these changes to minimal?"]);
  expect(host.events).toContainEqual(expect.objectContaining({ type: "stage", title: "Cluster", status: "done" }));
  expect(world.runs).toEqual(["refresh cluster", "preview cluster", "resize to 3", "up cluster"]);
  expect(during).toMatchObject({
    lock: { command: "up" },
    record: {
      applied: { spec: group({ desired: 2 }) },
      wanted: { spec: group({ desired: 3 }), resizing: ["default"] },
    },
  });
  const { applied, wanted } = await readRecord(world.store);
  expect(applied.spec).toMatchObject(group({ desired: 3 }));
  expect([wanted, await readLock(world.store)]).toEqual([undefined, undefined]);
});

test("a run that fails keeps what was applied apart from what it wanted", async () => {
  const world = await worldResizing(3);
  world.onUp = () => Promise.reject(new Error("denied"));
  await expect(apply(await world.plan(group({ desired: 3 })), answeringHost())).rejects.toThrow("denied");
  expect(await readRecord(world.store)).toMatchObject({
    applied: { spec: group({ desired: 2 }) },
    wanted: { spec: group({ desired: 3 }) },
  });
  expect(await readLock(world.store)).toBeUndefined();
});

test("a plan that is declined writes nothing", async () => {
  const world = await worldResizing(3);
  const before = await contentsOf(world.store);
  const planned = await world.plan(group({ desired: 3 }));
  await expect(apply(planned, answeringHost(false))).rejects.toMatchObject({ code: "declined" });
  expect(await contentsOf(world.store)).toEqual(before);
});

test("a plan is refused once another run has changed the state", async () => {
  const world = await worldResizing(3);
  const [first, second] = [await world.plan(group({ desired: 3 })), await world.plan(group({ desired: 3 }))];
  await apply(first, answeringHost());
  await expect(apply(second, answeringHost())).rejects.toMatchObject({ code: "state-changed", exitCode: 2 });
});

test.for([
  [{}, ["1 of the nodes in node group default"]],
  [{ sizesAreMeant: true }, []],
])("a preview names exactly the removals that stop a run, with %j", async ([options, removals]) => {
  const world = await worldResizing(1);
  const previewed = await world.plan(group({ desired: 1 }), { ...options, previewOnly: true });
  const refused = await apply(await world.plan(group({ desired: 1 }), options), answeringHost()).then(
    () => [],
    (error) => error.problems.map(({ message }) => message),
  );
  expect([previewed.removals, refused]).toEqual([removals, removals]);
});

test("a group goes only after what is added and a drain, and not while the API is out of reach", async () => {
  const [world, host] = [await openWorld(), answeringHost()];
  world.stepsFor = () => [world.step("create", TYPE.addon), world.step("delete", TYPE.nodeGroup)];
  const planned = await world.plan({ nodeGroups: [{ name: "other" }] }, { allowRemovals: true });
  expect(planned.removals).toEqual(["node group default"]);

  world.reach = "unreachable";
  await expect(apply(planned, host)).rejects.toMatchObject({ code: "cannot-drain" });
  world.reach = "ok";
  await apply(planned, host);
  const stages = host.events.filter(({ type, status }) => type === "stage" && status === "done");
  expect(stages.map(({ title }) => title)).toEqual([
    "Cluster",
    "Waiting for nodes",
    "Draining old nodes",
    "Cluster: removing",
    "Waiting for nodes",
  ]);
  expect(world.runs.slice(-2)).toEqual(["up cluster without deletes", "up cluster"]);
});

test("a lock refuses a plan, and is a warning in a preview", async () => {
  const world = await openWorld();
  await world.store.write(LOCK_KEY, "{}");
  await expect(world.plan()).rejects.toMatchObject({ code: "locked" });
  const { notes } = await world.plan({}, { previewOnly: true });
  expect(notes).toContainEqual({ level: "warning", message: expect.stringContaining("is locked by") });
});

test.for([{}, { previewOnly: true }, { upgrade: { to: "1.37" } }])(
  "EKS's insights stop a move to the next version, with %j",
  async (options) => {
    const world = await openWorld();
    world.insights = [{ message: "A removed API is in use." }];
    await expect(world.plan({ version: "1.37" }, options)).rejects.toMatchObject({ code: "upgrade-blocked" });
  },
);

test("the warnings among EKS's insights are part of the plan", async () => {
  const { notes } = await (await openWorld()).plan({ version: "1.37" }, { previewOnly: true });
  expect(notes).toContainEqual({ level: "warning", message: "A node lags." });
});

/** Its nodes lag behind the control plane, so an upgrade to 1.37 takes two steps. */
async function laggingWorld() {
  const world = await openWorld();
  const awsName = world.step("update", TYPE.nodeGroup).inputs.nodeGroupName;
  world.live.groups = [{ name: "default", awsName, version: "1.35" }];
  return world;
}

test("an upgrade asks once, and applies its steps in turn under one lock", async () => {
  const [world, host] = [await laggingWorld(), answeringHost()];
  const seen = [];
  world.onUp = async () => {
    seen.push({ version: (await readRecord(world.store)).wanted.spec.version, ...(await readLock(world.store)) });
  };
  const beforeChanges = async () => void seen.push("before changes");
  await apply(await world.plan({}, { upgrade: { to: "1.37" } }), host, { beforeChanges });
  expect(host.questions).toEqual(["Upgrade minimal to 1.37?"]);
  const lock = { command: "upgrade", id: seen[1].id };
  expect(seen).toMatchObject(["before changes", { version: "1.36", ...lock }, { version: "1.37", ...lock }]);
  expect((await readRecord(world.store)).applied.config.version).toBe("1.37");
});

test("the warnings of an upgrade's later step are shown before it, and those of a refused one with the refusal", async () => {
  const [world, host] = [await laggingWorld(), answeringHost()];
  await apply(await world.plan({}, { upgrade: { to: "1.37" } }), host);
  expect(host.events).toContainEqual({ type: "note", level: "warning", message: "A node lags." });

  const blocked = await openWorld();
  blocked.insights = [{ message: "A removed API is in use." }];
  const { problems } = await blocked.plan({ version: "1.37" }).catch((error) => error);
  expect(problems.map(({ message }) => message)).toEqual(["A removed API is in use.", "Warning: A node lags."]);
});

test("an upgrade stops before a later step that removes what the user was not shown", async () => {
  const world = await laggingWorld();
  world.stepsFor = ({ version }) => (version === "1.37" ? [world.step("delete", TYPE.addon)] : []);
  const planned = await world.plan({}, { upgrade: { to: "1.37" }, allowRemovals: true });
  await expect(apply(planned, answeringHost())).rejects.toMatchObject({ code: "plan-changed", exitCode: 1 });
  expect(world.live.cluster.version).toBe("1.36");
});
