import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { KMS } from "@aws-sdk/client-kms";
import { expect, test } from "vitest";
import { physicalName } from "../../src/model/names.ts";
import { tagList } from "../rig/eks/account.ts";
import { trustOf } from "./rig/eks-foundation.ts";
import { accountOf, contents, failed } from "./support/account.ts";
import { auditCalls, printedPolicies } from "./support/policy.ts";
import { cli, succeed, useRig, writeConfig } from "./support/rig.ts";

// One cluster shares its VPC with others, and its name with an earlier cluster. The first two tests follow it.

const rig = await useRig();
const account = accountOf(rig, "shop");
const { ec2, eks, iam } = account;
const kms = new KMS(rig.clientConfig());
const WAY_OUT = /^ec2:(natgateway|route-table|internet-gateway|elastic-ip|vpc-endpoint) /;
const wayOut = async () => (await contents(rig)).filter((line) => WAY_OUT.test(line));
const earlier = {};
let ownVolume: string;
let moveOut: () => Promise<void>;

/** The volume that an earlier cluster of this name kept, and its key, whose deletion someone called off. */
async function leaveEarlierClustersData() {
  const tags = { "kubernetes.io/cluster/shop": "owned", "kubernetes.io/created-for/pvc/name": "orders" };
  const TagSpecifications = [{ ResourceType: "volume", Tags: tagList(tags) }];
  const place = { AvailabilityZone: `${rig.region}a`, Size: 7, VolumeType: "gp3" };
  earlier.volume = (await ec2.createVolume({ ...place, TagSpecifications })).VolumeId;
  const Tags = [
    { TagKey: "eks-install:cluster", TagValue: "shop" },
    { TagKey: "Name", TagValue: physicalName({ name: "shop", region: rig.region }, "secrets") },
  ];
  earlier.key = (await kms.createKey({ Description: "Kubernetes API data of shop", Tags })).KeyMetadata.KeyId;
  await kms.enableKeyRotation({ KeyId: earlier.key });
}

/** Returns what a confirmation must name. */
async function moveIn({ vpcId, subnetIds }) {
  const { Role } = await iam.createRole({ RoleName: "other", AssumeRolePolicyDocument: trustOf("eks.amazonaws.com") });
  await iam.attachRolePolicy({ RoleName: "other", PolicyArn: "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy" });
  await eks.createCluster({ name: "blog", roleArn: Role.Arn, resourcesVpcConfig: { subnetIds } });
  await expect.poll(async () => (await accountOf(rig, "blog").cluster()).status, { timeout: 180_000 }).toBe("ACTIVE");
  const [SubnetId] = subnetIds;
  const { ImageId } = (await ec2.describeInstances({})).Reservations[0].Instances[0];
  const [{ InstanceId }] = (await ec2.runInstances({ ImageId, SubnetId, MinCount: 1, MaxCount: 1 })).Instances;
  const { NetworkInterfaceId } = (await ec2.createNetworkInterface({ SubnetId, Description: "RDSNetworkInterface" }))
    .NetworkInterface;
  const { VpcId } = (await ec2.createVpc({ CidrBlock: "172.20.0.0/16" })).Vpc;
  const { VpcPeeringConnectionId } = (await ec2.createVpcPeeringConnection({ VpcId, PeerVpcId: vpcId }))
    .VpcPeeringConnection;
  await ec2.acceptVpcPeeringConnection({ VpcPeeringConnectionId });
  const { VpnGatewayId } = (await ec2.createVpnGateway({ Type: "ipsec.1" })).VpnGateway;
  await ec2.attachVpnGateway({ VpnGatewayId, VpcId: vpcId });
  // What another cluster of eks-install's makes has our tag too, with its own name.
  const TagSpecifications = [{ ResourceType: "security-group", Tags: tagList({ "eks-install:cluster": "blog" }) }];
  const { GroupId } = await ec2.createSecurityGroup({
    VpcId: vpcId,
    GroupName: "ssh",
    Description: "ssh",
    TagSpecifications,
  });

  moveOut = async () => {
    await eks.deleteCluster({ name: "blog" });
    await ec2.terminateInstances({ InstanceIds: [InstanceId] });
    await ec2.deleteNetworkInterface({ NetworkInterfaceId });
    await ec2.deleteVpcPeeringConnection({ VpcPeeringConnectionId });
    await ec2.deleteVpc({ VpcId });
    await ec2.detachVpnGateway({ VpnGatewayId, VpcId: vpcId });
    await ec2.deleteSecurityGroup({ GroupId });
    await iam.detachRolePolicy({ RoleName: "other", PolicyArn: "arn:aws:iam::aws:policy/AmazonEKSClusterPolicy" });
    await iam.deleteRole({ RoleName: "other" });
    await expect.poll(async () => (await eks.listClusters({})).clusters, { timeout: 180_000 }).toEqual([]);
  };
  return ["cluster blog", InstanceId, NetworkInterfaceId, VpcPeeringConnectionId, VpnGatewayId, GroupId];
}

test("destroy names who else lives in the VPC before it asks, and leaves their way out", async () => {
  await leaveEarlierClustersData();
  writeConfig(rig, { name: "shop", encryption: true, network: { zones: 2 }, nodeGroups: [{ name: "web" }] });
  const lost = rig.faults.drop("kms:CreateKey", { afterEffect: true });
  await succeed(rig, ["up", "--yes"]);
  expect(lost.hits).toHaveLength(1);
  const { volume, karpenterInstance } = await rig.eks.leftovers("shop").all();
  ownVolume = volume.volumeId;
  const neighbours = await moveIn((await account.cluster()).resourcesVpcConfig);
  const before = await wayOut();

  const { stderr } = await failed(rig, "still-in-use", ["destroy", "--yes"]);

  const [confirmation] = stderr.split("The cluster is gone");
  const [, named = ""] = /^Others in the VPC.*\n((?:.+\n)+)/m.exec(confirmation) ?? [];
  for (const neighbour of neighbours) expect.soft(named).toContain(neighbour);
  // The one more is the security group that EKS made for the other cluster.
  expect.soft(named.match(/^ {2}\S/gm), named).toHaveLength(neighbours.length + 1);
  expect.soft(named).not.toContain(karpenterInstance.instanceId);
  expect.soft(await wayOut()).toEqual(before);
  expect((await eks.listClusters({})).clusters).toEqual(["blog"]);
});

test("once they have gone destroy finishes, with its own volumes and keys and not an earlier cluster's", async () => {
  await moveOut();
  const audit = auditCalls(rig, await printedPolicies(rig));
  const { stdout } = await succeed(rig, ["destroy", "--yes", "--delete-volumes", "--json"]);
  audit.stop();

  expect.soft(audit.refused).toEqual([]);
  const volumes = (await ec2.describeVolumes({})).Volumes.map(({ VolumeId }) => VolumeId);
  expect.soft(volumes).not.toContain(ownVolume);
  expect.soft(volumes).toContain(earlier.volume);
  expect.soft(JSON.parse(stdout).keptVolumes).toMatchObject([{ id: earlier.volume }]);
  expect.soft((await kms.describeKey({ KeyId: earlier.key })).KeyMetadata.KeyState).toBe("Enabled");
  expect(await contents(rig)).toEqual([expect.stringMatching(/^ec2:volume 7GiB/), expect.stringMatching(/^kms:key/)]);
});

test("an install that fails on an earlier cluster's log group is destroyed without those logs", async () => {
  const logs = new CloudWatchLogs(rig.clientConfig());
  await logs.createLogGroup({ logGroupName: "/aws/eks/wiki/cluster" });
  writeConfig(rig, { name: "wiki", network: { zones: 2 } });
  expect((await cli(rig, ["up", "--yes", "--skip-check", "log-group"])).code).toBe(1);
  await succeed(rig, ["destroy", "--yes"]);
  expect((await logs.describeLogGroups({})).logGroups).toMatchObject([{ logGroupName: "/aws/eks/wiki/cluster" }]);
});
