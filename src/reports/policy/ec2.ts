import { CLUSTER_NAME_TAG, clusterTag, GUARDDUTY_TAG, TAG } from "../../model/names.ts";
import type { Spec } from "../../model/spec.ts";
import { allow, arnIn, inParts, type Specs, type Statement } from "../../model/statements.ts";
import { unique } from "../../resolve/context.ts";
import { actions } from "../../resolve/roles.ts";

const tagged = (key: string, value: string) => ({ StringEquals: { [`aws:ResourceTag/${key}`]: value } });
const when = (wanted: boolean, names: string): string[] => (wanted ? actions("ec2", names) : []);

/** EC2 chooses its resources' ids, so ours are those made with our tag. */
export function ec2Statements(specs: Specs): Statement[] {
  const [spec] = specs;
  const arn = arnIn(spec, "ec2");
  const networks = specs.flatMap(({ network }) => (network.kind === "made" ? network : []));
  const groups = specs.flatMap((it) => it.nodeGroups).filter((group) => group.type !== "fargate");
  const broughtTemplates = groups.flatMap((group) => (group.type === "managed" && group.launchTemplate?.id) || []);
  const vpc = networks.length > 0;
  const nat = networks.some((network) => network.nat !== "none");
  const ipv6 = nat && (spec.ipFamily === "ipv6" || networks.some((network) => network.dualStack));
  const endpoints = networks.some((network) => network.endpoints.length > 0);
  const ssh = groups.some((group) => group.ssh);
  const keyPairs = groups.some((group) => group.ssh?.publicKey);
  const securityGroups = endpoints || ssh;
  const templates = groups.length > broughtTemplates.length;
  const apiRules = specs.some((it) => it.endpoint.privateCidrs.length > 0);

  // These are judged twice: on the new resource by the tags in the request, and on its VPC or subnet by that one's tags.
  const children = [
    ...when(vpc, "CreateRouteTable CreateSubnet CreateVpcEndpoint"),
    ...when(nat, "CreateNatGateway"),
    ...when(ipv6, "CreateEgressOnlyInternetGateway"),
    ...when(securityGroups, "CreateSecurityGroup"),
  ];
  const creates = [
    ...when(vpc, "CreateInternetGateway CreateVpc"),
    ...when(nat, "AllocateAddress"),
    ...when(templates, "CreateLaunchTemplate"),
    ...when(keyPairs, "ImportKeyPair"),
    ...children,
  ];
  const taggedAtBirth = [
    ...creates,
    ...when(apiRules, "AuthorizeSecurityGroupIngress"),
    ...when(groups.length > 0, "RunInstances"),
  ].map((action) => action.slice("ec2:".length));
  const changes = [
    ...when(
      vpc,
      `AssociateRouteTable AttachInternetGateway CreateRoute DeleteInternetGateway DeleteRoute DeleteRouteTable
      DeleteSubnet DeleteVpc DeleteVpcEndpoints DetachInternetGateway DisassociateRouteTable ModifySubnetAttribute
      ModifyVpcAttribute ModifyVpcEndpoint ReplaceRoute ReplaceRouteTableAssociation`,
    ),
    ...when(nat, "DeleteNatGateway DisassociateAddress ReleaseAddress"),
    ...when(ipv6, "DeleteEgressOnlyInternetGateway"),
    ...when(
      securityGroups,
      "AuthorizeSecurityGroupIngress DeleteSecurityGroup RevokeSecurityGroupEgress RevokeSecurityGroupIngress",
    ),
    ...when(apiRules, "ModifySecurityGroupRules"),
    ...when(keyPairs, "DeleteKeyPair"),
    ...when(templates, "CreateLaunchTemplateVersion DeleteLaunchTemplate ModifyLaunchTemplate RunInstances"),
  ];
  const launched = [
    "instance",
    "volume",
    "network-interface",
    "subnet",
    "security-group",
    "key-pair",
    "spot-instances-request",
  ];
  const named = broughtTemplates.length > 0 ? ["placement-group", "capacity-reservation"] : [];

  return [
    ...allow("MakeWithOurTag", creates, [arn("*")], { StringEquals: { [`aws:RequestTag/${TAG.cluster}`]: spec.name } }),
    ...allow("TagOnlyWhileMaking", when(taggedAtBirth.length > 0, "CreateTags"), [arn("*")], {
      StringEquals: { "ec2:CreateAction": taggedAtBirth },
    }),
    ...allow(
      "ChangeWhatHasOurTag",
      [...children, ...changes, "ec2:CreateTags", "ec2:DeleteTags"],
      [arn("*")],
      tagged(TAG.cluster, spec.name),
    ),
    ...allow(
      "MakeSshGroupsInYourVpc",
      when(ssh, "CreateSecurityGroup"),
      spec.network.kind === "brought" ? [`arn:${spec.partition}:ec2:${spec.region}:*:vpc/${spec.network.vpcId}`] : [],
    ),
    // The provider asks for this after the NAT gateway has taken the association with it, so no resource answers to it.
    ...allow("DisassociateWhatHasGone", when(nat, "DisassociateAddress"), [arn("*")], {
      Null: { "ec2:AllocationId": "true", "ec2:Vpc": "true" },
    }),
    ...allow("PrivateDnsForEndpoints", endpoints ? ["route53:AssociateVPCWithHostedZone"] : [], [
      `arn:${spec.partition}:route53:::hostedzone/*`,
    ]),
    ...allow(
      "ChangeClusterSecurityGroup",
      [
        ...when(apiRules, "AuthorizeSecurityGroupIngress ModifySecurityGroupRules RevokeSecurityGroupIngress"),
        ...when(
          specs.some((it) => it.karpenter),
          "CreateTags DeleteTags",
        ),
      ],
      [arn("security-group/*")],
      tagged(CLUSTER_NAME_TAG.eks, spec.name),
    ),
    ...allow("MakeRules", when(apiRules || securityGroups, "AuthorizeSecurityGroupIngress"), [
      arn("security-group-rule/*"),
    ]),
    // EKS and Auto Scaling try the launch as the caller before they accept a template.
    ...allow(
      "LaunchFromTemplates",
      when(groups.length > 0, "RunInstances"),
      [
        ...[...launched, ...named].map((type) => `arn:${spec.partition}:ec2:${spec.region}:*:${type}/*`),
        ...["image", "snapshot"].map((type) => `arn:${spec.partition}:ec2:${spec.region}::${type}/*`),
      ],
      { ArnLike: { "ec2:LaunchTemplate": arn("launch-template/*") } },
    ),
    ...inParts("UseBroughtTemplates", unique(broughtTemplates), (sid, ids) =>
      allow(
        sid,
        ["ec2:RunInstances"],
        ids.map((id) => arn(`launch-template/${id}`)),
      ),
    ),
  ];
}

/** Conditions cannot say "or", so each tag by which src/aws/leftovers knows a resource has a statement. */
export function leftoverStatements(spec: Spec): Statement[] {
  const { name } = spec;
  const everything = [arnIn(spec, "ec2")("*"), arnIn(spec, "elasticloadbalancing")("*")];
  const balancers = actions("elasticloadbalancing", "DeleteLoadBalancer DeleteTargetGroup");
  const groups = actions("ec2", "DeleteSecurityGroup RevokeSecurityGroupEgress RevokeSecurityGroupIngress");
  const all = [...balancers, ...groups, ...actions("ec2", "DeleteNetworkInterface DeleteVolume TerminateInstances")];
  const remove = (sid: string, action: string[], key: string, value = name) =>
    allow(
      `Remove${sid}`,
      action,
      everything.filter((resource) => action.some((it) => it.split(":")[0] === resource.split(":")[2])),
      tagged(key, value),
    );
  return [
    ...allow(
      "FindLoadBalancers",
      actions(
        "elasticloadbalancing",
        "DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeTags DescribeTargetGroups",
      ),
      ["*"],
    ),
    ...remove("OwnedByCluster", all, clusterTag(name), "owned"),
    ...remove("AutoModeAndKarpenter", [...all, "ec2:DeleteLaunchTemplate"], CLUSTER_NAME_TAG.autoMode),
    ...remove("LoadBalancers", [...balancers, ...groups], CLUSTER_NAME_TAG.loadBalancerController),
    ...remove("ClusterSecurityGroup", groups, CLUSTER_NAME_TAG.eks),
    ...remove("CniInterfaces", ["ec2:DeleteNetworkInterface"], CLUSTER_NAME_TAG.cni),
    ...remove("NodeInterfaces", ["ec2:DeleteNetworkInterface"], CLUSTER_NAME_TAG.nodeGroup),
    ...remove("CsiVolumes", ["ec2:DeleteVolume"], CLUSTER_NAME_TAG.ebsCsi),
    ...remove("LegacyVolumes", ["ec2:DeleteVolume"], CLUSTER_NAME_TAG.legacy),
    ...remove("ControllersRules", ["ec2:RevokeSecurityGroupIngress"], clusterTag(name), "shared"),
    ...remove(
      "GuardDuty",
      when(spec.network.kind === "made", "DeleteSecurityGroup DeleteVpcEndpoints"),
      GUARDDUTY_TAG,
      "true",
    ),
  ];
}
