import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { describe, expect, test, vi } from "vitest";
import { findBlockers, findLeftovers, removeLeftovers } from "../../src/aws/leftovers/index.ts";
import { connect } from "../../src/aws/session.ts";
import {
  admit,
  claimVolume,
  karpenterTemplate,
  makeGroup,
  runControllers,
  runGuardDuty,
  siteOf,
  tagged,
  tagList,
} from "./support/leftovers.ts";
import { succeed, useRig } from "./support/rig.ts";

const rig = await useRig();
const ec2 = new EC2(rig.clientConfig());
const elbv2 = new ElasticLoadBalancingV2(rig.clientConfig());

test("destroy takes what the controllers made with it, and keeps the data", async () => {
  await succeed(rig, ["up", "--name", "shop", "--yes"]);
  const site = await siteOf(rig, "shop");
  const { ids, classicGroup } = await runControllers(rig, "shop", site);
  await admit(rig, site.clusterGroup, classicGroup);
  const others = [await karpenterTemplate(rig, "shop"), ...(await runGuardDuty(rig, site))];
  const volume = await claimVolume(rig, "shop");
  const iam = new IAM(rig.clientConfig());
  const roles = (await iam.listRoles()).Roles.filter((role) => role.RoleName.startsWith("eks-install-shop"));
  await iam.attachRolePolicy({ RoleName: roles[0].RoleName, PolicyArn: "arn:aws:iam::aws:policy/SecurityAudit" });

  const { stdout, stderr } = await succeed(rig, ["destroy", "--name", "shop", "--yes"]);

  for (const id of [...ids, ...others]) expect(stderr).toContain(id);
  expect(stdout).toMatch(new RegExp(`${volume}.*100 GiB.*\\$8\\.00`));
  const left = (await rig.inventory()).filter((line) => !/s3|bucket|service-role|deployer/i.test(line));
  expect(left).toEqual([expect.stringMatching(/volume/)]);
});

describe("in a VPC that was brought", async () => {
  for (const [name, value] of Object.entries(rig.env)) if (/^(AWS_|XDG_|HOME)/.test(name)) vi.stubEnv(name, value);
  const aws = await connect({ region: rig.region });
  const events = [];
  const run = { host: { notify: (event) => events.push(event) }, signal: new AbortController().signal, stage: "s" };
  const found = async (scope) => (await findLeftovers(aws, scope)).leftovers.map(({ id }) => id).sort();
  const remove = (scope, deleteVolumes = false) =>
    removeLeftovers(aws, { ...scope, deleteVolumes, logGroupIsOurs: true }, run);

  async function makeSite() {
    const vpcId = (await ec2.createVpc({ CidrBlock: "10.1.0.0/16" })).Vpc.VpcId;
    const subnetIds = [];
    for (const [index, zone] of ["a", "b"].entries()) {
      const subnet = { VpcId: vpcId, CidrBlock: `10.1.${index}.0/24`, AvailabilityZone: rig.region + zone };
      subnetIds.push((await ec2.createSubnet(subnet)).Subnet.SubnetId);
    }
    return { vpcId, subnetIds };
  }

  test("only what is this cluster's alone goes", async () => {
    const [site, elsewhere] = [await makeSite(), await makeSite()];
    const key = "kubernetes.io/cluster/prod";
    await runControllers(rig, "prod-2", site);
    await runControllers(rig, "prod", elsewhere, "far");
    await runGuardDuty(rig, site);
    await karpenterTemplate(rig, "prod-2");
    await claimVolume(rig, "prod-2");
    await makeGroup(rig, site.vpcId, "k8s-elb-shared", { [key]: "shared" });
    await makeGroup(rig, site.vpcId, "k8s-elb-both", { [key]: "owned", "kubernetes.io/cluster/prod-2": "owned" });
    await makeGroup(rig, site.vpcId, "eks-cluster-sg-prod-1");
    const nodes = await makeGroup(rig, site.vpcId, "our-nodes", { [key]: "owned" });
    const listed = await makeGroup(rig, site.vpcId, "k8s-control-plane", { [key]: "owned" });
    await ec2.createVolume({ AvailabilityZone: `${rig.region}a`, Size: 5, ...tagged("volume", { [key]: "owned" }) });
    // More than one DescribeTags call can take.
    for (let n = 0; n < 21; n++) {
      const Tags = tagList({ team: "other" });
      await elbv2.createTargetGroup({ Name: `k8s-prod-${n}`, VpcId: site.vpcId, Protocol: "TCP", Port: 80, Tags });
    }
    const before = await rig.inventory();

    const { ids, classicGroup } = await runControllers(rig, "prod", site);
    await admit(rig, nodes, classicGroup);
    const template = await karpenterTemplate(rig, "prod");
    const volume = await claimVolume(rig, "prod");
    const spec = { controlPlaneSecurityGroupIds: [listed], nodeGroups: [], iam: { roles: [] } };
    const scope = { name: "prod", vpcId: site.vpcId, vpcIsOurs: false, spec };
    expect(await found(scope)).toEqual([...ids, template].sort());

    expect((await remove(scope)).keptVolumes).toMatchObject([
      { id: volume, sizeGiB: 100, claim: "db/data-0", monthlyCost: 8 },
    ]);
    expect((await remove(scope, true)).keptVolumes).toEqual([]);
    expect(await rig.inventory()).toEqual(before);
  });

  test("a user's protection or rule is named and left as it is, and a second try finishes", async () => {
    const site = await makeSite();
    const scope = { name: "held", vpcId: site.vpcId, vpcIsOurs: false };
    const { ingressArn, classicGroup } = await runControllers(rig, "held", site);
    const protect = (Value) =>
      elbv2.modifyLoadBalancerAttributes({
        LoadBalancerArn: ingressArn,
        Attributes: [{ Key: "deletion_protection.enabled", Value }],
      });
    await protect("true");
    const database = await makeGroup(rig, site.vpcId, "database");
    await admit(rig, database, classicGroup);

    expect((await findLeftovers(aws, scope)).notes).toEqual([
      expect.stringMatching(/k8s-web-held .* deletion protection/),
      expect.stringMatching(`${classicGroup} .* ${database}`),
    ]);
    await expect(remove(scope)).rejects.toMatchObject({ code: "leftovers-remain" });
    expect(await found(scope)).toEqual(expect.arrayContaining(["k8s-web-held", classicGroup]));
    expect(await found(scope)).not.toContain("k8s-auto-held");
    expect(await findBlockers(aws, site.vpcId)).toContain(`security group ${database} (database)`);

    await protect("false");
    await ec2.deleteSecurityGroup({ GroupId: database });
    await remove(scope);
    expect(await found(scope)).toEqual([]);
  });

  test("what is still in use is waited for, and what may not be listed is noted", async () => {
    const site = await makeSite();
    const scope = { name: "slow", vpcId: site.vpcId, vpcIsOurs: false };
    await makeGroup(rig, site.vpcId, "k8s-elb-slow", { "kubernetes.io/cluster/slow": "owned" });
    const inUse = { status: 400, code: "DependencyViolation", message: "has a dependent object" };
    const fault = rig.faults.fail("ec2:DeleteSecurityGroup", inUse, { times: 2 });
    rig.faults.deny("elasticloadbalancing:DescribeLoadBalancers");
    await remove(scope);
    expect(fault.hits).toHaveLength(2);
    expect(await found(scope)).toEqual([]);
    expect(events).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining("may not list load balancers") }),
    );
  });
});
