import {
  DeleteNetworkInterfaceCommand,
  DeleteSecurityGroupCommand,
  DeleteVpcEndpointsCommand,
  EC2Client,
  type IpPermission,
  type NetworkInterface,
  paginateDescribeNetworkInterfaces,
  paginateDescribeSecurityGroups,
  RevokeSecurityGroupEgressCommand,
  RevokeSecurityGroupIngressCommand,
  type SecurityGroup,
} from "@aws-sdk/client-ec2";
import { CLUSTER_NAME_TAG, clusterTag, GUARDDUTY_TAG } from "../../model/names.ts";
import { endpointsIn, inVpc, paged, stateOf } from "../ec2.ts";
import { isNotFound, unless } from "../errors.ts";
import { collect } from "../pages.ts";
import type { Aws } from "../session.ts";
import { tagMap } from "../tags.ts";
import { isOwned } from "./ownership.ts";
import type { Finder, LeftoverScope } from "./types.ts";

export const interfacesIn = (aws: Aws, vpcId?: string): Promise<NetworkInterface[]> =>
  collect(
    // An account can hide what Auto Mode manages from those who do not ask for it.
    paginateDescribeNetworkInterfaces(paged(aws), { ...inVpc(vpcId), IncludeManagedResources: true }),
    (page) => page.NetworkInterfaces,
  );

export const groupsIn = (aws: Aws, vpcId?: string): Promise<SecurityGroup[]> =>
  collect(paginateDescribeSecurityGroups(paged(aws), inVpc(vpcId)), (page) => page.SecurityGroups);

export const networkInterfaces: Finder = async (aws, { name, vpcId }) =>
  (await interfacesIn(aws, vpcId))
    .filter((it) => it.Status === "available" && !it.RequesterManaged && isOwned(tagMap(it.TagSet), name))
    .map(({ NetworkInterfaceId, Description }) => ({
      kind: "network interface",
      id: `${NetworkInterfaceId}`,
      detail: Description || undefined,
      remove: () => aws.client(EC2Client).send(new DeleteNetworkInterfaceCommand({ NetworkInterfaceId })),
    }));

/** GuardDuty's endpoint serves the whole VPC, so it goes only when the VPC does. */
export const guardDutyEndpoints: Finder = async (aws, { vpcId, vpcIsOurs }) =>
  (vpcIsOurs ? await endpointsIn(aws, vpcId) : [])
    .filter((it) => tagMap(it.Tags)[GUARDDUTY_TAG] === "true")
    .map((it) => ({
      kind: "VPC endpoint",
      id: `${it.VpcEndpointId}`,
      detail: "GuardDuty",
      async remove() {
        if (stateOf(it) === "deleting") return;
        const command = new DeleteVpcEndpointsCommand({ VpcEndpointIds: [`${it.VpcEndpointId}`] });
        // This call reports its failures in a successful reply.
        const failure = (await aws.client(EC2Client).send(command)).Unsuccessful?.[0]?.Error;
        if (failure) throw Object.assign(new Error(failure.Message), { name: failure.Code });
      },
    }));

const isForLoadBalancer = (group: SecurityGroup): boolean => group.GroupName?.startsWith("k8s-") ?? false;

/** The security group that EKS makes for a cluster. The digits keep `prod` apart from `prod-2`. */
export const isClusterGroup = ({ GroupName = "" }: { GroupName?: string }, name: string): boolean =>
  GroupName.replace(/-\d+$/, "") === `eks-cluster-sg-${name}`;

export function isLeftover(group: SecurityGroup, { name, vpcIsOurs, spec }: LeftoverScope): boolean {
  const tags = tagMap(group.Tags);
  const brought = [
    ...(spec?.controlPlaneSecurityGroupIds ?? []),
    ...(spec?.nodeGroups.flatMap((it) => (it.type === "fargate" ? [] : it.securityGroupIds)) ?? []),
  ];
  if (group.GroupName === "default" || brought.includes(`${group.GroupId}`)) return false;
  if (vpcIsOurs) return isOwned(tags, name) || tags[GUARDDUTY_TAG] === "true";
  // People tag their own node groups `owned` for the controllers to find, so in their VPC that tag alone is no proof.
  const { eks, autoMode, loadBalancerController } = CLUSTER_NAME_TAG;
  const madeByController =
    isForLoadBalancer(group) ||
    isClusterGroup(group, name) ||
    [eks, autoMode, loadBalancerController].some((key) => key in tags);
  return madeByController && isOwned(tags, name);
}

/** The parts of the rules that refer to one of `groups`, and nothing of the ranges and groups that share a rule with them. */
const referringTo = (groups: SecurityGroup[], rules: IpPermission[] = []): IpPermission[] =>
  rules.flatMap(({ IpProtocol, FromPort, ToPort, UserIdGroupPairs = [] }) =>
    UserIdGroupPairs.filter((pair) => groups.some((group) => group.GroupId === pair.GroupId)).map(({ GroupId }) => ({
      IpProtocol,
      FromPort,
      ToPort,
      UserIdGroupPairs: [{ GroupId }],
    })),
  );

async function revoke(aws: Aws, holder: SecurityGroup, referred: SecurityGroup[]): Promise<void> {
  const ec2 = aws.client(EC2Client);
  const [ingress, egress] = [holder.IpPermissions, holder.IpPermissionsEgress].map((rules) => ({
    GroupId: holder.GroupId,
    IpPermissions: referringTo(referred, rules),
  }));
  if (ingress?.IpPermissions.length) await unless(ec2.send(new RevokeSecurityGroupIngressCommand(ingress)), isNotFound);
  if (egress?.IpPermissions.length) await unless(ec2.send(new RevokeSecurityGroupEgressCommand(egress)), isNotFound);
}

export const securityGroups: Finder = async (aws, scope) => {
  const all = await groupsIn(aws, scope.vpcId);
  const leftovers = all.filter((group) => isLeftover(group, scope));
  const staying = all.filter((group) => !leftovers.includes(group));
  return leftovers.map((group) => {
    const refers = (rules?: IpPermission[]) => referringTo([group], rules).length > 0;
    const holders = staying.filter((other) => refers(other.IpPermissions) || refers(other.IpPermissionsEgress));
    // Controllers let a load balancer in through the nodes' group, which they know by its tag. Any other rule is the user's.
    const isControllers = (holder: SecurityGroup) =>
      isForLoadBalancer(group) && clusterTag(scope.name) in tagMap(holder.Tags) && !refers(holder.IpPermissionsEgress);
    const users = holders.filter((it) => !isControllers(it)).map((it) => `${it.GroupId} (${it.GroupName})`);
    const user = scope.neighbours?.find(({ groups }) => groups?.some(({ GroupId }) => GroupId === group.GroupId));
    return {
      kind: "security group",
      id: `${group.GroupId}`,
      detail: group.GroupName,
      goesWithCluster: isClusterGroup(group, scope.name),
      obstacle: users.length > 0 ? `a rule in ${users.join(", ")} refers to it` : user && `${user.title} uses it`,
      async remove() {
        // Groups that refer to each other can go once each has let go of the others.
        await revoke(
          aws,
          group,
          leftovers.filter((other) => other !== group),
        );
        for (const holder of holders) await revoke(aws, holder, [group]);
        await aws.client(EC2Client).send(new DeleteSecurityGroupCommand({ GroupId: group.GroupId }));
      },
    };
  });
};
