import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { accountOf, failed, refused } from "./support/account.ts";
import { succeed, useRig, writeConfig } from "./support/rig.ts";

// The tests of this file make and change one cluster, in order.
const rig = await useRig();
const account = accountOf(rig, "live");
const { eks, iam, ec2 } = account;
const clusterName = "live";
const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy";

async function makeRole(RoleName, Principal = { AWS: rig.account }) {
  const Statement = [{ Effect: "Allow", Principal, Action: "sts:AssumeRole" }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: "2012-10-17", Statement });
  return (await iam.createRole({ RoleName, AssumeRolePolicyDocument })).Role.Arn;
}
const policiesOf = async (principalArn) =>
  (await eks.listAssociatedAccessPolicies({ clusterName, principalArn })).associatedAccessPolicies
    .map((policy) => policy.policyArn.split("/").at(-1))
    .sort();

const nodeRoleArn = await makeRole("nodes", { Service: "ec2.amazonaws.com" });
for (const name of ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy"]) {
  await iam.attachRolePolicy({ RoleName: "nodes", PolicyArn: `arn:aws:iam::aws:policy/${name}` });
}
const [operators, visitor] = [await makeRole("operators"), await makeRole("visitor")];
const { addons } = await eks.describeAddonVersions({ addonName: "vpc-cni", kubernetesVersion: "1.36" });
const cniVersions = addons[0].addonVersions.map(({ addonVersion }) => addonVersion);
const own = { name: "own", type: "self-managed", desired: 1 };
const config = {
  name: "live",
  iam: { nodeRoleArn },
  access: [{ principal: operators, policy: "admin" }],
  nodeGroups: [{ name: "web" }, own],
  addons: [{ name: "vpc-cni", version: cniVersions.at(-1) }],
};
const UP = ["up", "--yes"];
const edit = (changes) => writeConfig(rig, Object.assign(config, changes));

test("a control plane that failed to come up is made again", async () => {
  edit();
  rig.eks.failNext("CreateCluster");
  await failed(rig, "stack-failed", UP);
  await succeed(rig, UP);
  expect(await account.nodes()).toHaveLength(3);
});

test("preview and status name an administrator, a policy and a port that were added by hand", async () => {
  const { roleArn, resourcesVpcConfig } = await account.cluster();
  await eks.createAccessEntry({ clusterName, principalArn: visitor });
  await eks.associateAccessPolicy({ clusterName, principalArn: visitor, policyArn, accessScope: { type: "cluster" } });
  const PolicyArn = "arn:aws:iam::aws:policy/AdministratorAccess";
  await iam.attachRolePolicy({ RoleName: roleArn.split("/").at(-1), PolicyArn });
  await ec2.authorizeSecurityGroupIngress({
    GroupId: resourcesVpcConfig.clusterSecurityGroupId,
    IpPermissions: [{ IpProtocol: "tcp", FromPort: 22, ToPort: 22, IpRanges: [{ CidrIp: "0.0.0.0/0" }] }],
  });
  for (const command of ["preview", "status"]) {
    const { notes } = JSON.parse((await succeed(rig, [command, "--json"])).stdout);
    expect(notes.map((note) => note.message ?? note)).toEqual([
      `Outside the config, ${visitor} is an administrator of the cluster.`,
      "Outside the config, the role for control plane has the policy AdministratorAccess.",
      "Outside the config, the cluster's security group opens port 22 to 0.0.0.0/0.",
    ]);
  }
});

test("an access entry and an add-on that were made by hand are taken over once the file has them", async () => {
  await eks.createAddon({ clusterName, addonName: "cert-manager" });
  edit({
    access: [...config.access, { principal: visitor, policy: "view" }],
    addons: [...config.addons, "cert-manager"],
  });
  const { stderr, calls } = await succeed(rig, UP);
  expect(stderr.match(/taken over/g)).toHaveLength(2);
  expect(calls.filter(({ action }) => /^(Create|Delete)(Addon|AccessEntry)$/.test(action))).toEqual([]);
  expect(await policiesOf(visitor)).toEqual(["AmazonEKSClusterAdminPolicy", "AmazonEKSViewPolicy"]);
});

test("an administrator whose role was deleted and made again gets a new entry", async () => {
  const entry = async () => (await eks.describeAccessEntry({ clusterName, principalArn: operators })).accessEntry;
  const old = await entry();
  await iam.deleteRole({ RoleName: "operators" });
  // AWS gives both times in whole seconds.
  await sleep(1000);
  await makeRole("operators");
  await succeed(rig, UP);
  expect((await entry()).createdAt).not.toEqual(old.createdAt);
  expect(await policiesOf(operators)).toEqual(["AmazonEKSClusterAdminPolicy"]);
});

test("an upgrade is refused beforehand if the vCPU quota has no room for a roll", async () => {
  edit({ addons: [{ name: "vpc-cni", version: "latest" }, "cert-manager"] });
  await rig.setQuota("L-1216C47A", 10);
  const error = await refused(rig, "check-failed", ["upgrade", "--to", "1.37", "--yes"]).finally(() =>
    rig.setQuota("L-1216C47A", null),
  );
  expect(error).toContain("needs 14 more");
});

test("vpc-cni moves one minor version at a time", async () => {
  const updates = (await succeed(rig, UP)).calls.filter(({ action }) => action === "UpdateAddon");
  expect(updates.map(({ params }) => params.addonVersion)).toEqual(cniVersions.toReversed().slice(1));
  expect(updates.length).toBeGreaterThan(1);
});

test("nodes keep their access if EKS takes a shared role's entry with the last managed group", async () => {
  edit({ nodeGroups: [own] });
  async function takeEntry(_, proceed) {
    await eks.deleteAccessEntry({ clusterName, principalArn: nodeRoleArn });
    return proceed();
  }
  rig.faults.intercept("eks:DeleteNodegroup", takeEntry, { times: 1 });
  await succeed(rig, [...UP, "--allow-removals"]);
  expect(await account.entries()).toContain(nodeRoleArn);
});

test("a control plane that was deleted under self-managed nodes is made again, with new nodes", async () => {
  await eks.deleteCluster({ name: clusterName });
  await succeed(rig, UP);
  expect(await account.nodes()).toHaveLength(1);
});
