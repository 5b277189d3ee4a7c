import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { accountOf, failed, positionOf, refused } from "./support/account.ts";
import { LONG, succeed, withRig, writeConfig, writesOutsideState } from "./support/rig.ts";

const UPGRADE = ["upgrade", "--to", "1.37", "--yes"];

async function install(rig) {
  const nodeGroups = [
    { name: "web", desired: 1 },
    { name: "own", type: "self-managed", desired: 1 },
  ];
  const file = writeConfig(rig, { name: "old", version: "1.35", nodeGroups });
  await succeed(rig, ["up", "--yes"]);
  await rig.eks.deploy("old", { name: "shop", budget: { maxUnavailable: 1 } });
  return file;
}

async function expectUpgraded(rig, file) {
  const account = accountOf(rig, "old");
  expect((await account.cluster()).version).toBe("1.37");
  expect((await account.nodes()).map(({ status }) => status.nodeInfo.kubeletVersion.slice(0, 5))).toEqual([
    "v1.37",
    "v1.37",
  ]);
  expect((await account.addon("kube-proxy")).addonVersion).toMatch(/^v1\.37\./);
  expect(await account.scalingGroups()).toHaveLength(1);
  expect(parse(readFileSync(file, "utf8")).version).toBe("1.37");
  const { applied, wanted } = JSON.parse(await account.readState("record.json"));
  expect(applied).toMatchObject({ config: { version: "1.37" }, spec: { version: "1.37" } });
  expect(wanted).toBeUndefined();
  expect(writesOutsideState((await succeed(rig, ["up", "--yes"])).calls)).toEqual([]);
}

test.runIf(LONG).concurrent("a cluster goes from 1.35 to 1.37 with one command", () =>
  withRig(async (rig) => {
    const file = await install(rig);
    const { calls, stderr } = await succeed(rig, UPGRADE);
    expect(stderr).toMatch(/Step 1 of 2: move to 1\.36.*Step 2 of 2: move to 1\.37/s);
    const order = ["UpdateClusterVersion", "UpdateAddon", "UpdateNodegroupVersion", "DeleteAutoScalingGroup"].map(
      (action) => positionOf(calls, action),
    );
    expect(order).toEqual(order.toSorted((a, b) => a - b));
    await expectUpgraded(rig, file);

    const before = await accountOf(rig, "old").addon("coredns");
    rig.eks.releaseAddons();
    await succeed(rig, ["upgrade", "--yes"]);
    expect((await accountOf(rig, "old").addon("coredns")).addonVersion).not.toBe(before.addonVersion);
  }),
);

test.concurrent("an upgrade stops on insights, and resumes after it is killed midway", () =>
  withRig(async (rig) => {
    const file = await install(rig);
    rig.eks.setInsights("old", [
      { name: "Deprecated APIs", insightStatus: { status: "ERROR", reason: "flowcontrol is in use" } },
    ]);
    expect(await refused(rig, "upgrade-blocked", UPGRADE)).toContain("flowcontrol is in use");
    rig.eks.setInsights("old", []);
    await refused(rig, "bad-version", ["upgrade", "--to", "1.34", "--yes"]);

    const run = rig.spawn(["eks-install", ...UPGRADE]);
    rig.faults.killAt(1, run.killTree, { match: "eks:UpdateClusterVersion", afterEffect: true });
    expect((await run.result).code, run.output.stderr).toBe(137);
    await succeed(rig, ["unlock", "--yes"]);
    // The file says where to go.
    await succeed(rig, ["upgrade", "--yes"]);
    await expectUpgraded(rig, file);
  }));

test
  .runIf(LONG)
  .concurrent("pods on Fargate are restarted between versions, and those that lag at the end are named", () =>
    withRig(async (rig) => {
      writeConfig(rig, { name: "pods", version: "1.35", nodeGroups: [{ name: "all", type: "fargate" }] });
      await succeed(rig, ["up", "--yes"]);
      await rig.eks.deploy("pods", { name: "shop", replicas: 1 });
      expect((await failed(rig, "fargate-lags", [...UPGRADE, "--no-drain"])).stderr).toContain("default/shop");
      const { stdout } = await succeed(rig, UPGRADE);
      expect((await accountOf(rig, "pods").cluster()).version).toBe("1.37");
      expect(stdout).toMatch(/keep their old version.*default\/shop/s);
    }),
  );
