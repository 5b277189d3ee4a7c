import type { RouteTable, VpcEndpoint } from "@aws-sdk/client-ec2";
import ipaddr from "ipaddr.js";
import type { Workload } from "../kube/objects.ts";
import { workingEntry } from "./access.ts";
import { type Boot, lacksCapacity } from "./instances.ts";
import type { ClusterState, Member } from "./state.ts";
import type { World } from "./world.ts";

export const NO_ENTRY = "its role has no working access entry of the right type";

/** From launch to Ready. A managed group's wait is part of its own duration. */
const BOOT_SECONDS = 60;
const NETWORK_PLUGINS = ["aws-node", "cilium", "calico-node"];

const NODE_SERVICES = ["ec2", "ecr.api", "ecr.dkr", "s3"];

const serves = ({ ServiceName = "" }: VpcEndpoint, name: string): boolean =>
  ServiceName.replace(/\.cn$/, "").endsWith(`.${name}`);

const defaultRoute = (table: RouteTable | undefined) =>
  table?.Routes?.find(
    ({ DestinationCidrBlock, State }) => DestinationCidrBlock === "0.0.0.0/0" && State !== "blackhole",
  );

export const isPublic = (table: RouteTable | undefined): boolean =>
  defaultRoute(table)?.GatewayId?.startsWith("igw-") ?? false;

/** Reads what decides whether nodes can join, each thing at most once. Make a new one for each look. */
export class Inspector {
  private readonly reads = new Map<string, Promise<unknown>>();
  private readonly inVpc: { Name: string; Values: string[] }[];

  constructor(private readonly cluster: ClusterState) {
    this.inVpc = [{ Name: "vpc-id", Values: [cluster.data.resourcesVpcConfig.vpcId] }];
  }

  private once<T>(key: string, read: () => Promise<T>): Promise<T> {
    if (!this.reads.has(key)) this.reads.set(key, read());
    return this.reads.get(key) as Promise<T>;
  }

  async tableOf(subnetId: string | undefined): Promise<RouteTable | undefined> {
    const { account, data } = this.cluster;
    return (await this.once("routes", () => account.routeTables(data.resourcesVpcConfig.vpcId)))(subnetId);
  }

  private async reachesInternet(subnetId: string | undefined, publicAddress: boolean | undefined): Promise<boolean> {
    const { account, data } = this.cluster;
    const table = await this.tableOf(subnetId);
    const route = defaultRoute(table);
    if (isPublic(table)) {
      const subnets = await this.once("subnets", () => account.subnetsOf(data.resourcesVpcConfig.vpcId));
      return publicAddress ?? subnets.some((one) => one.SubnetId === subnetId && one.MapPublicIpOnLaunch);
    }
    if (!route?.NatGatewayId) return route !== undefined;
    const { NatGateways } = await this.once("nat", () => account.ec2.describeNatGateways({ Filter: this.inVpc }));
    const gateway = NatGateways?.find(({ NatGatewayId }) => NatGatewayId === route.NatGatewayId);
    return (
      gateway?.State === "available" &&
      (gateway.ConnectivityType === "private" || isPublic(await this.tableOf(gateway.SubnetId)))
    );
  }

  private async endpoints(): Promise<VpcEndpoint[]> {
    const { ec2 } = this.cluster.account;
    const { VpcEndpoints = [] } = await this.once("endpoints", () => ec2.describeVpcEndpoints({ Filters: this.inVpc }));
    return VpcEndpoints.filter(({ State }) => State?.toLowerCase() === "available");
  }

  /** Why something in a subnet cannot reach the services that a node needs. */
  async routeProblem(
    subnetId: string | undefined,
    publicAddress: boolean | undefined,
    services: string[],
  ): Promise<string | undefined> {
    if (await this.reachesInternet(subnetId, publicAddress)) return undefined;
    const tableId = (await this.tableOf(subnetId))?.RouteTableId ?? "";
    const usable = (await this.endpoints()).filter(({ VpcEndpointType, RouteTableIds, PrivateDnsEnabled }) =>
      VpcEndpointType === "Interface" ? PrivateDnsEnabled : RouteTableIds?.includes(tableId),
    );
    const missing = services.filter((name) => !usable.some((endpoint) => serves(endpoint, name)));
    if (missing.length > 0) return `${subnetId} has no route out, and no endpoint for ${missing.join(", ")}`;
    return this.cluster.data.resourcesVpcConfig.endpointPrivateAccess
      ? undefined
      : `${subnetId} has no route to the public endpoint`;
  }

  /** Whether one of some security groups lets an instance in on port 443. */
  private async admits(groupIds: (string | undefined)[], { securityGroups, machine }: Boot): Promise<boolean> {
    const { ec2 } = this.cluster.account;
    const { SecurityGroups = [] } = await this.once("groups", () =>
      ec2.describeSecurityGroups({ Filters: this.inVpc }),
    );
    const address = ipaddr.IPv4.parse(machine.address ?? "0.0.0.0");
    return SecurityGroups.filter(({ GroupId }) => groupIds.includes(GroupId))
      .flatMap(({ IpPermissions = [] }) => IpPermissions)
      .filter(({ IpProtocol, FromPort = 0, ToPort = 0 }) => IpProtocol === "-1" || (FromPort <= 443 && ToPort >= 443))
      .some(
        ({ UserIdGroupPairs = [], IpRanges = [] }) =>
          UserIdGroupPairs.some(({ GroupId = "" }) => securityGroups.includes(GroupId)) ||
          IpRanges.some(({ CidrIp = "" }) => address.match(ipaddr.IPv4.parseCIDR(CidrIp))),
      );
  }

  /** Inside the VPC, private DNS sends a node to the cluster's private endpoint and to any interface endpoints. */
  private async firewallProblem(boot: Boot): Promise<string | undefined> {
    const {
      endpointPrivateAccess,
      clusterSecurityGroupId,
      securityGroupIds = [],
    } = this.cluster.data.resourcesVpcConfig;
    if (endpointPrivateAccess && !(await this.admits([clusterSecurityGroupId, ...securityGroupIds], boot))) {
      return "the cluster's security groups do not admit it on port 443";
    }
    for (const endpoint of await this.endpoints()) {
      const { PrivateDnsEnabled, Groups = [], ServiceName } = endpoint;
      if (!PrivateDnsEnabled || !NODE_SERVICES.some((name) => serves(endpoint, name))) continue;
      if (
        await this.admits(
          Groups.map(({ GroupId }) => GroupId),
          boot,
        )
      )
        continue;
      return `the security groups of the endpoint for ${ServiceName} do not admit it on port 443`;
    }
    return undefined;
  }

  private async policyProblem(roleArn: string, actions: string[]): Promise<string | undefined> {
    const missing = await this.once(`${roleArn} ${actions}`, () => this.cluster.account.lacks(roleArn, actions));
    return missing.length > 0 ? `${roleArn} is not allowed ${missing.join(", ")}` : undefined;
  }

  async hasEntry(roleArn: string | undefined, ...types: string[]): Promise<boolean> {
    const entry = roleArn ? await this.once(roleArn, () => workingEntry(this.cluster, roleArn)) : undefined;
    return types.includes(entry?.data.type ?? "");
  }

  async joinProblem(boot: Boot): Promise<string | undefined> {
    return (
      boot.fault ??
      (await this.routeProblem(boot.subnetId, boot.publicAddress, NODE_SERVICES)) ??
      (await this.firewallProblem(boot)) ??
      (await this.policyProblem(boot.roleArn ?? "none", ["ec2:DescribeInstances", "ecr:BatchGetImage"]))
    );
  }

  /** aws-node takes its credentials from a pod identity, an IRSA role or the node's role. */
  async networkProblem(boot: Boot): Promise<string | undefined> {
    const { kube, data, addons, associations } = this.cluster;
    const daemonSets = await this.once(
      "daemonSets",
      async () => (await kube?.admin.list<Workload>("/apis/apps/v1/daemonsets")) ?? [],
    );
    const runs = (name: string): boolean => daemonSets.some(({ metadata }) => metadata.name === name);
    if (!NETWORK_PLUGINS.some(runs)) return "the cluster has no network plugin";
    if (!runs("aws-node") || boot.windows) return undefined;
    const identity = [...associations.values()].find(({ serviceAccount }) => serviceAccount === "aws-node");
    if (identity && !runs("eks-pod-identity-agent")) return "vpc-cni has a pod identity, and the agent is missing";
    const webRole = addons.get("vpc-cni")?.data.serviceAccountRoleArn;
    const services = identity ? ["eks-auth"] : webRole ? ["sts"] : [];
    const action =
      data.kubernetesNetworkConfig?.ipFamily === "ipv6" ? "ec2:AssignIpv6Addresses" : "ec2:AssignPrivateIpAddresses";
    return (
      (await this.routeProblem(boot.subnetId, boot.publicAddress, services)) ??
      (await this.policyProblem(identity?.roleArn ?? webRole ?? boot.roleArn ?? "none", [action]))
    );
  }
}

async function advance(world: World, inspector: Inspector, member: Member): Promise<string | undefined> {
  const { boot } = member;
  boot.ineligible &&= world.freePlan;
  if (boot.ineligible) return `the free plan does not launch ${boot.instanceType}`;
  boot.unlaunched &&= lacksCapacity(world, boot.instanceType);
  if (boot.unlaunched) return `there is no capacity for ${boot.instanceType}`;
  if (!boot.managed && Date.now() < boot.launchedAt + world.scaled(BOOT_SECONDS)) return "it is still starting";
  const problem = member.joined ? undefined : await inspector.joinProblem(boot);
  if (problem) return problem;
  // A Windows entry has all that a Linux one has.
  if (!(await inspector.hasEntry(boot.roleArn, "EC2_WINDOWS", boot.windows ? "EC2_WINDOWS" : "EC2_LINUX")))
    return NO_ENTRY;
  member.joined = true;
  const networkProblem = member.hasNetwork ? undefined : await inspector.networkProblem(boot);
  member.hasNetwork = !networkProblem;
  return networkProblem;
}

/** Takes each instance as far as it can get. As on AWS, one that has joined outlives its route but not its entry. */
export async function joinMembers(world: World, cluster: ClusterState): Promise<void> {
  const inspector = new Inspector(cluster);
  for (const member of cluster.members.values()) member.problem = await advance(world, inspector, member);
}
