import { expect, test } from "vitest";
import { accountOf, failed, refused } from "./support/account.ts";
import { cli, succeed, useRig, writeConfig, writesOutsideState } from "./support/rig.ts";

const rig = await useRig();
const account = accountOf(rig, "prod");
const config = {
  name: "prod",
  version: "1.35",
  nodeGroups: [{ name: "web" }, { name: "own", type: "self-managed", desired: 1 }],
  addons: ["cert-manager"],
};
const UP = ["up", "--yes"];
const edit = (changes) => writeConfig(rig, { ...config, ...changes });
edit();
await succeed(rig, UP);

test.for([
  ["network.cidr", { network: { cidr: "10.9.0.0/16" } }],
  ["network.serviceCidr", { network: { serviceCidr: "192.168.0.0/20" } }],
  ["network.ipFamily", { network: { ipFamily: "ipv6" } }],
  ["iam.path", { iam: { path: "/other/" } }],
])("editing %s, which is fixed at creation, is refused by name", async ([setting, changes]) => {
  edit(changes);
  expect(await refused(rig, "fixed-setting", UP)).toContain(setting);
});

test.for(["1.37", "1.34"])("up does not take 1.35 to %s, and points to upgrade", async (version) => {
  edit({ version });
  expect(await refused(rig, "version-step", UP)).toContain("upgrade");
});

test("up does not move to the next version against EKS's insights", async () => {
  edit({ version: "1.36" });
  rig.eks.setInsights("prod", [{ name: "Deprecated APIs", insightStatus: { status: "ERROR", reason: "in use" } }]);
  await refused(rig, "upgrade-blocked", UP);
});

test("a change that leaves no administrator is refused", async () => {
  edit({ creatorAdmin: false });
  await refused(rig, "no-administrator", UP);
});

test("credentials for another account are refused before anything is read", async () => {
  const { env } = await rig.identity({ name: "deployer", account: "999999999999" });
  edit({ account: rig.account });
  const before = rig.calls().length;
  await refused(rig, "wrong-account", UP, { env });
  expect(
    rig
      .calls()
      .slice(before)
      .map(({ action }) => action),
  ).toEqual(["GetCallerIdentity"]);
});

test("a cluster whose state is elsewhere is refused, with where it is", async () => {
  edit();
  for (const command of ["up", "destroy"]) {
    const error = await refused(rig, "state-elsewhere", [command, "--yes", "--state", `file://${rig.home}/state`]);
    expect(error).toContain(`s3://eks-install-${rig.account}-${rig.region}`);
  }
});

test("an out-of-date file removes nothing in an unattended run", async () => {
  edit({ nodeGroups: [{ name: "web", max: 1 }], addons: [] });
  const error = await refused(rig, "removals", UP);
  expect(error).toContain("1 of the nodes in node group web");
  expect(error).toMatch(/node group own.*add-on cert-manager|add-on cert-manager.*node group own/);
});

test("nodes are not removed while the Kubernetes API is out of reach", async () => {
  edit({ nodeGroups: [{ name: "web" }] });
  rig.eks.setReachable("prod", false);
  const error = await refused(rig, "cannot-drain", [...UP, "--allow-removals"]).finally(() =>
    rig.eks.setReachable("prod", undefined),
  );
  expect(error).toContain("--no-drain");
});

test("a second person, after AWS has released newer things, changes nothing", async () => {
  edit({ version: undefined });
  rig.eks.releaseAddons();
  rig.eks.setDefaultVersion("1.37");
  await rig.publishImages();
  const entries = await account.entries();
  const { env } = await rig.identity({ name: "pipeline" });
  const result = await succeed(rig, UP, { env });
  expect(writesOutsideState(result.calls)).toEqual([]);
  expect(await account.entries()).toEqual(entries);
});

test("when the plan cannot be made, nothing is applied", async () => {
  edit({ logs: { retentionDays: 180 } });
  // The eks plugin reads a self-managed group's image on every run of the program.
  rig.faults.deny("ec2:DescribeImages");
  expect((await failed(rig, "aws-denied", UP)).writes).toEqual([]);
});

test("a program that fails halfway deletes nothing, and a second run is locked out meanwhile", async () => {
  edit({ logs: { retentionDays: 180 } });
  const locked = rig.faults.hold(
    (call) => call.action === "PutObject" && JSON.stringify(call).includes("record.json"),
    { times: 1 },
  );
  const first = cli(rig, UP);
  await locked.reached;

  expect(await refused(rig, "locked", ["destroy", "--yes"])).toMatch(/`up` by .*deployer.* started \d+ s ago/);
  await refused(rig, "still-running", ["unlock", "--yes"]);

  rig.faults.deny("ec2:DescribeImages");
  locked.release();
  const { code, calls } = await first;
  expect(code).toBe(1);
  expect(writesOutsideState(calls).filter((call) => /Delete|Detach|Disassociate/.test(call))).toEqual([]);
  expect(await account.nodes()).toHaveLength(3);

  const protectedIn = async (stack) =>
    JSON.parse(await account.readState(`.pulumi/stacks/eks-install/${stack}.json`))
      .checkpoint.latest.resources.filter(({ protect }) => protect)
      .map(({ type }) => type);
  expect([await protectedIn("network"), await protectedIn("cluster")]).toEqual([
    ["aws:ec2/vpc:Vpc"],
    ["aws:eks/cluster:Cluster"],
  ]);
});

test("a record from a later release is refused, and so is a damaged one", async () => {
  const record = await account.readState("record.json");
  await account.writeState(
    "record.json",
    JSON.stringify({ ...JSON.parse(record), format: 3, productVersion: "9.0.0" }),
  );
  expect(await refused(rig, "state-too-new", UP)).toContain("9.0.0");
  await account.writeState("record.json", record.slice(0, 100));
  await refused(rig, "state-damaged", ["destroy", "--yes"]);
  await account.writeState("record.json", record);
});

test("release takes our tags off and deletes nothing; the cluster is then not ours", async () => {
  edit();
  expect(JSON.parse((await succeed(rig, ["list", "--json"])).stdout).clusters).toMatchObject([
    { name: "prod", version: "1.35" },
  ]);
  const { stdout, calls } = await succeed(rig, ["release", "--yes"]);
  const { resourcesVpcConfig, tags } = await account.cluster();
  expect(stdout).toContain(resourcesVpcConfig.vpcId);
  expect(writesOutsideState(calls).filter((call) => !/Untag|DeleteTags/.test(call))).toEqual([]);
  expect(Object.keys(tags).filter((key) => key.startsWith("eks-install:"))).toEqual([]);
  expect(
    (await account.ec2.describeTags({ Filters: [{ Name: "key", Values: ["eks-install:cluster"] }] })).Tags,
  ).toEqual([]);
  expect(await account.nodes()).toHaveLength(3);
  expect(JSON.parse((await succeed(rig, ["list", "--json"])).stdout).clusters).toEqual([]);
  await refused(rig, "cluster-not-ours", UP);
  await refused(rig, "cluster-not-ours", ["destroy", "--yes"]);
});
