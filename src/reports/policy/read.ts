import { hasFreePlan } from "../../aws/free-plan.ts";
import { actions } from "../../model/policy-documents.ts";
import { arnIn, literal, type PolicyPlace, type Statement, statement } from "../../model/statements.ts";
import { iamReads } from "../../resources/iam-permissions.ts";
import { ROWS } from "../../resources/index.ts";
import { scopedReads, unscopedReads } from "../../resources/row.ts";
import { joinStatements } from "./documents.ts";

/** Undefined when the state is not in S3. */
export function stateResources(
  place: PolicyPlace,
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
export function readStatements(place: PolicyPlace): Statement[] {
  const { partition, region } = place;
  const state = stateResources(place);
  return joinStatements([
    ...unscopedReads(
      "ec2",
      `DescribeAvailabilityZones DescribeInstances DescribeInstanceTypeOfferings DescribeInstanceTypes DescribeVolumes
      DescribeVpcBlockPublicAccessOptions DescribeVpcEndpointServices GetEbsDefaultKmsKeyId`,
    ),
    ...unscopedReads("eks", "DescribeAddonConfiguration DescribeAddonVersions DescribeClusterVersions"),
    ...unscopedReads("servicequotas", "GetAWSDefaultServiceQuota GetServiceQuota"),
    ...unscopedReads("iam", "ListRoles"),
    ...unscopedReads("pricing", "GetProducts"),
    ...(hasFreePlan(place) ? unscopedReads("freetier", "GetAccountPlanState") : []),
    ...ROWS.flatMap((row) => row.readPermissions(place)),
    ...iamReads("GetPolicy GetPolicyVersion GetUser")(place),
    ...scopedReads("kms", "ListGrants", [arnIn(place, "kms")("key/*")]),
    ...statement("ReadImageIds", ["ssm:GetParameters"], [`arn:${partition}:ssm:${region}:*:parameter/aws/service/*`]),
    ...(state
      ? statement("ReadState", actions("s3", "GetObject ListBucket"), [state.bucket, state.own, state.records])
      : []),
  ]);
}
