import {
  DeleteTagsCommand,
  DescribeAddressesCommand,
  DescribeNatGatewaysCommand,
  DescribeRouteTablesCommand,
  DescribeVpcEndpointsCommand,
  EC2Client,
  type Filter,
  paginateDescribeLaunchTemplates,
  paginateDescribeNatGateways,
  paginateDescribeTags,
  paginateDescribeVpcEndpoints,
} from "@aws-sdk/client-ec2";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";

// The calls to EC2 that the resources table makes. They stand apart so that only a run that needs them loads its client.

type Tags = Record<string, string>;

const filter = (Name: string, value: string): Filter => ({ Name, Values: [value] });
const tagFilters = (tags: Tags): Filter[] => Object.entries(tags).map(([key, value]) => filter(`tag:${key}`, value));
const paging = (aws: Aws) => ({ client: aws.client(EC2Client) });

/** The ids of all that has this tag, of one `kind` (such as `vpc`) or of any. */
export function idsTagged(aws: Aws, key: string, value: string, kind?: string): Promise<string[]> {
  const Filters = [...(kind ? [filter("resource-type", kind)] : []), filter("key", key), filter("value", value)];
  return collect(paginateDescribeTags(paging(aws), { Filters }), (page) =>
    page.Tags?.flatMap(({ ResourceId }) => ResourceId ?? []),
  );
}

export const removeTags = (aws: Aws, id: string, keys: string[]): Promise<unknown> =>
  aws.client(EC2Client).send(new DeleteTagsCommand({ Resources: [id], Tags: keys.map((Key) => ({ Key })) }));

export async function findAddress(aws: Aws, tags: Tags): Promise<string | undefined> {
  const { Addresses } = await aws.client(EC2Client).send(new DescribeAddressesCommand({ Filters: tagFilters(tags) }));
  return Addresses?.[0]?.AllocationId;
}

/** A deleted gateway stays listed, with its tags, for about an hour. */
export async function findNatGateway(aws: Aws, subnetId: string, tags: Tags): Promise<string | undefined> {
  const Filter = [filter("subnet-id", subnetId), ...tagFilters(tags)];
  const all = await collect(paginateDescribeNatGateways(paging(aws), { Filter }), (page) => page.NatGateways);
  return all.find(({ State }) => State === "pending" || State === "available")?.NatGatewayId;
}

export const natGatewayState = async (aws: Aws, id: string): Promise<string | undefined> =>
  (await aws.client(EC2Client).send(new DescribeNatGatewaysCommand({ NatGatewayIds: [id] }))).NatGateways?.[0]?.State;

/** A deleted endpoint stays listed, with its tags, for about an hour. */
export async function findEndpoint(aws: Aws, vpcId: string, tags: Tags): Promise<string | undefined> {
  const Filters = [filter("vpc-id", vpcId), ...tagFilters(tags)];
  const all = await collect(paginateDescribeVpcEndpoints(paging(aws), { Filters }), (page) => page.VpcEndpoints);
  return all.find(({ State = "" }) => !/^delet/i.test(State))?.VpcEndpointId;
}

export async function endpointState(aws: Aws, id: string): Promise<string | undefined> {
  const { VpcEndpoints } = await aws.client(EC2Client).send(new DescribeVpcEndpointsCommand({ VpcEndpointIds: [id] }));
  return VpcEndpoints?.[0]?.State;
}

export async function findAssociation(aws: Aws, tableId: string, subnetId: string): Promise<string | undefined> {
  const { RouteTables } = await aws
    .client(EC2Client)
    .send(new DescribeRouteTablesCommand({ RouteTableIds: [tableId] }));
  return RouteTables?.[0]?.Associations?.find(({ SubnetId }) => SubnetId === subnetId)?.RouteTableAssociationId;
}

export async function findLaunchTemplate(aws: Aws, name: string): Promise<string | undefined> {
  const pages = paginateDescribeLaunchTemplates(paging(aws), { LaunchTemplateNames: [name] });
  return (await collect(pages, (page) => page.LaunchTemplates))[0]?.LaunchTemplateId;
}
