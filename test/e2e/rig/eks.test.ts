import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogs } from "@aws-sdk/client-cloudwatch-logs";
import { EC2 } from "@aws-sdk/client-ec2";
import { type Cluster, EKS, paginateDescribeAddonVersions } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { SSM } from "@aws-sdk/client-ssm";
import { expect, test } from "vitest";
import { isReady } from "../../rig/kube/objects.ts";
import { useRig } from "../support/rig.ts";
import { makeFoundation } from "./eks-foundation.ts";

// These tests follow one cluster through its life, in order.
const name = "demo";
const clusterName = name;
const rig = await useRig();
const eks = new EKS(rig.clientConfig());
const ec2 = new EC2(rig.clientConfig());
const iam = new IAM(rig.clientConfig());
const base = await makeFoundation(rig);
let cluster: Cluster;

const request = () => ({
  name,
  version: "1.35",
  roleArn: base.clusterRole,
  resourcesVpcConfig: { subnetIds: base.subnets, endpointPrivateAccess: true },
  accessConfig: { authenticationMode: "API" },
  logging: { clusterLogging: [{ types: ["api"], enabled: true }] },
  bootstrapSelfManagedAddons: false,
});
const nodes = () => rig.eks.kube(name).list("/api/v1/nodes");
const addon = async (addonName) => (await eks.describeAddon({ clusterName, addonName })).addon;
const group = async (nodegroupName) => (await eks.describeNodegroup({ clusterName, nodegroupName })).nodegroup;
const addGroup = (nodegroupName, rest = {}) =>
  eks.createNodegroup({ clusterName, nodegroupName, nodeRole: base.nodeRole, subnets: base.subnets, ...rest });
const kubectl = (args, env = {}) => rig.run(["kubectl", ...args.split(" ")], { env });

test("the catalogue comes in pages, with one default for a Kubernetes version", async () => {
  const pages = [];
  for await (const { addons } of paginateDescribeAddonVersions({ client: eks }, { kubernetesVersion: "1.36" }))
    pages.push(addons);
  expect(pages.length).toBeGreaterThan(1);
  for (const { addonVersions } of pages.flat()) {
    expect(addonVersions.filter(({ compatibilities }) => compatibilities[0].defaultVersion)).toHaveLength(1);
  }
  const { clusterVersions } = await eks.describeClusterVersions({ defaultOnly: true });
  expect(clusterVersions).toMatchObject([{ clusterVersion: "1.36", versionStatus: "STANDARD_SUPPORT" }]);
});

test("a bad cluster is refused", async () => {
  const refused = (change, message) => expect(eks.createCluster({ ...request(), ...change })).rejects.toThrow(message);
  await refused({ name: "no spaces" }, "regular expression");
  await refused({ version: "1.20" }, "unsupported Kubernetes version");
  await refused({ roleArn: base.nodeRole }, "trusted entity");
  await refused({ resourcesVpcConfig: { subnetIds: [base.subnets[0], base.isolatedSubnet] } }, "two different AZs");
  await refused({ computeConfig: { enabled: true } }, "fully enabled or fully disabled");
  await refused({ kubernetesNetworkConfig: { serviceIpv4Cidr: "10.0.8.0/24" } }, "overlaps");
});

test("a cluster is made once for a client token, and kubectl reaches it as its creator", async () => {
  const once = { ...request(), clientRequestToken: "first" };
  await eks.createCluster(once);
  await eks.createCluster(once);
  await expect(eks.createCluster(request())).rejects.toThrow("already exists");
  cluster = (await eks.describeCluster({ name })).cluster;
  expect(cluster.status).toBe("ACTIVE");
  await rig.aws("eks", "wait", "cluster-active", "--name", name);
  await rig.run(["aws", "eks", "update-kubeconfig", "--name", name]);
  expect(await kubectl("get namespace kube-system -o name")).toMatchObject({ stdout: "namespace/kube-system\n" });
});

test("a token for another cluster is refused", async () => {
  const { status } = await rig.aws("eks", "get-token", "--cluster-name", "other");
  expect((await kubectl(`get nodes --token ${status.token}`)).stderr).toContain("must be logged in");
});

test("an entry gives what its policy and scope say, and dies with its role", async () => {
  const { arn: principalArn, env } = await rig.identity({ name: "dev" });
  const { stdout } = await rig.run(["aws", "eks", "get-token", "--cluster-name", name], { env });
  const asDev = (args) => kubectl(`${args} --token ${JSON.parse(stdout).status.token}`);
  expect((await asDev("get pods")).stderr).toContain("must be logged in");
  await eks.createAccessEntry({ clusterName, principalArn });
  await expect(eks.createAccessEntry({ clusterName, principalArn })).rejects.toThrow("already in use");
  const policyArn = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
  await eks.associateAccessPolicy({
    clusterName,
    principalArn,
    policyArn,
    accessScope: { type: "namespace", namespaces: ["def*"] },
  });
  expect((await asDev("get pods")).code).toBe(0);
  expect((await asDev("get secrets")).stderr).toContain("Forbidden");
  expect((await asDev("get pods -n kube-system")).stderr).toContain("Forbidden");
  await iam.deleteRole({ RoleName: "dev" });
  await base.role("dev", "ec2.amazonaws.com");
  expect((await asDev("get pods")).stderr).toContain("must be logged in");
});

test("nodes need a network plugin, and coredns needs nodes", async () => {
  const coredns = { clusterName, addonName: "coredns" };
  await expect(eks.createAddon({ ...coredns, configurationValues: '{"replicas":3}' })).rejects.toThrow("schema");
  await eks.createAddon({ ...coredns, configurationValues: "replicaCount: 3" });
  expect((await addon("coredns")).status).toBe("DEGRADED");
  await addGroup("general", { labels: { tier: "web" } });
  await expect.poll(async () => (await group("general")).status, { timeout: 60_000 }).toBe("CREATE_FAILED");
  expect((await nodes()).map(isReady)).toEqual([false, false]);
  await eks.deleteNodegroup({ clusterName, nodegroupName: "general" });

  await eks.createAddon({ clusterName, addonName: "vpc-cni" });
  await addGroup("general", { labels: { tier: "web" } });
  expect(await rig.eks.whyNotReady(name)).toEqual([]);
  expect((await group("general")).status).toBe("ACTIVE");
  expect((await addon("coredns")).status).toBe("ACTIVE");
  const labels = {
    tier: "web",
    "eks.amazonaws.com/nodegroup": "general",
    "node.kubernetes.io/instance-type": "t3.medium",
  };
  expect(await nodes()).toMatchObject([{ metadata: { labels } }, { metadata: { labels } }]);
});

test.each([
  ["no route", "NodeCreationFailure", () => ({ subnets: [base.isolatedSubnet] })],
  ["no capacity", "AsgInstanceLaunchFailures", () => ({ instanceTypes: ["c5.large"] })],
])("a group with %s fails with %s", async (_, code, settings) => {
  await rig.eks.noCapacity(["c5.*"]);
  await addGroup("doomed", settings());
  await expect.poll(async () => (await group("doomed")).health.issues, { timeout: 60_000 }).toMatchObject([{ code }]);
  expect(await nodes()).toHaveLength(2);
  await eks.deleteNodegroup({ clusterName, nodegroupName: "doomed" });
});

test("labels and taints are held to the API's limits", async () => {
  const key = `${"a".repeat(40)}.com/${"b".repeat(19)}`;
  await expect(addGroup("doomed", { labels: { a: "" } })).rejects.toThrow("greater than or equal to 1");
  await expect(addGroup("doomed", { labels: { [key]: "a" } })).rejects.toThrow("less than or equal to 63");
  await expect(addGroup("doomed", { taints: [{ key, effect: "NO_SCHEDULE" }] })).rejects.toThrow("equal to 63");
});

test("the free plan launches only eligible types", async () => {
  await rig.eks.setFreePlan(true);
  await addGroup("doomed", { instanceTypes: ["m7i.large"] });
  await expect
    .poll(async () => (await group("doomed")).health.issues, { timeout: 60_000 })
    .toMatchObject([{ code: "AsgInstanceLaunchFailures", message: expect.stringContaining("not eligible") }]);
  expect(await nodes()).toHaveLength(2);
  await eks.deleteNodegroup({ clusterName, nodegroupName: "doomed" });
  await rig.eks.setFreePlan(false);
});

test("self-managed instances join once their role has an entry, and are replaced", async () => {
  const scaling = new AutoScaling(rig.clientConfig());
  const principalArn = await base.role("own", "ec2.amazonaws.com", ...base.nodePolicies);
  await iam.createInstanceProfile({ InstanceProfileName: "own" });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: "own", RoleName: "own" });
  const Name = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id";
  const spec = {
    cluster: {
      name,
      apiServerEndpoint: cluster.endpoint,
      certificateAuthority: cluster.certificateAuthority.data,
      cidr: "172.20.0.0/16",
    },
    kubelet: { flags: ["--node-labels=own=yes", "--register-with-taints=own=yes:NoSchedule"] },
  };
  await ec2.createLaunchTemplate({
    LaunchTemplateName: "own",
    LaunchTemplateData: {
      ImageId: (await new SSM(rig.clientConfig()).getParameter({ Name })).Parameter.Value,
      InstanceType: "m5.large",
      IamInstanceProfile: { Name: "own" },
      SecurityGroupIds: [cluster.resourcesVpcConfig.clusterSecurityGroupId],
      UserData: btoa(JSON.stringify({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec })),
    },
  });
  const own = {
    AutoScalingGroupName: "own",
    LaunchTemplate: { LaunchTemplateName: "own" },
    VPCZoneIdentifier: base.subnets[0],
  };
  await scaling.createAutoScalingGroup({ ...own, MinSize: 1, MaxSize: 1 });
  const ownNodes = async () => (await nodes()).filter(({ metadata }) => metadata.labels.own);
  expect(await rig.eks.whyNotReady(name)).toEqual([expect.stringContaining("access entry")]);

  await eks.createAccessEntry({ clusterName, principalArn, type: "EC2_LINUX" });
  const [first] = await ownNodes();
  expect(first.spec.taints).toEqual([{ key: "own", value: "yes", effect: "NoSchedule" }]);
  expect(first.status.nodeInfo.kubeletVersion).toMatch(/^v1\.34\./);
  const InstanceId = first.spec.providerID.split("/").at(-1);
  await scaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: false });
  expect((await ownNodes()).map(({ spec }) => spec.providerID.endsWith(InstanceId))).toEqual([false]);
  await scaling.deleteAutoScalingGroup({ AutoScalingGroupName: "own", ForceDelete: true });
  expect(await ownNodes()).toEqual([]);
});

test("versions move one minor at a time, and a roll respects disruption budgets", async () => {
  await expect(eks.updateClusterVersion({ name, version: "1.37" })).rejects.toThrow("Unsupported Kubernetes minor");
  const hold = rig.eks.holdNext("UpdateClusterVersion");
  await eks.updateClusterVersion({ name, version: "1.36" });
  await expect(eks.updateClusterConfig({ name, deletionProtection: true })).rejects.toThrow("in progress");
  await hold.release();
  await expect(eks.updateClusterVersion({ name, version: "1.37" })).rejects.toThrow("must be updated");
  const { insights } = await eks.listInsights({ clusterName, filter: { statuses: ["ERROR"] } });
  expect(insights).toMatchObject([{ name: "EKS add-on version compatibility", kubernetesVersion: "1.37" }]);

  async function roll() {
    const nodegroupName = "general";
    const { id } = (await eks.updateNodegroupVersion({ clusterName, nodegroupName, version: "1.36" })).update;
    return (await eks.describeUpdate({ name, nodegroupName, updateId: id })).update;
  }
  await rig.eks.deploy(name, { name: "web", budget: { maxUnavailable: 0 } });
  expect(await roll()).toMatchObject({ status: "Failed", errors: [{ errorCode: "PodEvictionFailure" }] });
  await rig.eks.deploy(name, { name: "web", budget: { maxUnavailable: 1 } });
  expect((await roll()).status).toBe("Successful");
  expect((await nodes()).map(({ status }) => status.nodeInfo.kubeletVersion.slice(0, 5))).toEqual(["v1.36", "v1.36"]);
});

test("kubectl can drain a node", async () => {
  const [{ metadata }] = await nodes();
  expect(await kubectl(`drain ${metadata.name} --ignore-daemonsets`)).toMatchObject({ code: 0 });
  const left = await rig.eks.kube(name).list(`/api/v1/pods?fieldSelector=spec.nodeName=${metadata.name}`);
  expect(left.map((pod) => pod.metadata.ownerReferences[0].kind)).toEqual(["DaemonSet"]);
});

test("Fargate and Auto Mode have nodes only for pods", async () => {
  const count = async (type) =>
    (await nodes()).filter(({ metadata }) => metadata.labels["eks.amazonaws.com/compute-type"] === type).length;
  const podExecutionRoleArn = await base.role("pods", "eks-fargate-pods.amazonaws.com");
  const profile = { clusterName, fargateProfileName: "jobs", podExecutionRoleArn, selectors: [{ namespace: "batch" }] };
  await expect(eks.createFargateProfile({ ...profile, subnets: [base.publicSubnet] })).rejects.toThrow(
    "not a private subnet",
  );
  await eks.createFargateProfile(profile);
  const on = { enabled: true };
  await eks.updateClusterConfig({
    name,
    computeConfig: { ...on, nodePools: ["general-purpose"], nodeRoleArn: await base.role("auto", "ec2.amazonaws.com") },
    storageConfig: { blockStorage: on },
    kubernetesNetworkConfig: { elasticLoadBalancing: on },
  });
  expect([await count("fargate"), await count("auto")]).toEqual([0, 0]);
  await rig.eks.deploy(name, { name: "job", namespace: "batch" });
  await rig.eks.deploy(name, { name: "api", nodeSelector: { "eks.amazonaws.com/compute-type": "auto" } });
  expect([await count("fargate"), await count("auto")]).toEqual([2, 1]);
  await eks.deleteFargateProfile({ clusterName, fargateProfileName: "jobs" });
  expect(await count("fargate")).toBe(0);
});

test("capabilities and an identity provider come and go", async () => {
  const roleArn = await base.role("ack", "capabilities.eks.amazonaws.com");
  const capability = { clusterName, capabilityName: "ack", type: "ACK", deletePropagationPolicy: "RETAIN" };
  await expect(eks.createCapability({ ...capability, roleArn: base.nodeRole })).rejects.toThrow("trust policy");
  await eks.createCapability({ ...capability, roleArn });
  expect((await eks.listAccessEntries({ clusterName })).accessEntries).toContain(roleArn);
  await eks.deleteCapability(capability);

  const oidc = { identityProviderConfigName: "staff", issuerUrl: "https://issuer.invalid", clientId: "kubernetes" };
  const named = { clusterName, identityProviderConfig: { type: "oidc", name: "staff" } };
  await eks.associateIdentityProviderConfig({ clusterName, oidc });
  expect((await eks.describeIdentityProviderConfig(named)).identityProviderConfig.oidc.status).toBe("ACTIVE");
  await eks.disassociateIdentityProviderConfig(named);
  await expect(eks.describeIdentityProviderConfig(named)).rejects.toThrow("No identity provider");
});

test("a private endpoint is out of reach", async () => {
  const closed = { name, resourcesVpcConfig: { endpointPublicAccess: false } };
  await expect(eks.updateClusterConfig({ ...closed, deletionProtection: true })).rejects.toThrow("Only one type");
  await eks.updateClusterConfig(closed);
  expect((await kubectl("get --raw /version")).code).toBe(1);
  rig.eks.setReachable(name, true);
  expect((await kubectl("get --raw /version")).stdout).toContain('"gitVersion":"v1.36.');
});

test("deletion waits for node groups, and leaves the log group and the controllers' things", async () => {
  const left = await rig.eks.leftovers(name).all();
  await expect(eks.deleteCluster({ name })).rejects.toThrow("nodegroups attached");
  await eks.deleteNodegroup({ clusterName, nodegroupName: "general" });
  const logs = new CloudWatchLogs(rig.clientConfig());
  await logs.deleteLogGroup({ logGroupName: "/aws/eks/demo/cluster" });
  await eks.deleteCluster({ name });
  expect(rig.eks.inventory()).toEqual([]);
  expect((await logs.describeLogGroups({})).logGroups).toMatchObject([{ logGroupName: "/aws/eks/demo/cluster" }]);
  const owned = { Filters: [{ Name: "tag:kubernetes.io/cluster/demo", Values: ["owned"] }] };
  expect((await ec2.describeVolumes(owned)).Volumes).toMatchObject([{ VolumeId: left.volume.volumeId }]);
});
