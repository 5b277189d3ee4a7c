// The stand-ins must be in place before the operations are loaded.
import "./support.ts";
import { execSync } from "node:child_process";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { checkpointKey } from "../../../src/state/checkpoint.ts";
import { LOCK_KEY } from "../../../src/state/lock.ts";
import { readRecord, recordWanting, writeRecord } from "../../../src/state/record.ts";
import { openWorld } from "./support.ts";

const HISTORY = ".pulumi/history/eks-install";

/** A world whose stacks each have the copy that the engine makes at the end of a run. */
async function worldWithHistory() {
  const world = await openWorld();
  for (const stack of ["iam", "network", "cluster"]) {
    const text = await world.store.read(checkpointKey(stack));
    await world.store.write(`${HISTORY}/${stack}/${stack}-1799072000000000000.checkpoint.json`, text);
  }
  return world;
}

test.for(["", "{", "null", "[]", '{"pids":7}', '{"since":5}'])(
  "a lock of %j holds, and is called damaged",
  async (text) => {
    const world = await openWorld();
    await world.store.write(LOCK_KEY, text);
    await expect(world.plan()).rejects.toMatchObject({ code: "locked", message: expect.stringContaining("damaged") });
    const { notes } = await world.plan({}, { previewOnly: true });
    expect(notes).toContainEqual({ level: "warning", message: expect.stringContaining("lock.json is damaged") });
  },
);

test("a folder that has lost its stack files is mended by the commands in the refusal", async () => {
  const world = await worldWithHistory();
  rmSync(`${world.store.backendUrl.replace("file://", "")}/.pulumi/stacks`, { recursive: true });
  const { code, problems } = await world.plan().catch((error) => error);
  expect([code, problems.length]).toEqual(["state-damaged", 3]);
  for (const { hint } of problems) execSync(hint);
  expect((await world.plan()).isIdle).toBe(true);
});

test("a killed run that removed something after the last copy is no damage", async () => {
  const world = await worldWithHistory();
  const record = await readRecord(world.store);
  await writeRecord(world.store, recordWanting(record, { ...record.applied, resizing: [] }));
  const cluster = JSON.parse(await world.store.read(checkpointKey("cluster")));
  cluster.checkpoint.latest.resources.pop();
  cluster.checkpoint.latest.manifest.time = "2099-01-01T00:00:00.123456789+01:00";
  await world.store.write(checkpointKey("cluster"), JSON.stringify(cluster));
  await expect(world.plan()).resolves.toMatchObject({ isNew: false });
});

test("a whole state from before a node group was added is refused", async () => {
  const world = await openWorld();
  world.live.groups = [{ name: "batch", awsName: "batch-64f0c3f5" }];
  await expect(world.plan()).rejects.toMatchObject({
    code: "state-damaged",
    message: expect.stringContaining("node group batch"),
  });
});
