import { logGroupName, namePrefix } from "../../model/names.ts";
import { allow, arnIn, literal, type Place, type Statement } from "../../model/statements.ts";
import { actions } from "../../resolve/roles.ts";

export const eksResources = (place: Place): string[] =>
  [
    `cluster/${place.name}`,
    ...[
      "nodegroup",
      "fargateprofile",
      "addon",
      "access-entry",
      "podidentityassociation",
      "capability",
      "identityproviderconfig",
    ].map((type) => `${type}/${place.name}/*`),
  ].map(arnIn(place, "eks"));

/** Some of CloudWatch's actions take the ARN with `:*` and some without. */
export const logGroupResources = (place: Place): string[] =>
  ["", ":*"].map((end) => arnIn(place, "logs")(`log-group:${logGroupName(place.name)}${end}`));

export const queueResource = (place: Place): string => arnIn(place, "sqs")(`${namePrefix(place)}*`);
export const ruleResource = (place: Place): string => arnIn(place, "events")(`rule/${namePrefix(place)}*`);

/** Undefined when the state is not in S3. */
export function stateResources(
  place: Place,
): { bucket: string; name: string; archive: string; own: string; records: string } | undefined {
  const [, name, prefix = ""] = /^s3:\/\/([^/?]+)\/?(.*?)\/*$/.exec(place.state) ?? [];
  if (!name) return undefined;
  const bucket = `arn:${place.partition}:s3:::${name}`;
  const all = [bucket, literal(prefix)].filter(Boolean).join("/");
  const key = `${place.region}/${place.name}/*`;
  return {
    bucket,
    name,
    own: `${all}/${key}`,
    archive: `${all}/released/${key}`,
    records: `${all}/${place.region}/*/record.json`,
  };
}

/** What the checks, `status` and the provider's refresh read: settings, and no data but the cluster's state and its neighbours' records. */
export function readStatements(place: Place): Statement[] {
  const { partition, region } = place;
  const state = stateResources(place);
  return [
    ...allow(
      "ReadWhatAwsCannotScope",
      [
        ...actions(
          "ec2",
          `DescribeAddresses DescribeAddressesAttribute DescribeAvailabilityZones DescribeEgressOnlyInternetGateways
          DescribeImages DescribeInstances DescribeInstanceTypeOfferings DescribeInstanceTypes DescribeInternetGateways
          DescribeKeyPairs DescribeLaunchTemplates DescribeLaunchTemplateVersions DescribeNatGateways DescribeNetworkAcls
          DescribeNetworkInterfaces DescribePrefixLists DescribeRouteTables DescribeSecurityGroupRules
          DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVolumes DescribeVpcAttribute
          DescribeVpcBlockPublicAccessOptions DescribeVpcEndpoints DescribeVpcEndpointServices DescribeVpcs
          GetEbsDefaultKmsKeyId`,
        ),
        ...actions(
          "eks",
          "DescribeAddonConfiguration DescribeAddonVersions DescribeClusterVersions ListAccessPolicies",
        ),
        ...actions("autoscaling", "DescribeAutoScalingGroups DescribeScalingActivities"),
        ...actions("servicequotas", "GetAWSDefaultServiceQuota GetServiceQuota"),
        "iam:ListRoles",
        "logs:DescribeLogGroups",
        "pricing:GetProducts",
      ],
      ["*"],
    ),
    ...allow("ReadCluster", actions("eks", "Describe* List*"), eksResources(place)),
    ...allow("ReadImageIds", ["ssm:GetParameters"], [`arn:${partition}:ssm:${region}:*:parameter/aws/service/*`]),
    ...allow(
      "ReadRoles",
      actions(
        "iam",
        `GetInstanceProfile GetOpenIDConnectProvider GetPolicy GetPolicyVersion GetRole GetRolePolicy GetUser ListAttachedRolePolicies
        ListRolePolicies`,
      ),
      // Brought roles, the caller's own and service-linked ones, which EKS reads as the caller, have any name.
      [arnIn(place, "iam")("*"), `arn:${partition}:iam::aws:policy/*`],
    ),
    ...allow(
      "ReadSettings",
      [
        "logs:ListTagsForResource",
        ...actions("kms", "DescribeKey GetKeyPolicy GetKeyRotationStatus ListGrants ListResourceTags"),
        ...actions("sqs", "GetQueueAttributes GetQueueUrl ListQueueTags"),
        ...actions("events", "DescribeRule ListTagsForResource ListTargetsByRule"),
      ],
      [...logGroupResources(place), arnIn(place, "kms")("key/*"), queueResource(place), ruleResource(place)],
    ),
    ...(state
      ? allow("ReadState", actions("s3", "GetObject ListBucket"), [state.bucket, state.own, state.records])
      : []),
  ];
}
