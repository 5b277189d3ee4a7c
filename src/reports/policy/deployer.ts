import { namePrefix, stateBucket, TAG } from "../../model/names.ts";
import type { Spec } from "../../model/spec.ts";
import { allow, arnIn, type Specs, type Statement } from "../../model/statements.ts";
import { actions } from "../../resolve/roles.ts";
import { ec2Statements, leftoverStatements } from "./ec2.ts";
import { boundaryOf, iamStatements, linkedRoleStatements, madeRoles } from "./iam.ts";
import {
  eksResources,
  logGroupResources,
  queueResource,
  readStatements,
  ruleResource,
  stateResources,
} from "./read.ts";

const ourTag = (kind: "Request" | "Resource", { name }: Spec) => ({
  StringEquals: { [`aws:${kind}Tag/${TAG.cluster}`]: name },
});

function stateStatements(spec: Spec): Statement[] {
  const state = stateResources(spec);
  if (!state) return [];
  return [
    ...allow("WriteState", actions("s3", "DeleteObject PutObject"), [state.own, state.archive]),
    ...allow(
      "MakeStateBucket",
      actions(
        "s3",
        `CreateBucket GetBucketVersioning PutBucketPublicAccessBlock PutBucketVersioning PutEncryptionConfiguration PutLifecycleConfiguration`,
      ),
      state.name === stateBucket(spec.account, spec.region) ? [state.bucket] : [],
    ),
  ];
}

function clusterStatements(specs: Specs): Statement[] {
  const [spec] = specs;
  const has = (type: string) => specs.some((it) => it.nodeGroups.some((group) => group.type === type));
  const karpenter = specs.some((it) => it.karpenter);
  return [
    // CreateCluster takes no resource, only conditions.
    ...allow("MakeCluster", ["eks:CreateCluster"], ["*"], ourTag("Request", spec)),
    ...allow(
      "KeepCluster",
      actions(
        "eks",
        `AssociateAccessPolicy AssociateEncryptionConfig CreateAccessEntry CreateAddon CreatePodIdentityAssociation
        DeleteAccessEntry DeleteAddon DeleteCluster DeletePodIdentityAssociation DisassociateAccessPolicy TagResource
        UntagResource UpdateAccessEntry UpdateAddon UpdateClusterConfig UpdateClusterVersion UpdatePodIdentityAssociation
        ${has("managed") ? "CreateNodegroup DeleteNodegroup UpdateNodegroupConfig UpdateNodegroupVersion" : ""}
        ${has("fargate") ? "CreateFargateProfile DeleteFargateProfile" : ""}
        ${specs.some((it) => it.capabilities?.length) ? "CreateCapability DeleteCapability UpdateCapability" : ""}
        ${specs.some((it) => it.identityProvider) ? "AssociateIdentityProviderConfig DisassociateIdentityProviderConfig" : ""}`,
      ),
      eksResources(spec),
    ),
    ...allow(
      "KeepLogGroup",
      actions(
        "logs",
        "CreateLogGroup DeleteLogGroup DeleteRetentionPolicy PutRetentionPolicy TagLogGroup TagResource UntagResource",
      ),
      logGroupResources(spec),
    ),
    ...allow(
      "KeepScalingGroups",
      actions(
        "autoscaling",
        `CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup DeleteTags ResumeProcesses
        SetInstanceProtection SuspendProcesses UpdateAutoScalingGroup`,
      ),
      has("self-managed")
        ? [arnIn(spec, "autoscaling")(`autoScalingGroup:*:autoScalingGroupName/${namePrefix(spec)}*`)]
        : [],
    ),
    ...allow(
      "KeepKarpentersQueue",
      [
        ...actions("sqs", "CreateQueue DeleteQueue SetQueueAttributes TagQueue UntagQueue"),
        ...actions("events", "DeleteRule PutRule PutTargets RemoveTargets TagResource UntagResource"),
      ],
      karpenter ? [queueResource(spec), ruleResource(spec)] : [],
    ),
  ];
}

/** EKS makes its grant on the cluster's key as the caller. */
function keyStatements(spec: Spec): Statement[] {
  const { encryption } = spec;
  if (!encryption) return [];
  if (encryption !== true) return allow("UseKey", actions("kms", "CreateGrant DescribeKey"), [encryption.kmsKeyArn]);
  return [
    ...allow("MakeKey", actions("kms", "CreateKey TagResource"), ["*"], {
      ...ourTag("Request", spec),
      StringEqualsIfExists: { [`aws:ResourceTag/${TAG.cluster}`]: spec.name },
    }),
    ...allow(
      "KeepKey",
      actions(
        "kms",
        "CreateGrant EnableKey EnableKeyRotation ScheduleKeyDeletion TagResource UntagResource UpdateKeyDescription",
      ),
      [arnIn(spec, "kms")("key/*")],
      ourTag("Resource", spec),
    ),
    ...allow("FindKeyAfterACrash", ["kms:ListKeys"], ["*"]),
  ];
}

/** For `up`, `upgrade`, `destroy` and `release`. With `previous`, it also covers taking away what that has. */
export function deployerStatements(spec: Spec, options: { previous?: Spec; linkedRoles: boolean }): Statement[] {
  const specs: Specs = options.previous ? [spec, options.previous] : [spec];
  return [
    ...readStatements(spec),
    ...stateStatements(spec),
    ...clusterStatements(specs),
    ...keyStatements(spec),
    ...iamStatements(specs),
    ...(options.linkedRoles ? linkedRoleStatements(spec) : []),
    ...ec2Statements(specs),
    ...leftoverStatements(spec),
  ];
}

/** Where the policy gives more than this cluster, because IAM has no narrower way to say it. */
export function cautionsOf(spec: Spec): string[] {
  const made = madeRoles(spec).filter((role) => !boundaryOf(spec, role));
  const inline = made.filter((role) => Object.keys(role.inlinePolicies).length > 0).map((role) => role.purpose);
  const remedy = "Set iam.permissionsBoundary, or bring the roles (see policy --roles).";
  return [
    made.length > 0 &&
      (inline.length > 0
        ? `The deployer writes inline policies (for ${inline.join(", ")}), so it can give itself any permission. ${remedy}`
        : `The deployer chooses whom its roles trust, so it can gain what their policies allow. ${remedy}`),
    spec.encryption === true &&
      "To tag a new key, the deployer may tag any key, and so claim it. Bring a key with encryption.kmsKeyArn to avoid that.",
  ].filter((caution) => caution !== false);
}
