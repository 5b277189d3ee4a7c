import { expect, test } from "vitest";
import { accountOf, refused } from "./support/account.ts";
import { succeed, useRig, writeConfig, writesOutsideState } from "./support/rig.ts";

const rig = await useRig();
const account = accountOf(rig, "tuned");
const { LaunchTemplate: theirs } = await account.ec2.createLaunchTemplate({
  LaunchTemplateName: "theirs",
  LaunchTemplateData: {
    InstanceType: "c6i.large",
    MetadataOptions: { HttpTokens: "required", HttpPutResponseHopLimit: 3 },
  },
});
const { Role: developers } = await account.iam.createRole({
  RoleName: "developers",
  AssumeRolePolicyDocument: JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Principal: { AWS: rig.account }, Action: "sts:AssumeRole" }],
  }),
});
const boundary = "arn:aws:iam::aws:policy/PowerUserAccess";

const config = {
  name: "tuned",
  authenticationMode: "API_AND_CONFIG_MAP",
  iam: { path: "/eks/", permissionsBoundary: boundary },
  endpoint: { allowedCidrs: ["203.0.113.0/24"], privateCidrs: ["10.8.0.0/16"] },
  access: [{ principal: developers.Arn, policy: "edit", namespaces: ["apps"], groups: ["dev"], username: "dev" }],
  nodeGroups: [
    {
      name: "web",
      kubeletExtraArgs: "--max-pods=58 --eviction-hard='memory.available<500Mi'",
      imdsHopLimit: 2,
      disk: { size: 80, iops: 4000, throughput: 250 },
      tags: { tier: "web" },
    },
    { name: "own-template", launchTemplate: { id: theirs.LaunchTemplateId }, desired: 1 },
    {
      name: "spot",
      type: "self-managed",
      spot: true,
      instanceTypes: ["m6i.large", "m5.large"],
      os: "bottlerocket",
      labels: { cheap: "yes" },
      desired: 1,
    },
  ],
  addons: [{ name: "coredns", values: { replicaCount: 3 } }],
};

const apply = (changes = {}) => {
  writeConfig(rig, { ...config, ...changes });
  return succeed(rig, ["up", "--yes", "--allow-removals"]);
};
await apply();

test("kubelet arguments, IMDSv2, the disk and tags reach a managed group's template", async () => {
  const template = await account.template((await account.group("web")).launchTemplate);
  expect(template.UserData).toContain("--max-pods=58");
  expect(template.UserData).toContain("memory.available<500Mi");
  expect(template.MetadataOptions).toMatchObject({ HttpTokens: "required", HttpPutResponseHopLimit: 2 });
  expect(template.BlockDeviceMappings[0].Ebs).toMatchObject({
    VolumeSize: 80,
    Iops: 4000,
    Throughput: 250,
    Encrypted: true,
  });
  for (const kind of ["instance", "volume"]) {
    const { Tags } = template.TagSpecifications.find(({ ResourceType }) => ResourceType === kind);
    expect(Tags).toContainEqual({ Key: "tier", Value: "web" });
  }
});

test("a brought launch template is used as given", async () => {
  expect((await account.group("own-template")).launchTemplate).toMatchObject({
    id: theirs.LaunchTemplateId,
    version: "1",
  });
  const { LaunchTemplates } = await account.ec2.describeLaunchTemplates({
    LaunchTemplateIds: [theirs.LaunchTemplateId],
  });
  expect(LaunchTemplates[0].LatestVersionNumber).toBe(1);
});

test("a self-managed group runs on spot, over its types, with its labels", async () => {
  const [{ MixedInstancesPolicy: policy }] = await account.scalingGroups();
  expect(policy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity).toBe(0);
  expect(policy.LaunchTemplate.Overrides.map(({ InstanceType }) => InstanceType).sort()).toEqual([
    "m5.large",
    "m6i.large",
  ]);
  expect((await account.nodes()).filter(({ metadata }) => metadata.labels.cheap === "yes")).toHaveLength(1);
});

test("coredns takes its values as a map", async () => {
  expect(JSON.parse((await account.addon("coredns")).configurationValues)).toEqual({ replicaCount: 3 });
});

test("access, the endpoint's ranges, and the path and boundary of our roles are as stated", async () => {
  const who = { clusterName: "tuned", principalArn: developers.Arn };
  expect((await account.eks.describeAccessEntry(who)).accessEntry).toMatchObject({
    username: "dev",
    kubernetesGroups: ["dev"],
  });
  expect((await account.eks.listAssociatedAccessPolicies(who)).associatedAccessPolicies).toMatchObject([
    {
      policyArn: expect.stringMatching(/AmazonEKSEditPolicy$/),
      accessScope: { type: "namespace", namespaces: ["apps"] },
    },
  ]);
  const { resourcesVpcConfig: vpc, roleArn } = await account.cluster();
  expect(vpc.publicAccessCidrs).toEqual(["203.0.113.0/24"]);
  const { SecurityGroups } = await account.ec2.describeSecurityGroups({ GroupIds: [vpc.clusterSecurityGroupId] });
  expect(SecurityGroups[0].IpPermissions.find(({ FromPort }) => FromPort === 443).IpRanges).toMatchObject([
    { CidrIp: "10.8.0.0/16" },
  ]);
  const { Role } = await account.iam.getRole({ RoleName: roleArn.split("/").at(-1) });
  expect(Role).toMatchObject({ Path: "/eks/", PermissionsBoundary: { PermissionsBoundaryArn: boundary } });
});

test("the authentication mode is restated with no change, moves towards API in place, and does not go back", async () => {
  const { createdAt } = await account.cluster();
  expect(writesOutsideState((await apply()).calls)).toEqual([]);

  const moved = await apply({ authenticationMode: "API" });
  expect(writesOutsideState(moved.calls)).toEqual(["eks:UpdateClusterConfig"]);
  expect(await account.cluster()).toMatchObject({ createdAt, accessConfig: { authenticationMode: "API" } });

  writeConfig(rig, config);
  await refused(rig, "mode-backwards", ["up", "--yes"]);
});

test("a setting that is taken out of the file is taken off the cluster", async () => {
  const access = [{ principal: developers.Arn, policy: "edit", namespaces: ["apps", "web"] }];
  await apply({
    authenticationMode: "API",
    access,
    addons: [],
    endpoint: { allowedCidrs: ["0.0.0.0/0"], privateCidrs: ["10.8.0.0/16"] },
  });
  const who = { clusterName: "tuned", principalArn: developers.Arn };
  const { accessEntry } = await account.eks.describeAccessEntry(who);
  expect([accessEntry.kubernetesGroups ?? [], accessEntry.username === "dev"]).toEqual([[], false]);
  expect((await account.eks.listAssociatedAccessPolicies(who)).associatedAccessPolicies).toMatchObject([
    { accessScope: { namespaces: expect.arrayContaining(["apps", "web"]) } },
  ]);
  expect(JSON.parse((await account.addon("coredns")).configurationValues)).toEqual({});
  expect((await account.cluster()).resourcesVpcConfig.publicAccessCidrs).toEqual(["0.0.0.0/0"]);
});
