import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { KMS } from "@aws-sdk/client-kms";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { findLeftovers, removeLeftovers, removeLogGroup } from "../../src/aws/leftovers/index.ts";
import { findOccupants, neighboursAmong } from "../../src/aws/leftovers/occupants.ts";
import { type Aws, connect } from "../../src/aws/session.ts";
import { findCreated, TYPE } from "../../src/resources/index.ts";
import { tagList } from "../rig/eks/account.ts";
import { makeFoundation, trustOf } from "./rig/eks-foundation.ts";
import { succeed, useRig } from "./support/rig.ts";

const rig = await useRig();
const [ec2, eks, elbv2, iam] = [EC2, EKS, ElasticLoadBalancingV2, IAM].map((Client) => new Client(rig.clientConfig()));
const outsideState = async () => (await rig.inventory()).filter((line) => !/^s3\b|service-role/.test(line));

test("destroy takes what the controllers made with it, and keeps the data", async () => {
  await succeed(rig, ["up", "--name", "shop", "--yes"]);
  const made = await rig.eks.leftovers("shop").all();
  await rig.eks.leftovers("shop").loadBalancer({ type: "network", autoMode: true });
  const { RoleName } = (await iam.listRoles()).Roles.find((role) => role.RoleName.startsWith("eks-install-shop"));
  await iam.attachRolePolicy({ RoleName, PolicyArn: "arn:aws:iam::aws:policy/SecurityAudit" });

  const { stdout, stderr } = await succeed(rig, ["destroy", "--name", "shop", "--yes"]);

  const { classicLoadBalancer, karpenterInstance, networkInterface, guardDutyEndpoint } = made;
  for (const id of [classicLoadBalancer, karpenterInstance, networkInterface, guardDutyEndpoint].flatMap(
    Object.values,
  )) {
    expect(stderr).toContain(id);
  }
  expect(stdout).toMatch(new RegExp(`${made.volume.volumeId}.*10 GiB.*\\$0\\.80`));
  expect(await outsideState()).toEqual([expect.stringMatching(/volume/)]);
});

describe("in a VPC that another cluster lives in", () => {
  const events = [];
  const run = { host: { notify: (event) => events.push(event) }, signal: new AbortController().signal, stage: "s" };
  let aws: Aws;
  let vpcId: string;

  beforeAll(async () => {
    for (const [name, value] of Object.entries(rig.env)) if (/^(AWS_|XDG_|HOME)/.test(name)) vi.stubEnv(name, value);
    aws = await connect({ region: rig.region });
    const { clusterRole, subnets } = await makeFoundation(rig);
    const { cluster } = await eks.createCluster({
      name: "prod-2",
      roleArn: clusterRole,
      resourcesVpcConfig: { subnetIds: subnets },
    });
    vpcId = cluster.resourcesVpcConfig.vpcId;
    await vi.waitUntil(async () => (await eks.describeCluster({ name: "prod-2" })).cluster.status === "ACTIVE", 60_000);
  });

  const controllersOf = (name) => rig.eks.leftovers("prod-2", { as: name });
  const scopeOf = (name, more) => ({ name, vpcId, vpcIsOurs: false, createdAt: new Date(0), ...more });
  const found = async (scope) => (await findLeftovers(aws, scope)).leftovers.map(({ id }) => id);
  const remove = (scope) =>
    removeLeftovers(aws, { deleteVolumes: false, ...scope }, run).finally(() => removeLogGroup(aws, scope.name));
  const admit = (GroupId, from) =>
    ec2.authorizeSecurityGroupIngress({
      GroupId,
      IpPermissions: [{ IpProtocol: "tcp", FromPort: 80, ToPort: 80, UserIdGroupPairs: [{ GroupId: from }] }],
    });
  async function makeGroup(GroupName, tags = { team: "other" }, VpcId = vpcId) {
    const TagSpecifications = [{ ResourceType: "security-group", Tags: tagList(tags) }];
    return (await ec2.createSecurityGroup({ VpcId, GroupName, Description: GroupName, TagSpecifications })).GroupId;
  }

  async function makeInterface(Description, Groups) {
    const [{ SubnetId }] = (await ec2.describeSubnets({ Filters: [{ Name: "vpc-id", Values: [vpcId] }] })).Subnets;
    return (await ec2.createNetworkInterface({ SubnetId, Description, Groups })).NetworkInterface;
  }

  test("only what is this cluster's alone goes, and its volumes only when asked", async () => {
    const key = "kubernetes.io/cluster/prod";
    await rig.eks.leftovers("prod-2").all();
    const elsewhere = (await ec2.createVpc({ CidrBlock: "10.9.0.0/16" })).Vpc.VpcId;
    await makeGroup("k8s-elb-far", { [key]: "owned" }, elsewhere);
    await makeGroup("k8s-elb-shared", { [key]: "shared" });
    await makeGroup("k8s-elb-both", { [key]: "owned", "kubernetes.io/cluster/prod-2": "owned" });
    await makeGroup("eks-cluster-sg-prod-1");
    const nodes = await makeGroup("our-nodes", { [key]: "owned" });
    const listed = await makeGroup("k8s-control-plane", { [key]: "owned" });
    const TagSpecifications = [{ ResourceType: "volume", Tags: tagList({ [key]: "owned" }) }];
    await ec2.createVolume({ AvailabilityZone: `${rig.region}a`, Size: 5, TagSpecifications });
    // More than one DescribeTags call can take.
    for (let n = 0; n < 21; n++) {
      await elbv2.createTargetGroup({ Name: `k8s-prod-${n}`, VpcId: vpcId, Protocol: "TCP", Port: 80 });
    }
    await iam.createRole({ RoleName: "karpenter-nodes", AssumeRolePolicyDocument: trustOf("ec2.amazonaws.com") });
    const makeProfile = async (InstanceProfileName, tags) => {
      await iam.createInstanceProfile({ InstanceProfileName, Tags: tagList(tags) });
      await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName: "karpenter-nodes" });
    };
    await makeProfile("by-hand", { team: "other" });
    const before = await outsideState();

    const ours = controllersOf("prod");
    const [classic, balancer] = [await ours.classicLoadBalancer(), await ours.loadBalancer()];
    await admit(nodes, classic.securityGroupId);
    await admit(classic.securityGroupId, balancer.securityGroupId);
    await admit(balancer.securityGroupId, classic.securityGroupId);
    await ours.karpenterInstance();
    await ours.networkInterface();
    await makeProfile("prod_1234", { [key]: "owned" });
    const { volumeId } = await ours.volume({ size: 100 });
    const spec = {
      controlPlaneSecurityGroupIds: [listed],
      nodeGroups: [],
      karpenter: { role: "k" },
      iam: { roles: [{ key: "k", name: "karpenter-nodes" }] },
    };
    const scope = scopeOf("prod", { spec });
    expect(await found(scope)).toHaveLength(9);

    const kept = { id: volumeId, sizeGiB: 100, claim: "default/data", monthlyCost: 8 };
    expect((await remove(scope)).keptVolumes).toMatchObject([kept]);
    expect((await remove({ ...scope, deleteVolumes: true })).keptVolumes).toEqual([]);
    expect(await outsideState()).toEqual(before);
  });

  test("a user's protection or rule is named and left as it is, and a second try finishes", async () => {
    const scope = scopeOf("held");
    const { arn } = await controllersOf("held").loadBalancer({ deletionProtection: true });
    const classic = await controllersOf("held").classicLoadBalancer();
    const database = await makeGroup("database");
    await admit(database, classic.securityGroupId);

    expect((await findLeftovers(aws, scope)).notes).toEqual([
      expect.stringContaining("deletion protection"),
      expect.stringMatching(`${classic.securityGroupId} .* ${database}`),
    ]);
    await expect(remove(scope)).rejects.toMatchObject({ code: "leftovers-remain" });
    expect(await found(scope)).toContain(classic.securityGroupId);
    expect(await found(scope)).not.toContain(classic.name);
    expect(neighboursAmong(await findOccupants(aws, scope))).toContainEqual({
      owner: "neighbour",
      title: `security group ${database} (database)`,
    });

    const Attributes = [{ Key: "deletion_protection.enabled", Value: "false" }];
    await elbv2.modifyLoadBalancerAttributes({ LoadBalancerArn: arn, Attributes });
    await ec2.deleteSecurityGroup({ GroupId: database });
    await remove(scope);
    expect(await found(scope)).toEqual([]);
  });

  test("a security group that a neighbour uses is named at once", async () => {
    const GroupId = await makeGroup("k8s-elb-lent", { "kubernetes.io/cluster/lent": "owned" });
    const { NetworkInterfaceId } = await makeInterface("EFS mount target", [GroupId]);
    const neighbours = neighboursAmong(await findOccupants(aws, scopeOf("lent")));
    await expect(remove(scopeOf("lent", { neighbours }))).rejects.toMatchObject({
      problems: [{ message: expect.stringContaining(`${NetworkInterfaceId} (EFS mount target) uses it`) }],
    });
  });

  test("what the cluster holds in the VPC is told from what its neighbours hold", async () => {
    const [own, near] = [await makeGroup("eks-cluster-sg-web-7"), await makeGroup("eks-cluster-sg-web-2-7")];
    const cases = [
      ["Amazon EKS web", [own], "cluster"],
      ["ELB app/k8s-deleted/1f", undefined, "cluster"],
      ["a pod on Fargate", [own], "unknown"],
      ["a pod of web-2 on Fargate", [near], "neighbour"],
    ];
    for (const [description, groups] of cases) await makeInterface(description, groups);
    const { name } = await controllersOf("web-2").classicLoadBalancer();
    rig.faults.deny("ec2:DescribeVpnGateways");

    const notes = new Set<string>();
    const spec = { nodeGroups: [{ type: "fargate" }] };
    const occupants = await findOccupants(aws, scopeOf("web", { spec }), notes);
    const ownerOf = (text) => occupants.find(({ title }) => title.includes(text))?.owner;
    for (const [description, , owner] of cases) expect(ownerOf(`(${description})`), description).toBe(owner);
    expect([ownerOf(`load balancer ${name}`), ownerOf("cluster prod-2")]).toEqual(["neighbour", "neighbour"]);
    expect([...notes]).toEqual([expect.stringContaining("may not list VPN gateways")]);
  });

  test("after a kill the newest key with our tags is taken over, and not an earlier cluster's", async () => {
    const tags = { Name: "eks-install-web-secrets", "eks-install:cluster": "web" };
    const Tags = Object.entries(tags).map(([TagKey, TagValue]) => ({ TagKey, TagValue }));
    const makeKey = () => new KMS(rig.clientConfig()).createKey({ Description: "web", Tags });
    await makeKey();
    await new Promise((resolve) => setTimeout(resolve, 1100));
    const { KeyId } = (await makeKey()).KeyMetadata;
    expect(await findCreated(aws, { type: TYPE.key, inputs: { description: "web", tags } })).toEqual({ id: KeyId });
  });

  test("what is still in use is waited for, and what may not be listed is noted", async () => {
    await makeGroup("k8s-elb-slow", { "kubernetes.io/cluster/slow": "owned" });
    const inUse = { status: 400, code: "DependencyViolation", message: "has a dependent object" };
    const fault = rig.faults.fail("ec2:DeleteSecurityGroup", inUse, { times: 2 });
    rig.faults.deny("elasticloadbalancing:DescribeLoadBalancers");
    await remove(scopeOf("slow"));
    expect(fault.hits).toHaveLength(2);
    expect(await found(scopeOf("slow"))).toEqual([]);
    expect(events.at(-1).message).toContain("may not list load balancers");
  });
});
