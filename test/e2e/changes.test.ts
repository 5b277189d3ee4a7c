import { expect, test } from "vitest";
import { accountOf, failed, positionOf } from "./support/account.ts";
import { cli, LONG, succeed, useRig, writeConfig, writesOutsideState } from "./support/rig.ts";

// The tests of this file change one cluster, in order.
const rig = await useRig();
const account = accountOf(rig, "live");
const clusterName = "live";
const web = { name: "web", min: 1, max: 20, desired: 3 };
const config = {
  name: "live",
  network: { nat: "per-zone", zones: 2 },
  nodeGroups: [web, { name: "jobs", type: "fargate", namespaces: ["batch"] }],
};
const UP = ["up", "--yes"];
const edit = (changes) => writeConfig(rig, Object.assign(config, changes));
const withWeb = (changes) => edit({ nodeGroups: [Object.assign(web, changes), ...config.nodeGroups.slice(1)] });
const pods = async () =>
  (await rig.eks.kube("live").list("/api/v1/namespaces/default/pods")).map(({ spec }) => spec.nodeName);
const budget = (maxUnavailable) => rig.eks.deploy("live", { name: "shop", budget: { maxUnavailable } });
edit();
await succeed(rig, UP);

test("an autoscaler's size is kept, and what was changed in the console is shown and repaired", async () => {
  const { nodegroupName } = await account.group("web");
  await account.eks.updateNodegroupConfig({
    clusterName,
    nodegroupName,
    scalingConfig: { desiredSize: 5, maxSize: 30 },
  });
  await account.eks.deleteAddon({ clusterName, addonName: "metrics-server" });

  const planned = await cli(rig, ["preview", "--exit-code", "--json"]);
  expect([planned.code, planned.writes]).toEqual([3, []]);
  expect(JSON.parse(planned.stdout).drift).toEqual(
    expect.arrayContaining([
      { subject: "add-on metrics-server", deleted: true, properties: [] },
      { subject: "node group web", deleted: false, properties: ["scalingConfig"] },
    ]),
  );

  const { writes } = await succeed(rig, UP);
  // The whole state is stored around each change, and not for each resource that stays as it is.
  const stores = writes.filter(({ action, path }) => action === "PutObject" && /cluster\.json($|\?)/.test(path));
  expect(stores.length).toSatisfy((count) => count > 4 && count < 12);
  expect((await account.group("web")).scalingConfig).toEqual({ minSize: 1, desiredSize: 5, maxSize: 20 });
  expect((await account.addon("metrics-server")).status).toBe("ACTIVE");
});

test("a node roll that a disruption budget blocks is named, and the next run tries again", async () => {
  await budget(0);
  await rig.publishImages();
  withWeb({ min: 6, desired: undefined, kubeletExtraArgs: "--max-pods=40" });
  expect((await failed(rig, "roll-blocked", UP)).stderr).toContain("PodDisruptionBudget");
  await budget(1);
  await succeed(rig, UP);
  const { launchTemplate, scalingConfig } = await account.group("web");
  expect((await account.template(launchTemplate)).UserData).toContain("--max-pods=40");
  expect(scalingConfig).toMatchObject({ minSize: 6, desiredSize: 6 });

  // EKS took the newer image for the roll, and no later plan may ask for the old one back.
  withWeb({ labels: { tier: "web" } });
  const { changes } = JSON.parse((await succeed(rig, ["preview", "--json"])).stdout);
  expect(changes).toMatchObject([
    { subject: "node group web", details: ["labels.tier: none → web"], movesPods: false },
  ]);
});

test("a new instance type starts at the live size, and the old group goes only when its budgets let it drain", async () => {
  const old = await account.group("web");
  const oldPods = await pods();
  await budget(0);
  withWeb({ instanceTypes: ["m6i.large"], min: 1 });
  const run = rig.spawn(["eks-install", ...UP]);
  await expect.poll(() => run.output.stderr, { timeout: 600_000 }).toMatch(/Waiting to evict|Error/);
  expect(run.output.stderr).toMatch(/Changes that move pods\s+± replace node group web/);
  expect((await account.groups()).map(({ scalingConfig }) => scalingConfig.desiredSize)).toEqual([6, 6]);
  expect(await pods()).toEqual(oldPods);

  await budget(1);
  expect((await run.result).code, run.output.stderr).toBe(0);
  expect(await account.groups()).toMatchObject([{ instanceTypes: ["m6i.large"] }]);
  expect((await account.group("web")).nodegroupName).not.toBe(old.nodegroupName);
  expect((await pods()).filter((node) => !node || oldPods.includes(node))).toEqual([]);
});

test.runIf(LONG)("a drain that is interrupted reopens its nodes, and going back removes the new group", async () => {
  await budget(0);
  withWeb({ instanceTypes: ["m5.large"] });
  const run = rig.spawn(["eks-install", ...UP]);
  await expect.poll(() => run.output.stderr, { timeout: 600_000 }).toMatch(/Waiting to evict|Error/);
  run.child.kill("SIGINT");
  expect((await run.result).code, run.output.stderr).toBe(130);
  expect((await account.nodes()).some(({ spec }) => spec.unschedulable)).toBe(false);

  withWeb({ instanceTypes: ["m6i.large"] });
  await succeed(rig, UP);
  expect((await account.nodes()).filter(({ spec }) => spec.unschedulable)).toEqual([]);
  expect(await account.groups()).toMatchObject([{ instanceTypes: ["m6i.large"] }]);
  await budget(1);
});

test("what a removed group needs outlives it, after a failed try too", async () => {
  edit({ network: { nat: "single", zones: 2 }, nodeGroups: [web] });
  const denial = rig.faults.deny("eks:DeleteFargateProfile");
  const first = await failed(rig, "aws-denied", [...UP, "--allow-removals"]);
  expect(first.stderr.match(/not authorized/g)).toHaveLength(1);
  expect(writesOutsideState(first.calls).filter((call) => /^(iam|ec2):(Delete|Detach|Release)/.test(call))).toEqual([]);
  denial.release();

  const { calls } = await succeed(rig, [...UP, "--allow-removals"]);
  const order = ["DeleteFargateProfile", "DeleteNatGateway", "DeleteRole"].map((action) => positionOf(calls, action));
  expect(order).toEqual(order.toSorted((a, b) => a - b));
});

test("a group that was deleted in the console is made again", async () => {
  await rig.eks.kube("live").remove("/apis/policy/v1/namespaces/default/poddisruptionbudgets/shop");
  await account.eks.deleteNodegroup({ clusterName, nodegroupName: (await account.group("web")).nodegroupName });
  await succeed(rig, UP);
  expect((await account.group("web")).status).toBe("ACTIVE");
});
