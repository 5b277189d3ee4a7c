import { expect, test } from "vitest";
import { accountOf, failed } from "./support/account.ts";
import { succeed, useRig, writeConfig, writesOutsideState } from "./support/rig.ts";

// The tests of this file change one cluster, in order.
const rig = await useRig();
const account = accountOf(rig, "live");
const clusterName = "live";
const config = {
  name: "live",
  iam: { oidc: true },
  tags: { "karpenter.sh/discovery": "live" },
  nodeGroups: [{ name: "web", disk: { iops: 6000, throughput: 500 } }],
  addons: [{ name: "aws-ebs-csi-driver", irsa: true }],
};
const UP = ["up", "--yes"];
const tryOut = (changes) => writeConfig(rig, { ...config, ...changes });
const edit = (changes) => writeConfig(rig, Object.assign(config, changes));
edit();
await succeed(rig, UP);

test("Karpenter's tag under tags marks the private subnets and the cluster's security group", async () => {
  const Filters = [{ Name: "tag:karpenter.sh/discovery", Values: ["live"] }];
  const { subnetIds, clusterSecurityGroupId } = (await account.cluster()).resourcesVpcConfig;
  const { Subnets } = await account.ec2.describeSubnets({ Filters });
  const { SecurityGroups } = await account.ec2.describeSecurityGroups({ Filters });
  expect(Subnets.map(({ SubnetId }) => SubnetId).sort()).toEqual(subnetIds.toSorted());
  expect(SecurityGroups.map(({ GroupId }) => GroupId)).toEqual([clusterSecurityGroupId]);
});

test("a version that was denied is forgotten with its line", async () => {
  tryOut({ version: "1.37" });
  const denial = rig.faults.deny("eks:UpdateClusterVersion");
  await failed(rig, "aws-denied", UP);
  denial.release();
  edit();
  expect(writesOutsideState((await succeed(rig, UP)).calls)).toEqual([]);
  expect((await account.cluster()).version).toBe("1.36");
});

test("a key that was denied goes with its line, and can be added later", async () => {
  tryOut({ encryption: true });
  const denial = rig.faults.deny("eks:AssociateEncryptionConfig");
  await failed(rig, "aws-denied", UP);
  denial.release();
  edit();
  expect(writesOutsideState((await succeed(rig, UP)).calls)).toEqual(["kms:ScheduleKeyDeletion"]);

  edit({ encryption: true });
  const { calls } = await succeed(rig, UP);
  expect(writesOutsideState(calls).filter((call) => call.startsWith("eks:"))).toEqual([
    "eks:AssociateEncryptionConfig",
  ]);
});

test("a disk's settings go with their lines", async () => {
  edit({ nodeGroups: [{ name: "web" }] });
  await succeed(rig, UP);
  const [{ Ebs }] = (await account.template((await account.group("web")).launchTemplate)).BlockDeviceMappings;
  expect([Ebs.VolumeType, Ebs.Iops, Ebs.Throughput]).toEqual(["gp3", undefined, undefined]);
});

test("an add-on's role trusts both IRSA and Pod Identity until the add-on has been switched", async () => {
  const RoleName = (await account.addon("aws-ebs-csi-driver")).serviceAccountRoleArn.split("/").at(-1);
  async function trusted() {
    const trust = decodeURIComponent((await account.iam.getRole({ RoleName })).Role.AssumeRolePolicyDocument);
    return [/WebIdentity/.test(trust), /pods\.eks/.test(trust)];
  }
  edit({ addons: [{ name: "aws-ebs-csi-driver", irsa: false }] });
  const denial = rig.faults.deny("eks:UpdateAddon");
  await failed(rig, "aws-denied", UP);
  denial.release();
  expect(await trusted()).toEqual([true, true]);
  await succeed(rig, UP);
  expect(await trusted()).toEqual([false, true]);
  expect((await account.addon("aws-ebs-csi-driver")).serviceAccountRoleArn).toBeUndefined();
});

test("other people's tags, add-on versions and edits in the cluster are kept", async () => {
  const { vpcId } = (await account.cluster()).resourcesVpcConfig;
  await account.ec2.createTags({ Resources: [vpcId], Tags: [{ Key: "cost-centre", Value: "42" }] });
  const { addons } = await account.eks.describeAddonVersions({ addonName: "vpc-cni", kubernetesVersion: "1.36" });
  const newestFirst = addons[0].addonVersions.map((release) => release.addonVersion);
  const addonVersion = newestFirst[newestFirst.indexOf((await account.addon("vpc-cni")).addonVersion) - 1];
  await account.eks.updateAddon({ clusterName, addonName: "vpc-cni", addonVersion });

  // The NAT gateways give the network stack a second pass, after the VPC has been read again.
  const coredns = { name: "coredns", values: { replicaCount: 3 } };
  edit({ tags: { team: "shop" }, network: { nat: "none" }, addons: [...config.addons, coredns] });
  const { calls } = await succeed(rig, [...UP, "--allow-removals"]);
  const [{ Tags }] = (await account.ec2.describeVpcs({ VpcIds: [vpcId] })).Vpcs;
  expect(Tags.map(({ Key }) => Key)).toEqual(expect.arrayContaining(["cost-centre", "team"]));
  expect((await account.addon("vpc-cni")).addonVersion).toBe(addonVersion);
  const updates = calls.filter(({ action }) => action === "UpdateAddon");
  expect(updates.map(({ params }) => params.resolveConflicts)).toEqual(["PRESERVE"]);
});
