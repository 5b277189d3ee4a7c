import {
  DescribeAddressesCommand,
  DescribeRouteTablesCommand,
  EC2Client,
  paginateDescribeLaunchTemplates,
  paginateDescribeNatGateways,
  paginateDescribeTags,
  paginateDescribeVpcEndpoints,
} from "@aws-sdk/client-ec2";
import { EKSClient, paginateListPodIdentityAssociations } from "@aws-sdk/client-eks";
import { DescribeKeyCommand, KMSClient, ListResourceTagsCommand, paginateListKeys } from "@aws-sdk/client-kms";
import { GetQueueUrlCommand, QueueDoesNotExist, SQSClient } from "@aws-sdk/client-sqs";
import { isDenied, isNotFound, unless } from "../../aws/errors.ts";
import { collect } from "../../aws/pages.ts";
import type { Aws } from "../../aws/session.ts";
import { TAG } from "../../model/names.ts";
import { type ResourceType, TYPE } from "../../programs/types.ts";
import type { Properties, StateResource } from "../../state/checkpoint.ts";

type Found = string | undefined;
type Finder = (inputs: Properties, aws: Aws) => Found | Promise<Found>;

const filter = (Name: string, value: string) => ({ Name, Values: [value] });
const byName: Finder = ({ name }) => name;

/**
 * Tags are set in the call that creates, and our `Name` differs for each cluster and resource of a kind. A released
 * cluster's resources keep that one, and lose the other.
 */
const OUR_TAGS = ["Name", TAG.cluster];
const ours = (tags: Properties) => OUR_TAGS.map((key) => filter(`tag:${key}`, tags[key]));

const byTag =
  (kind: string): Finder =>
  async ({ tags }, aws) => {
    const [named = [], owned = []] = await Promise.all(
      OUR_TAGS.map((key) => {
        const Filters = [filter("resource-type", kind), filter("key", key), filter("value", tags[key])];
        const pages = paginateDescribeTags({ client: aws.client(EC2Client) }, { Filters });
        return collect(pages, (page) => page.Tags?.flatMap(({ ResourceId }) => ResourceId ?? []));
      }),
    );
    return named.find((id) => owned.includes(id));
  };

/** The provider's id for each kind, from the inputs of its create. One that follows from a name needs no look-up. */
const FINDERS: Record<Exclude<ResourceType, typeof TYPE.stack>, Finder> = {
  [TYPE.role]: byName,
  [TYPE.instanceProfile]: byName,
  [TYPE.roleAttachment]: ({ role, policyArn }) => `${role}/${policyArn}`,
  [TYPE.rolePolicy]: ({ role, name }) => `${role}:${name}`,
  [TYPE.oidcProvider]: ({ url }, aws) =>
    `arn:${aws.partition}:iam::${aws.account}:oidc-provider/${url.replace("https://", "")}`,

  [TYPE.vpc]: byTag("vpc"),
  [TYPE.subnet]: byTag("subnet"),
  [TYPE.internetGateway]: byTag("internet-gateway"),
  [TYPE.egressGateway]: byTag("egress-only-internet-gateway"),
  [TYPE.routeTable]: byTag("route-table"),
  [TYPE.securityGroup]: byTag("security-group"),
  [TYPE.ingressRule]: byTag("security-group-rule"),
  [TYPE.route]: (inputs) => `${inputs.routeTableId}_${inputs.destinationCidrBlock ?? inputs.destinationIpv6CidrBlock}`,
  [TYPE.ec2Tag]: ({ resourceId, key }) => `${resourceId},${key}`,
  async [TYPE.address]({ tags }, aws) {
    const read = new DescribeAddressesCommand({ Filters: ours(tags) });
    return (await aws.client(EC2Client).send(read)).Addresses?.[0]?.AllocationId;
  },
  // Deleted gateways and endpoints stay listed, with their tags, for about an hour.
  async [TYPE.natGateway]({ subnetId, tags }, aws) {
    const Filter = [filter("subnet-id", subnetId), ...ours(tags)];
    const all = await collect(
      paginateDescribeNatGateways({ client: aws.client(EC2Client) }, { Filter }),
      (page) => page.NatGateways,
    );
    return all.find(({ State }) => State === "pending" || State === "available")?.NatGatewayId;
  },
  async [TYPE.endpoint]({ vpcId, tags }, aws) {
    const Filters = [filter("vpc-id", vpcId), ...ours(tags)];
    const all = await collect(
      paginateDescribeVpcEndpoints({ client: aws.client(EC2Client) }, { Filters }),
      (page) => page.VpcEndpoints,
    );
    return all.find(({ State = "" }) => !/^delet/i.test(State))?.VpcEndpointId;
  },
  async [TYPE.routeTableAssociation]({ routeTableId, subnetId }, aws) {
    const { RouteTables } = await aws
      .client(EC2Client)
      .send(new DescribeRouteTablesCommand({ RouteTableIds: [routeTableId] }));
    return RouteTables?.[0]?.Associations?.find(({ SubnetId }) => SubnetId === subnetId)?.RouteTableAssociationId;
  },
  async [TYPE.launchTemplate]({ name }, aws) {
    const pages = paginateDescribeLaunchTemplates({ client: aws.client(EC2Client) }, { LaunchTemplateNames: [name] });
    return (await collect(pages, (page) => page.LaunchTemplates))[0]?.LaunchTemplateId;
  },
  [TYPE.keyPair]: ({ keyName }) => keyName,
  [TYPE.autoScalingGroup]: byName,

  async [TYPE.key]({ description, tags }, aws) {
    const client = aws.client(KMSClient);
    for (const { KeyId } of await collect(paginateListKeys({ client }, {}), (page) => page.Keys)) {
      const key = (await unless(client.send(new DescribeKeyCommand({ KeyId })), isDenied, isNotFound))?.KeyMetadata;
      if (key?.Description !== description || key?.KeyState !== "Enabled") continue;
      const { Tags = [] } = await client.send(new ListResourceTagsCommand({ KeyId }));
      const has = (name: string): boolean => Tags.some((tag) => tag.TagKey === name && tag.TagValue === tags[name]);
      if (OUR_TAGS.every(has)) return KeyId;
    }
    return undefined;
  },
  [TYPE.logGroup]: byName,
  async [TYPE.queue]({ name }, aws) {
    const read = aws.client(SQSClient).send(new GetQueueUrlCommand({ QueueName: name }));
    return (await unless(read, (error) => error instanceof QueueDoesNotExist))?.QueueUrl;
  },
  [TYPE.queuePolicy]: ({ queueUrl }) => queueUrl,
  [TYPE.eventRule]: byName,
  [TYPE.eventTarget]: ({ rule, targetId }) => `${rule}-${targetId}`,

  [TYPE.cluster]: byName,
  [TYPE.nodeGroup]: ({ clusterName, nodeGroupName }) => `${clusterName}:${nodeGroupName}`,
  [TYPE.fargateProfile]: ({ clusterName, fargateProfileName }) => `${clusterName}:${fargateProfileName}`,
  [TYPE.addon]: ({ clusterName, addonName }) => `${clusterName}:${addonName}`,
  [TYPE.capability]: ({ clusterName, capabilityName }) => `${clusterName},${capabilityName}`,
  [TYPE.identityProvider]: ({ clusterName, oidc }) => `${clusterName}:${oidc.identityProviderConfigName}`,
  [TYPE.accessEntry]: ({ clusterName, principalArn }) => `${clusterName}:${principalArn}`,
  [TYPE.accessPolicy]: ({ clusterName, principalArn, policyArn }) => `${clusterName}#${principalArn}#${policyArn}`,
  async [TYPE.podIdentity]({ clusterName, namespace, serviceAccount }, aws) {
    const pages = paginateListPodIdentityAssociations(
      { client: aws.client(EKSClient) },
      { clusterName, namespace, serviceAccount },
    );
    return (await collect(pages, (page) => page.associations))[0]?.associationId;
  },
};

/** The outputs by which the provider can read what a create may have made. Undefined if it made nothing. */
export async function identify(aws: Aws, { type, inputs = {} }: StateResource): Promise<{ id: string } | undefined> {
  const id = await unless(Promise.resolve(FINDERS[type as keyof typeof FINDERS](inputs, aws)), isNotFound);
  return id === undefined ? undefined : { id, ...(type === TYPE.podIdentity && { associationId: id }) };
}
