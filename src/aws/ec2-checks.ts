import {
  DescribeAddressesCommand,
  DescribeKeyPairsCommand,
  DescribeVpcAttributeCommand,
  DescribeVpcBlockPublicAccessOptionsCommand,
  EC2Client,
  GetEbsDefaultKmsKeyIdCommand,
  paginateDescribeInstances,
  paginateDescribeInternetGateways,
  paginateDescribeSecurityGroupRules,
  paginateDescribeSecurityGroups,
  paginateDescribeVpcs,
  type SecurityGroupRule,
  type Tag,
} from "@aws-sdk/client-ec2";
import { TAG } from "../model/names.ts";
import { endpointsIn, paged, stateOf, where } from "./ec2.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";
import { tagMap } from "./tags.ts";

/** What only the checks read of EC2. */

/** Those of the two DNS attributes that nodes need and the VPC has off. */
export async function dnsTurnedOff(aws: Aws, VpcId: string): Promise<string[]> {
  const attributes = ["enableDnsSupport", "enableDnsHostnames"] as const;
  const replies = await Promise.all(
    attributes.map((Attribute) => aws.client(EC2Client).send(new DescribeVpcAttributeCommand({ VpcId, Attribute }))),
  );
  const values = [replies[0]?.EnableDnsSupport?.Value, replies[1]?.EnableDnsHostnames?.Value];
  return attributes.filter((_, index) => values[index] === false);
}

/** The names of the services that the VPC has working endpoints for. */
export const servicesIn = async (aws: Aws, vpcId: string): Promise<string[]> =>
  (await endpointsIn(aws, vpcId))
    .filter((endpoint) => ["available", "pending"].includes(stateOf(endpoint)))
    .map(({ ServiceName = "" }) => ServiceName);

/** Whether VPC Block Public Access stops traffic out of a new VPC, that of NAT gateways included. */
export async function blocksTheWayOut(aws: Aws): Promise<boolean> {
  const reply = await aws.client(EC2Client).send(new DescribeVpcBlockPublicAccessOptionsCommand({}));
  return reply.VpcBlockPublicAccessOptions?.InternetGatewayBlockMode === "block-bidirectional";
}

/** The key that the account has chosen for encrypted volumes that name none, unless it is AWS's own. */
export async function defaultDiskKey(aws: Aws): Promise<string | undefined> {
  const { KmsKeyId } = await aws.client(EC2Client).send(new GetEbsDefaultKmsKeyIdCommand({}));
  return KmsKeyId?.endsWith("alias/aws/ebs") ? undefined : KmsKeyId;
}

export async function vpcOfSecurityGroup(aws: Aws, id: string): Promise<string | undefined> {
  const pages = paginateDescribeSecurityGroups({ client: aws.client(EC2Client) }, where("group-id", id));
  return (await collect(pages, (page) => page.SecurityGroups))[0]?.VpcId;
}

export async function ingressRules(aws: Aws, groupId: string): Promise<SecurityGroupRule[]> {
  const pages = paginateDescribeSecurityGroupRules({ client: aws.client(EC2Client) }, where("group-id", groupId));
  return (await collect(pages, (page) => page.SecurityGroupRules)).filter(({ IsEgress }) => !IsEgress);
}

export async function hasKeyPair(aws: Aws, name: string): Promise<boolean> {
  const { KeyPairs = [] } = await aws.client(EC2Client).send(new DescribeKeyPairsCommand(where("key-name", name)));
  return KeyPairs.length > 0;
}

export type Counted = "vpcs" | "internetGateways" | "addresses";

/** How many count against the account's quota, and how many of those are the cluster's. */
export async function networkUse(aws: Aws, kind: Counted, cluster: string): Promise<{ used: number; ours: number }> {
  const client = aws.client(EC2Client);
  const list: Record<Counted, () => Promise<{ OwnerId?: string; Tags?: Tag[] }[]>> = {
    vpcs: () => collect(paginateDescribeVpcs({ client }, {}), (page) => page.Vpcs),
    internetGateways: () => collect(paginateDescribeInternetGateways({ client }, {}), (page) => page.InternetGateways),
    // Addresses from a customer's own pool, and those that a service manages, do not count.
    addresses: async () =>
      ((await client.send(new DescribeAddressesCommand({}))).Addresses ?? []).filter(
        ({ PublicIpv4Pool = "amazon", ServiceManaged }) => PublicIpv4Pool === "amazon" && !ServiceManaged,
      ),
  };
  const owned = (await list[kind]()).filter(({ OwnerId = aws.account }) => OwnerId === aws.account);
  return { used: owned.length, ours: owned.filter(({ Tags }) => tagMap(Tags)[TAG.cluster] === cluster).length };
}

export async function runningInstances(aws: Aws): Promise<{ type: string; spot: boolean }[]> {
  const pages = paginateDescribeInstances(paged(aws, 1000), {
    Filters: [{ Name: "instance-state-name", Values: ["pending", "running"] }],
  });
  return (await collect(pages, (page) => page.Reservations))
    .flatMap((reservation) => reservation.Instances ?? [])
    .filter(({ InstanceLifecycle }) => InstanceLifecycle !== "capacity-block")
    .map(({ InstanceType, InstanceLifecycle }) => ({ type: InstanceType ?? "", spot: InstanceLifecycle === "spot" }));
}
