import { randomInt, randomUUID } from "node:crypto";
import { join } from "node:path";
import { startControlPlane } from "../kube/control-plane.ts";
import { Controllers } from "../kube/controllers.ts";
import { tagList } from "./account.ts";
import { authenticate, authorize } from "./authenticator.ts";
import { ifExists } from "./errors.ts";
import { gitVersionOf } from "./instances.ts";
import { onDemandOf } from "./on-demand.ts";
import type { ClusterState } from "./state.ts";
import { inTurn, refresh, settle } from "./sync.ts";
import type { World } from "./world.ts";

/** EKS makes the log group whenever it has something to write and the group is not there. */
export async function writeLogs({ account, data }: ClusterState): Promise<void> {
  if (!data.logging?.clusterLogging?.some(({ enabled }) => enabled)) return;
  await account.logs.createLogGroup({ logGroupName: `/aws/eks/${data.name}/cluster` }).catch((error) => {
    if (error.name !== "ResourceAlreadyExistsException") throw error;
  });
}

async function makeSecurityGroup({ account, data }: ClusterState): Promise<string> {
  const GroupName = `eks-cluster-sg-${data.name}-${randomInt(1e8, 2e9)}`;
  const tags = { Name: GroupName, "aws:eks:cluster-name": data.name, [`kubernetes.io/cluster/${data.name}`]: "owned" };
  const { GroupId = "" } = await account.ec2.createSecurityGroup({
    GroupName,
    VpcId: data.resourcesVpcConfig.vpcId,
    Description:
      "EKS created security group applied to ENI that is attached to EKS Control Plane master nodes, as well as any managed workloads.",
    TagSpecifications: [{ ResourceType: "security-group", Tags: tagList(tags) }],
  });
  await account.ec2.authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: "-1", UserIdGroupPairs: [{ GroupId }] }],
  });
  return GroupId;
}

async function removeInterfaces({ account, interfaces }: ClusterState): Promise<void> {
  for (const NetworkInterfaceId of interfaces.splice(0))
    await ifExists(account.ec2.deleteNetworkInterface({ NetworkInterfaceId }));
}

/** The control plane's two network interfaces, which keep its subnets and security groups from being deleted. */
export async function placeInterfaces(cluster: ClusterState): Promise<void> {
  const { name, resourcesVpcConfig } = cluster.data;
  const { subnetIds, clusterSecurityGroupId = "", securityGroupIds = [] } = resourcesVpcConfig;
  await removeInterfaces(cluster);
  for (const SubnetId of subnetIds.slice(0, 2)) {
    const Groups = [clusterSecurityGroupId, ...securityGroupIds];
    const made = await cluster.account.ec2.createNetworkInterface({
      SubnetId,
      Groups,
      Description: `Amazon EKS ${name}`,
    });
    cluster.interfaces.push(made.NetworkInterface?.NetworkInterfaceId ?? "");
  }
}

export async function buildCluster(world: World, cluster: ClusterState): Promise<void> {
  const { context } = world;
  const { data } = cluster;
  data.resourcesVpcConfig.clusterSecurityGroupId = await makeSecurityGroup(cluster);
  await placeInterfaces(cluster);
  await writeLogs(cluster);
  const kube = await startControlPlane(context, join(context.dir, `kube-${randomUUID()}`), {
    reachable: () => cluster.reachable ?? data.resourcesVpcConfig.endpointPublicAccess ?? true,
    gitVersion: () => gitVersionOf(data.version),
    authenticate: (token) => authenticate(context, cluster, token),
    authorize: (principal, attributes, roles) => authorize(cluster, principal, attributes, roles),
    beforeRequest: () => refresh(world, cluster),
    afterWrite: () => settle(world, cluster),
  });
  cluster.kube = { ...kube, controllers: new Controllers(kube.admin, onDemandOf(cluster)) };
  const domain = cluster.owner.partition === "aws-cn" ? "amazonaws.com.cn" : "amazonaws.com";
  const id = randomUUID().replaceAll("-", "").toUpperCase();
  data.endpoint = kube.endpoint;
  data.certificateAuthority = { data: Buffer.from(kube.ca).toString("base64") };
  data.identity = { oidc: { issuer: `https://oidc.eks.${cluster.region}.${domain}/id/${id}` } };
}

/** As on AWS, the security group stays behind if something still uses it or refers to it. */
export async function demolishCluster(cluster: ClusterState): Promise<void> {
  for (const act of cluster.lastActs) await act();
  await inTurn(cluster, async () => {
    const { kube } = cluster;
    cluster.kube = undefined;
    await kube?.stop();
  });
  await removeInterfaces(cluster);
  const GroupId = cluster.data.resourcesVpcConfig.clusterSecurityGroupId;
  if (!GroupId) return;
  await ifExists(cluster.account.ec2.deleteSecurityGroup({ GroupId })).catch((error) => {
    if (error.name !== "DependencyViolation") throw error;
  });
  await writeLogs(cluster);
}
