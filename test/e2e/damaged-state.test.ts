import { S3 } from "@aws-sdk/client-s3";
import { afterEach, beforeAll, expect, test } from "vitest";
import { stateBucket } from "../../src/model/names.ts";
import { accountOf, contents, refused } from "./support/account.ts";
import { cli, succeed, useRig, writeConfig } from "./support/rig.ts";

const rig = await useRig();
const account = accountOf(rig, "prod");
const s3 = new S3({ ...rig.clientConfig(), forcePathStyle: true });
const Bucket = stateBucket(rig.account, rig.region);
const Prefix = `${rig.region}/prod/`;

const first = { name: "prod", network: { zones: 2, nat: "single" }, nodeGroups: [{ name: "web", desired: 1 }] };
const policyArns = ["arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"];
const second = { ...first, podIdentities: [{ namespace: "apps", serviceAccount: "api", policyArns }] };
const COMMANDS = [["preview"], ["up", "--yes"], ["destroy", "--yes"]];
const stackFile = (stack) => `.pulumi/stacks/eks-install/${stack}.json`;

const keys = async () =>
  ((await s3.listObjectsV2({ Bucket, Prefix })).Contents ?? []).map(({ Key }) => Key.slice(Prefix.length));
const readAll = async () =>
  new Map(await Promise.all((await keys()).map(async (key) => [key, await account.readState(key)])));
const remove = (...names) => Promise.all(names.map((key) => s3.deleteObject({ Bucket, Key: Prefix + key })));

/** Runs the commands that a message offers, as someone who pastes them would. */
async function followRemedy(message) {
  const commands = message.match(/aws s3 cp s3:\S+ s3:\S+?\.json/g) ?? [];
  expect(commands, message).not.toEqual([]);
  for (const command of commands) expect((await rig.run(["sh", "-c", command])).code).toBe(0);
}

let older: Map<string, string>;
let latest: Map<string, string>;

beforeAll(async () => {
  writeConfig(rig, first);
  await succeed(rig, ["up", "--yes"]);
  older = await readAll();
  writeConfig(rig, second);
  await succeed(rig, ["up", "--yes"]);
  latest = await readAll();
});

afterEach(async () => {
  writeConfig(rig, second);
  await remove("lock.json");
  for (const [key, text] of latest) await account.writeState(key, text);
});

test("a cut lock still holds, and unlock removes it, beside a cut record too", async () => {
  await account.writeState("lock.json", '{"id":"1f0c","command":"u');
  for (const args of COMMANDS.slice(1)) expect(await refused(rig, "locked", args)).toMatch(/damaged.*unlock/);
  await account.writeState("record.json", "{");
  await succeed(rig, ["unlock", "--yes"]);
  expect(await keys()).not.toContain("lock.json");

  await followRemedy(await refused(rig, "state-damaged", ["preview"]));
  expect(await account.readState("record.json")).toBe(latest.get("record.json"));
});

test("an older record is named, and the plan is the real difference", async () => {
  await account.writeState("record.json", older.get("record.json"));
  writeConfig(rig, first);
  const { code, stdout, stderr } = await cli(rig, ["preview", "--exit-code"]);
  expect([code, stdout]).toEqual([3, expect.stringContaining("apps/api")]);
  expect(stderr.replace(/\s+/g, " ")).toMatch(/record.json is older than the stack files/);
  await followRemedy(stderr.replace(/\s+/g, " "));
  expect(await account.readState("record.json")).toBe(latest.get("record.json"));
});

test("older stack files are refused for what they lack, with an older record too", async () => {
  for (const key of [stackFile("iam"), stackFile("cluster")]) await account.writeState(key, older.get(key));
  expect(await refused(rig, "state-damaged", ["preview"])).toMatch(/iam.json is older.*role .*cluster.json is older/);
  await account.writeState("record.json", older.get("record.json"));
  await followRemedy(await refused(rig, "state-damaged", ["destroy", "--yes"]));
  await succeed(rig, ["preview", "--exit-code"]);
});

test("stack files without a record are not taken for no cluster", async () => {
  const Key = `${rig.region}/half-made/${stackFile("network")}`;
  await s3.putObject({ Bucket, Key, Body: latest.get(stackFile("network")) });
  writeConfig(rig, { name: "half-made" });
  for (const args of COMMANDS.toReversed()) expect(await refused(rig, "state-missing", args)).toContain("record.json");
});

test("missing stack files are refused, with or without Pulumi's history, and the remedy lets destroy finish", async () => {
  const history = (await keys()).filter((key) => key.startsWith(".pulumi/history/"));
  await remove(stackFile("iam"), stackFile("network"), ...history);
  const { vpcId } = (await account.cluster()).resourcesVpcConfig;
  const withoutHistory = await refused(rig, "state-damaged", ["destroy", "--yes"]);
  expect(withoutHistory).toMatch(new RegExp(`iam.json is missing.*role .*network.json is missing.*${vpcId}`));

  for (const key of history) await account.writeState(key, latest.get(key));
  await followRemedy(await refused(rig, "state-damaged", ["up", "--yes"]));

  // A destroy that is killed while it empties the state leaves the record without some stack files, which is no damage.
  const run = rig.spawn(["eks-install", "destroy", "--yes"]);
  const match = (call) => call.action === "DeleteObject" && JSON.stringify(call).includes(`${stackFile("iam")}"`);
  const kill = rig.faults.killAt(1, run.killTree, { match, afterEffect: true });
  expect((await run.result).code, run.output.stderr).toBe(137);
  kill.release();
  await succeed(rig, ["unlock", "--yes"]);
  await succeed(rig, ["destroy", "--yes"]);
  expect([await contents(rig), await keys()]).toEqual([[], []]);
});
