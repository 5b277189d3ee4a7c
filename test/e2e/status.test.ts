import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS, type Nodegroup } from "@aws-sdk/client-eks";
import { beforeAll, expect, test } from "vitest";
import { cli, succeed, useRig, writeConfig } from "./support/rig.ts";

// One cluster, which each test breaks in one way and, but for the last two, mends.
const rig = await useRig();
const [ec2, eks, scaling] = [EC2, EKS, AutoScaling].map((Client) => new Client(rig.clientConfig()));
const clusterName = "shop";
let group: Nodegroup;

const status = async () => {
  const { code, stdout } = await cli(rig, ["status", "--json"]);
  return { code, ...JSON.parse(stdout) };
};
const eventually = () => expect.poll(status, { timeout: 90_000, interval: 200 });
const becomesHealthy = () => eventually().toMatchObject({ code: 0, healthy: true, problems: [] });
const names = (code, where, message, hint) =>
  eventually().toMatchObject({
    code: 1,
    healthy: false,
    problems: expect.arrayContaining([
      { code, where, message: expect.stringMatching(message), hint: expect.stringMatching(hint) },
    ]),
  });
const resize = (desiredSize) =>
  eks.updateNodegroupConfig({ clusterName, nodegroupName: group.nodegroupName, scalingConfig: { desiredSize } });

beforeAll(async () => {
  const nodeGroups = [
    { name: "web", instanceTypes: ["m6i.large"], min: 1, desired: 2, max: 6 },
    { name: "own", type: "self-managed", instanceTypes: ["m5.large"], min: 1, desired: 1, max: 3 },
  ];
  writeConfig(rig, { name: clusterName, version: "1.35", nodeGroups });
  await succeed(rig, ["up", "--yes"]);
  const [nodegroupName] = (await eks.listNodegroups({ clusterName })).nodegroups;
  group = (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup;
});

test("a healthy cluster fits one screen, and costs no write and one call to EC2", async () => {
  const { stdout, calls, writes } = await succeed(rig, ["status"]);
  expect(stdout).toMatch(/shop in us-west-2 is healthy\.\n.*Kubernetes 1\.35, standard support until \d{4}-\d\d-\d\d/);
  expect(stdout).toMatch(/web +managed +active +1\.35 +2 of 2\nown +self-managed +active +1\.35 +1 of 1/);
  expect(stdout).toMatch(/coredns +active +v1/);
  expect(stdout).toContain("eks-install upgrade --name shop --region us-west-2 --to 1.37");
  expect(stdout.split("\n").length).toBeLessThanOrEqual(24);
  expect(writes).toEqual([]);
  expect(calls.filter(({ service }) => service === "ec2")).toMatchObject([{ action: "DescribeSecurityGroupRules" }]);
});

test("an API that is out of reach is said to be, and is no fault", async () => {
  await rig.eks.setReachable(clusterName, false);
  const { stdout } = await succeed(rig, ["status"]);
  await rig.eks.setReachable(clusterName, true);
  expect(stdout).toMatch(/\? of 2[\s\S]*out of reach/);
});

test("a degraded add-on", async () => {
  await rig.eks.degradeAddon(clusterName, "coredns");
  await names("addon-degraded", "add-on coredns", /./, /kubectl get pods/);
  await rig.eks.degradeAddon(clusterName, "coredns", null);
  await becomesHealthy();
});

test("no access entry", async () => {
  const principalArn = group.nodeRole;
  await eks.deleteAccessEntry({ clusterName, principalArn });
  await names("no-access-entry", "node group web", principalArn, /eks-install up --name shop/);
  await eks.createAccessEntry({ clusterName, principalArn, type: "EC2_LINUX" });
  await becomesHealthy();
});

test("no capacity", async () => {
  await rig.eks.noCapacity(["m6i.*"]);
  await resize(3);
  await names("no-capacity", "node group web", /m6i\.large/, /instanceTypes/);
  await rig.eks.noCapacity([]);
  await becomesHealthy();
});

test("no route", async () => {
  const { RouteTables } = await ec2.describeRouteTables();
  for (const { RouteTableId } of RouteTables.filter(({ Routes }) => Routes.some((route) => route.NatGatewayId))) {
    await ec2.deleteRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0" });
  }
  await resize(4);
  await names("no-route", "node group web", /subnet-\w+ cannot reach AWS/, /eks-install up --name shop/);
});

test("groups deleted by hand", async () => {
  await eks.deleteNodegroup({ clusterName, nodegroupName: group.nodegroupName });
  const { AutoScalingGroups } = await scaling.describeAutoScalingGroups();
  const { AutoScalingGroupName } = AutoScalingGroups.find((it) => it.AutoScalingGroupName.startsWith("eks-install-"));
  await scaling.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true });
  await names("deleted-outside", "node group web", /deleted outside/, /eks-install up --name shop/);
  const { code, stdout } = await cli(rig, ["status"]);
  expect(code).toBe(1);
  expect(stdout).toMatch(/is unhealthy[\s\S]*own +self-managed +missing[\s\S]*node group own: It was deleted/);
});
