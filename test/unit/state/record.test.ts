import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isNodeGroup } from "../../../src/resources/index.ts";
import { awsResources, checkpointKey, readCheckpoint, readCheckpoints } from "../../../src/state/checkpoint.ts";
import {
  isFinished,
  RECORD_KEY,
  readRecord,
  recordApplied,
  recordWanting,
  vouchedSpec,
  writeRecord,
} from "../../../src/state/record.ts";
import { fileStore } from "../../../src/state/store/file.ts";
import { FIXTURES } from "../../e2e/support/fixtures.ts";
import { temporaryFolder } from "../support/folders.ts";

function storeOf(release, example = "production") {
  const folder = temporaryFolder();
  cpSync(join(FIXTURES, release, example), folder, { recursive: true });
  return fileStore(folder);
}

async function edit(store, key, change) {
  const value = JSON.parse(await store.read(key));
  await store.write(key, JSON.stringify(change(value) ?? value));
}

describe("a record of format 1", () => {
  const stored = ["0.1.0", "0.2.0"].flatMap((release) =>
    readdirSync(join(FIXTURES, release)).map((example) => ({ release, example })),
  );

  test.for(stored)(
    "from $release for $example loses nothing, and names its groups as AWS does",
    async ({ release, example }) => {
      const store = storeOf(release, example);
      const { config, spec } = JSON.parse(readFileSync(join(FIXTURES, release, example, RECORD_KEY), "utf8"));
      const record = await readRecord(store);
      expect(record).toMatchObject({ format: 2, applied: { config, spec } });
      expect(isFinished(record)).toBe(true);

      const checkpoints = await readCheckpoints(store);
      const groups = awsResources(checkpoints.cluster).filter(isNodeGroup);
      const names = groups.map(({ inputs }) => inputs.nodeGroupName ?? inputs.fargateProfileName ?? inputs.name);
      expect(record.applied.spec.nodeGroups.map(({ physicalName }) => physicalName).sort()).toEqual(names.sort());
      expect(vouchedSpec(record, checkpoints)).toBeUndefined();

      await writeRecord(store, record);
      expect(await readRecord(store)).toEqual(record);
    },
  );

  test.for([
    ["0.1.0", null],
    ["0.2.0", "disabled"],
  ])("from %s keeps its launch templates as they are", async ([release, metadataTags]) => {
    const { applied } = await readRecord(storeOf(release, "minimal"));
    expect(applied.spec.nodeGroups).toMatchObject([{ metadataTags }]);
  });

  test("of an unfinished run says what was wanted, and claims nothing as applied", async () => {
    const store = storeOf("0.2.0");
    await edit(store, RECORD_KEY, (record) => ({ ...record, converged: false, resizing: ["system"] }));
    const { applied, wanted } = await readRecord(store);
    expect(applied).toBeUndefined();
    expect(wanted).toMatchObject({ config: { name: "production" }, resizing: ["system"] });
  });
});

test("the record vouches for the checkpoints only after a finished run of this build that left them", async () => {
  const store = storeOf("0.2.0");
  const checkpoints = await readCheckpoints(store);
  const record = recordApplied((await readRecord(store)).applied, checkpoints);
  expect(vouchedSpec(record, await readCheckpoints(store))).toEqual(record.applied.spec);

  const older = await readCheckpoint(storeOf("0.1.0"), "iam");
  expect(vouchedSpec(record, { ...checkpoints, iam: older })).toBeUndefined();
  expect(vouchedSpec({ ...record, applied: { ...record.applied, build: "other" } }, checkpoints)).toBeUndefined();
  expect(vouchedSpec(recordWanting(record, { ...record.applied, resizing: [] }), checkpoints)).toBeUndefined();
});

test.for([
  ["spec.nodeGroups", (record) => void delete record.spec.nodeGroups],
  ["format", (record) => ({ ...record, format: "1" })],
  ["applied", ({ productVersion }) => ({ format: 2, productVersion })],
  ["its content", () => []],
])("a record is refused as damaged at %s", async ([where, change]) => {
  const store = storeOf("0.2.0");
  await edit(store, RECORD_KEY, change);
  await expect(readRecord(store)).rejects.toMatchObject({
    code: "state-damaged",
    message: expect.stringContaining(where),
  });
});

describe("a checkpoint", () => {
  async function readWith(change) {
    const store = storeOf("0.2.0");
    await edit(store, checkpointKey("iam"), change);
    return readCheckpoint(store, "iam");
  }

  test.for([
    ["version 5", ({ checkpoint }) => ({ version: 5, checkpoint: { stack: checkpoint.stack, journal: [] } })],
    ["version 2", (file) => ({ ...file, version: 2 })],
    ["features hooks", (file) => ({ ...file, version: 4, features: ["refreshBeforeUpdate", "hooks"] })],
  ])("with %s is refused", async ([what, change]) => {
    await expect(readWith(change)).rejects.toMatchObject({
      code: "state-unsupported",
      exitCode: 2,
      message: expect.stringContaining(what),
    });
  });

  test("of version 4 with a feature that we know is read whole", async () => {
    const read = await readWith((file) => ({ ...file, version: 4, features: ["refreshBeforeUpdate"] }));
    expect(read.checkpoint).toEqual((await readWith(() => {})).checkpoint);
  });

  test("whose resources are not resources is refused", async () => {
    const reading = readWith(({ checkpoint }) => void checkpoint.latest.resources.push(null));
    await expect(reading).rejects.toMatchObject({ code: "state-damaged" });
  });
});
