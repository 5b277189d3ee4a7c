import { clusterArn, iamArn } from "../model/arns.ts";
import { CLUSTER_NAME_TAG, clusterTag, KARPENTER_POOL_TAG as POOL } from "../model/names.ts";
import { actions, allow, document, ec2Principal } from "../model/policy-documents.ts";
import type { Place, PodIdentitySpec, PolicyDocument } from "../model/spec.ts";

export type Preset = NonNullable<PodIdentitySpec["preset"]>;

/** Each chart's usual place. The service account has the preset's name. */
export const PRESET_NAMESPACE = "kube-system";

const ELB = "elasticloadbalancing";

/** The controller may read widely, create only with its tag, and change only what carries that tag where AWS can tell. */
export function loadBalancerControllerPolicy({ partition }: Place): PolicyDocument {
  const TAG = CLUSTER_NAME_TAG.loadBalancerController;
  const tagged = { Null: { [`aws:ResourceTag/${TAG}`]: "false" } };
  const tagging = { Null: { [`aws:RequestTag/${TAG}`]: "false" } };
  const leavingTheTag = { Null: { ...tagged.Null, [`aws:RequestTag/${TAG}`]: "true" } };
  const elb = (...kinds: string[]) => kinds.map((kind) => `arn:${partition}:${ELB}:*:*:${kind}/*`);
  const balancersAndTargets = elb("loadbalancer/app", "loadbalancer/net", "targetgroup");
  const securityGroups = `arn:${partition}:ec2:*:*:security-group/*`;
  return document(
    allow([
      ...actions(
        "ec2",
        `DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
         DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables DescribeSecurityGroups
         DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs GetCoipPoolUsage GetSecurityGroupsForVpc`,
      ),
      `${ELB}:Describe*`,
      ...actions("acm", "DescribeCertificate ListCertificates"),
      ...actions("iam", "GetServerCertificate ListServerCertificates"),
      "cognito-idp:DescribeUserPoolClient",
    ]),
    allow([
      ...["waf-regional", "wafv2"].flatMap((waf) =>
        actions(waf, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource"),
      ),
      ...actions("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
    ]),
    // It opens the nodes' security groups, which it did not make, to its load balancers.
    allow(actions("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress")),
    allow(
      actions(
        ELB,
        `AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule
         RemoveListenerCertificates SetRulePriorities SetWebAcl`,
      ),
    ),
    allow(actions(ELB, "DeregisterTargets RegisterTargets"), elb("targetgroup")),
    allow(actions(ELB, "CreateLoadBalancer CreateTargetGroup"), "*", tagging),
    allow(["ec2:CreateTags"], securityGroups, {
      ...tagging,
      StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" },
    }),
    allow([`${ELB}:AddTags`], balancersAndTargets, {
      ...tagging,
      StringEquals: { [`${ELB}:CreateAction`]: ["CreateLoadBalancer", "CreateTargetGroup"] },
    }),
    allow(
      [
        "ec2:DeleteSecurityGroup",
        ...actions(
          ELB,
          `DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes
           ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType SetSecurityGroups
           SetSubnets`,
        ),
      ],
      "*",
      tagged,
    ),
    allow(
      [...actions("ec2", "CreateTags DeleteTags"), ...actions(ELB, "AddTags RemoveTags")],
      [securityGroups, ...balancersAndTargets],
      leavingTheTag,
    ),
    allow(
      actions(ELB, "AddTags RemoveTags"),
      elb("listener/app", "listener/net", "listener-rule/app", "listener-rule/net"),
    ),
    allow(["iam:CreateServiceLinkedRole"], "*", { StringEquals: { "iam:AWSServiceName": `${ELB}.amazonaws.com` } }),
  );
}

export const clusterAutoscalerPolicy = ({ name, partition, region, account }: Place): PolicyDocument =>
  document(
    allow([
      ...actions(
        "autoscaling",
        "DescribeAutoScalingGroups DescribeAutoScalingInstances DescribeLaunchConfigurations DescribeScalingActivities DescribeTags",
      ),
      ...actions(
        "ec2",
        "DescribeImages DescribeInstanceTypes DescribeLaunchTemplateVersions GetInstanceTypesFromInstanceRequirements",
      ),
    ]),
    allow(["eks:DescribeNodegroup"], `arn:${partition}:eks:${region}:${account}:nodegroup/${name}/*`),
    allow(actions("autoscaling", "SetDesiredCapacity TerminateInstanceInAutoScalingGroup"), "*", {
      StringEquals: { [`aws:ResourceTag/${clusterTag(name)}`]: "owned" },
    }),
  );

/** Karpenter may create only with this cluster's tags, and change or delete only what carries them. */
export function karpenterPolicy(place: Place, own: { nodeRoleArn: string; queueName: string }): PolicyDocument {
  const { name, partition, region, account } = place;
  const cluster = clusterArn(place);
  const profiles = iamArn(place, "instance-profile/*");
  const ec2 = (...kinds: string[]) => kinds.map((kind) => `arn:${partition}:ec2:${region}:*:${kind}/*`);
  const launched = ec2("fleet", "instance", "launch-template", "network-interface", "spot-instances-request", "volume");
  const launch = actions("ec2", "CreateFleet RunInstances");

  const CLASS = "karpenter.k8s.aws/ec2nodeclass";
  const ours = (marker: string, ...sides: ("Request" | "Resource")[]) => ({
    StringEquals: Object.fromEntries(
      sides.flatMap((side) => [
        [`aws:${side}Tag/${clusterTag(name)}`, "owned"],
        ...(side === "Request" ? [["aws:RequestTag/eks:eks-cluster-name", name]] : []),
        ...(marker === CLASS ? [[`aws:${side}Tag/topology.kubernetes.io/region`, region]] : []),
      ]),
    ),
    StringLike: Object.fromEntries(sides.map((side) => [`aws:${side}Tag/${marker}`, "*"])),
  });
  const creating = ours(POOL, "Request");

  return document(
    allow(
      actions(
        "ec2",
        `DescribeCapacityReservations DescribeImages DescribeInstances DescribeInstanceStatus DescribeInstanceTypeOfferings
         DescribeInstanceTypes DescribeLaunchTemplates DescribePlacementGroups DescribeSecurityGroups
         DescribeSpotPriceHistory DescribeSubnets`,
      ),
      "*",
      { StringEquals: { "aws:RequestedRegion": region } },
    ),
    allow(["iam:ListInstanceProfiles", "pricing:GetProducts"]),
    allow(["eks:DescribeCluster"], cluster),
    allow(["ssm:GetParameter"], `arn:${partition}:ssm:${region}::parameter/aws/service/*`),
    allow(["arc-zonal-shift:GetManagedResource"], "*", {
      StringEquals: { "arc-zonal-shift:ResourceIdentifier": cluster },
    }),
    allow(
      actions("sqs", "DeleteMessage GetQueueUrl ReceiveMessage"),
      `arn:${partition}:sqs:${region}:${account}:${own.queueName}`,
    ),

    allow(launch, ec2("capacity-reservation", "image", "placement-group", "security-group", "snapshot", "subnet")),
    allow([...launch, "ec2:CreateLaunchTemplate"], launched, creating),
    allow(["ec2:CreateTags"], launched, {
      ...creating,
      StringEquals: {
        ...creating.StringEquals,
        "ec2:CreateAction": ["CreateFleet", "CreateLaunchTemplate", "RunInstances"],
      },
    }),
    allow([...launch, "ec2:DeleteLaunchTemplate"], ec2("launch-template"), ours(POOL, "Resource")),
    allow(["ec2:TerminateInstances"], ec2("instance"), ours(POOL, "Resource")),
    allow(["ec2:CreateTags"], ec2("instance"), {
      ...ours(POOL, "Resource"),
      StringEqualsIfExists: { "aws:RequestTag/eks:eks-cluster-name": name },
      "ForAllValues:StringEquals": { "aws:TagKeys": ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"] },
    }),

    allow(["iam:PassRole"], own.nodeRoleArn, {
      StringEquals: { "iam:PassedToService": [...new Set(["ec2.amazonaws.com", ec2Principal(place)])] },
    }),
    allow(["iam:GetInstanceProfile"], profiles),
    allow(["iam:CreateInstanceProfile"], profiles, ours(CLASS, "Request")),
    allow(["iam:TagInstanceProfile"], profiles, ours(CLASS, "Request", "Resource")),
    allow(
      actions("iam", "AddRoleToInstanceProfile DeleteInstanceProfile RemoveRoleFromInstanceProfile"),
      profiles,
      ours(CLASS, "Resource"),
    ),
  );
}
