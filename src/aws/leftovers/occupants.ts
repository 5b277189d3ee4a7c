import {
  DescribeVpnGatewaysCommand,
  EC2Client,
  type GroupIdentifier,
  type Instance,
  type NetworkInterface,
  paginateDescribeInstances,
  paginateDescribeNatGateways,
  paginateDescribeNetworkAcls,
  paginateDescribeSubnets,
  paginateDescribeVpcPeeringConnections,
  type Tag,
} from "@aws-sdk/client-ec2";
import { GUARDDUTY_TAG, KARPENTER_POOL_TAG, TAG } from "../../model/names.ts";
import { endpointsIn, inVpc, paged, routeTablesIn, where } from "../ec2.ts";
import { collect } from "../pages.ts";
import type { Aws } from "../session.ts";
import { tagMap } from "../tags.ts";
import { orNote } from "./denied.ts";
import { foreignLoadBalancers } from "./load-balancers.ts";
import { groupsIn, interfacesIn, isClusterGroup, isLeftover } from "./network.ts";
import { isOwned } from "./ownership.ts";
import type { LeftoverScope } from "./types.ts";

/** Something in a VPC of ours that no stack holds, and that must go before the VPC can. */
export interface Occupant {
  /** Such as `instance i-0123 (bastion)`. */
  title: string;
  /**
   * A neighbour is someone else's, and `destroy` leaves it. What is the cluster's goes with it. The interface of a pod on
   * Fargate cannot be told from that of another user of the cluster's security group.
   */
  owner: "neighbour" | "cluster" | "unknown";
  /** AWS removes an interface by itself some minutes after whatever held it. */
  isInterface?: boolean;
  /** The security groups of an instance or an interface. */
  groups?: GroupIdentifier[];
}

type VpcScope = LeftoverScope & { vpcId: string };

const titled = (kind: string, id?: string, detail?: string): string => `${kind} ${id}${detail ? ` (${detail})` : ""}`;
const neighbour = (title: string): Occupant => ({ title, owner: "neighbour" });
const hasOurTag = (tags: Tag[] | undefined, name: string): boolean => tagMap(tags)[TAG.cluster] === name;

/** The ownership tag alone is on nodes that were made by hand too, which nothing here removes. */
function instanceOccupant({ InstanceId, Tags, Operator, SecurityGroups: groups }: Instance, name: string): Occupant {
  const tags = tagMap(Tags);
  const isOurs = hasOurTag(Tags, name) || (isOwned(tags, name) && (KARPENTER_POOL_TAG in tags || Operator?.Managed));
  return { title: titled("instance", InstanceId, tags.Name), owner: isOurs ? "cluster" : "neighbour", groups };
}

function interfaceOccupant(
  eni: NetworkInterface,
  aws: Aws,
  { name, spec }: VpcScope,
  seesBalancers: boolean,
): Occupant {
  const { NetworkInterfaceId, Description = "", InterfaceType, TagSet, Groups = [], OwnerId = aws.account } = eni;
  const [, cluster] = /^Amazon EKS (\S+)$/.exec(Description) ?? [];
  if (cluster && cluster !== name) return neighbour(`cluster ${cluster}`);

  const title = titled("network interface", NetworkInterfaceId, Description || InterfaceType);
  const owned = (owner: Occupant["owner"]): Occupant => ({ title, owner, isInterface: true, groups: Groups });
  if (OwnerId !== aws.account) return owned("neighbour");
  if (cluster || hasOurTag(TagSet, name) || isOwned(tagMap(TagSet), name)) return owned("cluster");
  // Other people's load balancers are named as such.
  if (Description.startsWith("ELB ")) return owned(seesBalancers ? "cluster" : "unknown");
  const mayBePod =
    spec?.nodeGroups.some(({ type }) => type === "fargate") && Groups.some((group) => isClusterGroup(group, name));
  return owned(mayBePod ? "unknown" : "neighbour");
}

/** Through these, other networks reach the VPC without holding an interface in it. A transit gateway does hold one. */
async function peerings(aws: Aws, vpcId: string): Promise<string[]> {
  const pages = paginateDescribeVpcPeeringConnections(paged(aws), {});
  return (await collect(pages, (page) => page.VpcPeeringConnections)).flatMap((peering) => {
    const ends = [peering.RequesterVpcInfo?.VpcId, peering.AccepterVpcInfo?.VpcId];
    // Anyone can ask for a peering, so one that was never accepted does not count.
    if (!ends.includes(vpcId) || !["provisioning", "active"].includes(`${peering.Status?.Code}`)) return [];
    return titled("peering", peering.VpcPeeringConnectionId, `with ${ends.find((end) => end !== vpcId)}`);
  });
}

async function vpnGateways(aws: Aws, vpcId: string): Promise<string[]> {
  const command = new DescribeVpnGatewaysCommand(where("attachment.vpc-id", vpcId));
  const { VpnGateways = [] } = await aws.client(EC2Client).send(command);
  return VpnGateways.filter((it) =>
    it.VpcAttachments?.some(({ VpcId, State }) => VpcId === vpcId && State !== "detached"),
  ).map((it) => titled("VPN gateway", it.VpnGatewayId));
}

/** Subnets, route tables and network ACLs that someone has added. */
async function foreignLayout(aws: Aws, { name, vpcId }: VpcScope): Promise<string[]> {
  const [subnets, tables, acls] = await Promise.all([
    collect(paginateDescribeSubnets(paged(aws), inVpc(vpcId)), (page) => page.Subnets),
    routeTablesIn(aws, vpcId),
    collect(paginateDescribeNetworkAcls(paged(aws), inVpc(vpcId)), (page) => page.NetworkAcls),
  ]);
  return [
    ...subnets.filter((it) => !hasOurTag(it.Tags, name)).map((it) => titled("subnet", it.SubnetId, it.CidrBlock)),
    ...tables
      .filter((it) => !hasOurTag(it.Tags, name) && !it.Associations?.some((association) => association.Main))
      .map((it) => titled("route table", it.RouteTableId)),
    ...acls.filter((it) => !it.IsDefault).map((it) => titled("network ACL", it.NetworkAclId)),
  ];
}

/** All that stands in a VPC of ours, or is joined to it, apart from what the stacks declare. */
export async function findOccupants(aws: Aws, scope: VpcScope, notes = new Set<string>()): Promise<Occupant[]> {
  const { name, vpcId } = scope;
  const denied = (what: string): string =>
    `These credentials may not list ${what}, so destroy cannot tell whether anyone else has one in ${vpcId}.`;
  const instancePages = paginateDescribeInstances(paged(aws), { ...inVpc(vpcId), IncludeManagedResources: true });
  const [reservations, interfaces, groups, endpoints, gateways, ...others] = await Promise.all([
    orNote(
      collect(instancePages, (page) => page.Reservations),
      notes,
      denied("instances"),
    ),
    interfacesIn(aws, vpcId),
    groupsIn(aws, vpcId),
    endpointsIn(aws, vpcId),
    collect(paginateDescribeNatGateways(paged(aws), { Filter: inVpc(vpcId).Filters }), (page) => page.NatGateways),
    orNote(foreignLoadBalancers(aws, scope), notes, denied("load balancers")),
    orNote(peerings(aws, vpcId), notes, denied("VPC peerings")),
    orNote(vpnGateways(aws, vpcId), notes, denied("VPN gateways")),
    foreignLayout(aws, scope),
  ]);
  const instances = reservations.flatMap((it) => it.Instances ?? []).filter((it) => it.State?.Name !== "terminated");
  const accountedFor = new Set([
    ...endpoints.flatMap((it) => it.NetworkInterfaceIds ?? []),
    ...gateways.flatMap((it) => it.NatGatewayAddresses ?? []).map((address) => address.NetworkInterfaceId),
  ]);
  const instanceIds = new Set(instances.map((it) => it.InstanceId));
  const occupants: Occupant[] = [
    ...interfaces
      .filter((it) => !accountedFor.has(it.NetworkInterfaceId) && !instanceIds.has(it.Attachment?.InstanceId))
      .map((it) => interfaceOccupant(it, aws, scope, !notes.has(denied("load balancers")))),
    ...instances.map((it) => instanceOccupant(it, name)),
    ...others.flat().map(neighbour),
    ...gateways
      .filter((it) => !hasOurTag(it.Tags, name) && it.State !== "deleted" && it.State !== "failed")
      .map((it) => neighbour(titled("NAT gateway", it.NatGatewayId))),
    ...endpoints
      .filter((it) => !hasOurTag(it.Tags, name))
      .map(
        (it): Occupant => ({
          title: titled("VPC endpoint", it.VpcEndpointId, it.ServiceName),
          owner: tagMap(it.Tags)[GUARDDUTY_TAG] === "true" ? "cluster" : "neighbour",
        }),
      ),
    ...groups
      .filter((it) => !hasOurTag(it.Tags, name) && it.GroupName !== "default")
      .map(
        (it): Occupant => ({
          title: titled("security group", it.GroupId, it.GroupName),
          owner: isLeftover(it, scope) ? "cluster" : "neighbour",
        }),
      ),
  ];
  // A control plane has several interfaces.
  return [...new Map(occupants.map((it) => [it.title, it])).values()];
}

export const neighboursAmong = (occupants: Occupant[]): Occupant[] =>
  occupants.filter(({ owner }) => owner === "neighbour");
