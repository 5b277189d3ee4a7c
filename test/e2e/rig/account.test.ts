import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import { IAM } from "@aws-sdk/client-iam";
import { S3 } from "@aws-sdk/client-s3";
import { ServiceQuotas } from "@aws-sdk/client-service-quotas";
import { SSM } from "@aws-sdk/client-ssm";
import { expect, test } from "vitest";
import { useRig } from "../support/rig.ts";

const rig = await useRig();
const ec2 = new EC2(rig.clientConfig());
const iam = new IAM(rig.clientConfig());
const IMAGE = "/aws/service/eks/optimized-ami/1.36/amazon-linux-2023/arm64/standard/recommended/image_id";
const TRUST = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});

const fails = (promise, name) => expect(promise).rejects.toMatchObject({ name });
const imageId = async (region) =>
  (await new SSM(rig.clientConfig(region)).getParameter({ Name: IMAGE })).Parameter.Value;

async function network(client = ec2) {
  const { VpcId } = (await client.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
  const subnet = async (zone, CidrBlock) =>
    (await client.createSubnet({ VpcId, CidrBlock, AvailabilityZone: `us-west-2${zone}` })).Subnet.SubnetId;
  return { VpcId, subnets: [await subnet("a", "10.0.0.0/24"), await subnet("b", "10.0.1.0/24")] };
}

test("a network goes only in order, and then leaves nothing", async () => {
  expect(await rig.inventory()).toEqual([]);
  const { VpcId, subnets } = await network();
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  const { AllocationId } = await ec2.allocateAddress({});
  const nat = { SubnetId: subnets[0], AllocationId, ClientToken: "once" };
  const { NatGatewayId } = (await ec2.createNatGateway(nat)).NatGateway;
  await ec2.createNatGateway(nat);
  expect((await ec2.describeNatGateways({})).NatGateways).toMatchObject([
    { State: "available", AvailabilityMode: "zonal" },
  ]);
  const { GroupId } = await ec2.createSecurityGroup({ VpcId, GroupName: "web", Description: "web" });
  const elb = new ElasticLoadBalancingV2(rig.clientConfig());
  const { LoadBalancers } = await elb.createLoadBalancer({ Name: "web", Subnets: subnets, SecurityGroups: [GroupId] });

  await fails(ec2.deleteSubnet({ SubnetId: subnets[1] }), "DependencyViolation");
  await fails(ec2.deleteSecurityGroup({ GroupId }), "DependencyViolation");
  await elb.deleteLoadBalancer({ LoadBalancerArn: LoadBalancers[0].LoadBalancerArn });
  await fails(ec2.detachInternetGateway({ VpcId, InternetGatewayId }), "DependencyViolation");
  await fails(ec2.releaseAddress({ AllocationId }), "InvalidIPAddress.InUse");
  await ec2.deleteNatGateway({ NatGatewayId });
  await ec2.releaseAddress({ AllocationId });
  await ec2.detachInternetGateway({ VpcId, InternetGatewayId });
  await ec2.deleteInternetGateway({ InternetGatewayId });
  for (const SubnetId of subnets) await ec2.deleteSubnet({ SubnetId });
  await fails(ec2.deleteVpc({ VpcId }), "DependencyViolation");
  expect(await rig.inventory()).toEqual(["ec2:security-group web out:-1:None-None:0.0.0.0/0", "ec2:vpc 10.0.0.0/16"]);
  await ec2.deleteSecurityGroup({ GroupId });
  await ec2.deleteVpc({ VpcId });
  expect(await rig.inventory()).toEqual([]);
});

test("a group's instances take their settings from its template and go with it", async () => {
  const { subnets } = await network();
  await iam.createInstanceProfile({ InstanceProfileName: "nodes" });
  const LaunchTemplateData = {
    ImageId: await imageId(),
    IamInstanceProfile: { Name: "nodes" },
    MetadataOptions: { HttpTokens: "required" },
    BlockDeviceMappings: [{ DeviceName: "/dev/xvda", Ebs: { VolumeSize: 80, Encrypted: true } }],
    TagSpecifications: [{ ResourceType: "volume", Tags: [{ Key: "team", Value: "a" }] }],
  };
  await ec2.createLaunchTemplate({ LaunchTemplateName: "nodes", LaunchTemplateData });
  const before = await rig.inventory();
  const scaling = new AutoScaling(rig.clientConfig());
  const group = { AutoScalingGroupName: "nodes" };
  await scaling.createAutoScalingGroup({
    ...group,
    MinSize: 1,
    MaxSize: 2,
    VPCZoneIdentifier: subnets.join(),
    Tags: [{ Key: "team", Value: "b", PropagateAtLaunch: true }],
    MixedInstancesPolicy: {
      LaunchTemplate: {
        LaunchTemplateSpecification: { LaunchTemplateName: "nodes" },
        Overrides: [{ InstanceType: "m7g.large" }],
      },
      InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 0 },
    },
  });
  await scaling.updateAutoScalingGroup({ ...group, DesiredCapacity: 2 });

  const Filters = [{ Name: "tag:team", Values: ["a", "b"] }];
  expect((await ec2.describeInstances({ Filters })).Reservations.flatMap((r) => r.Instances)).toMatchObject(
    subnets.map((SubnetId) => ({
      SubnetId,
      InstanceType: "m7g.large",
      InstanceLifecycle: "spot",
      MetadataOptions: { HttpTokens: "required" },
      IamInstanceProfile: { Arn: expect.stringContaining("/nodes") },
    })),
  );
  expect((await ec2.describeVolumes({ Filters })).Volumes).toMatchObject(
    subnets.map(() => ({ Size: 80, Encrypted: true })),
  );
  await fails(scaling.deleteAutoScalingGroup(group), "ResourceInUseFault");
  await scaling.deleteAutoScalingGroup({ ...group, ForceDelete: true });
  expect(await rig.inventory()).toEqual(before);
});

test.each(["us-west-2", "us-gov-west-1", "cn-north-1"])(
  "%s has images, old and new, and instance types",
  async (region) => {
    const client = new EC2(rig.clientConfig(region));
    const old = await imageId(region);
    const { date } = await rig.publishImages();
    const { Images } = await client.describeImages({ ImageIds: [old, await imageId(region)] });
    expect(Images).toMatchObject([
      { ImageId: old, ImageOwnerAlias: "amazon", RootDeviceName: "/dev/xvda", Architecture: "arm64" },
      { Name: `amazon-eks-node-al2023-arm64-standard-1.36-v${date}` },
    ]);
    const Filters = [{ Name: "instance-type", Values: ["m7i.large"] }];
    const offered = await client.describeInstanceTypeOfferings({ LocationType: "availability-zone-id", Filters });
    const { AvailabilityZones } = await client.describeAvailabilityZones({});
    expect(offered.InstanceTypeOfferings.map((o) => o.Location).sort()).toEqual(
      AvailabilityZones.map((z) => z.ZoneId).sort(),
    );
  },
);

test("IAM keeps its limits and conflicts", async () => {
  await fails(iam.createRole({ RoleName: "x".repeat(65), AssumeRolePolicyDocument: TRUST }), "ValidationError");
  await iam.createRole({ RoleName: "node", AssumeRolePolicyDocument: TRUST });
  await iam.attachRolePolicy({ RoleName: "node", PolicyArn: "arn:aws:iam::aws:policy/AmazonEKSComputePolicy" });
  await fails(iam.deleteRole({ RoleName: "node" }), "DeleteConflictException");
  const linked = { AWSServiceName: "eks-nodegroup.amazonaws.com" };
  expect((await iam.createServiceLinkedRole(linked)).Role.RoleName).toBe("AWSServiceRoleForAmazonEKSNodegroup");
  await fails(iam.createServiceLinkedRole(linked), "InvalidInputException");
});

test("a bucket has one owner and one region, and writes can be conditional", async () => {
  const s3 = new S3(rig.clientConfig());
  const object = { Bucket: "state", Key: "a/lock" };
  await s3.createBucket({ Bucket: "state" });
  await s3.putBucketVersioning({ Bucket: "state", VersioningConfiguration: { Status: "Enabled" } });
  const { ETag } = await s3.putObject({ ...object, Body: "1", IfNoneMatch: "*" });
  await fails(s3.putObject({ ...object, Body: "2", IfNoneMatch: "*" }), "PreconditionFailed");
  await fails(s3.getObject({ ...object, ExpectedBucketOwner: "111122223333" }), "AccessDenied");
  await fails(new S3(rig.clientConfig(rig.region, "111122223333")).getObject(object), "AccessDenied");
  await fails(new S3(rig.clientConfig("eu-west-1")).getObject(object), "PermanentRedirect");
  await fails(s3.deleteObject({ ...object, IfMatch: '"other"' }), "PreconditionFailed");
  await s3.deleteObject({ ...object, IfMatch: ETag });
  await s3.putObject({ ...object, Body: "3", IfNoneMatch: "*" });
});

test("a quota that is set is reported and enforced", async () => {
  await rig.setQuota("L-0263D0A3", 0);
  const quotas = new ServiceQuotas(rig.clientConfig());
  const quota = { ServiceCode: "ec2", QuotaCode: "L-0263D0A3" };
  expect((await quotas.getServiceQuota(quota)).Quota.Value).toBe(0);
  await fails(ec2.allocateAddress({}), "AddressLimitExceeded");
  await rig.setQuota("L-0263D0A3", null);
  await fails(quotas.getServiceQuota(quota), "NoSuchResourceException");
  expect((await quotas.getAWSDefaultServiceQuota(quota)).Quota.Value).toBe(5);
});

test("a shared VPC shows its owner and hides the owner's tags", async () => {
  const owner = new EC2(rig.clientConfig(rig.region, "111122223333"));
  const { VpcId, subnets } = await network(owner);
  await owner.createTags({ Resources: subnets, Tags: [{ Key: "tier", Value: "private" }] });
  await rig.shareVpc(VpcId, "111122223333");
  const { Subnets } = await ec2.describeSubnets({ SubnetIds: subnets });
  expect(Subnets.map((subnet) => [subnet.OwnerId, subnet.Tags ?? []])).toEqual(subnets.map(() => ["111122223333", []]));
});
