import { CLUSTER_NAME_TAG, clusterTag, GUARDDUTY_TAG } from "../../model/names.ts";
import { actions } from "../../model/policy-documents.ts";
import type { Spec } from "../../model/spec.ts";
import { madeRoles } from "../../model/spec-queries.ts";
import { arnIn, hasTag, type Specs, type Statement, statement } from "../../model/statements.ts";

/** Conditions cannot say "or", so each tag by which src/aws/leftovers knows a resource has a statement. */
export function leftoverStatements(spec: Spec): Statement[] {
  const { name } = spec;
  const everything = [arnIn(spec, "ec2")("*"), arnIn(spec, "elasticloadbalancing")("*")];
  const balancers = actions("elasticloadbalancing", "DeleteLoadBalancer DeleteTargetGroup");
  const groups = actions("ec2", "DeleteSecurityGroup RevokeSecurityGroupEgress RevokeSecurityGroupIngress");
  const all = [...balancers, ...groups, ...actions("ec2", "DeleteNetworkInterface DeleteVolume TerminateInstances")];
  const remove = (sid: string, action: string[], key: string, value = name) =>
    statement(
      `Remove${sid}`,
      action,
      everything.filter((resource) => action.some((it) => it.split(":")[0] === resource.split(":")[2])),
      hasTag(key, value),
    );
  return [
    ...statement(
      "FindLoadBalancers",
      actions(
        "elasticloadbalancing",
        "DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeTags DescribeTargetGroups",
      ),
      ["*"],
    ),
    ...statement(
      "FindNeighbours",
      spec.network.kind === "made" ? actions("ec2", "DescribeVpcPeeringConnections DescribeVpnGateways") : [],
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
      spec.network.kind === "made" ? actions("ec2", "DeleteSecurityGroup DeleteVpcEndpoints") : [],
      GUARDDUTY_TAG,
      "true",
    ),
  ];
}

/** Karpenter and Auto Mode wrap their nodes' role in profiles that outlast the cluster, and a role cannot go while it is in one. */
export function leftoverProfileStatements(specs: Specs): Statement[] {
  const [spec] = specs;
  const profiles = (maker: "karpenter" | "autoMode", name: string): string[] =>
    specs.some((it) => madeRoles(it).some(({ key }) => key === it[maker]?.role))
      ? [arnIn(spec, "iam")(`instance-profile/${name}`)]
      : [];
  return [
    ...statement(
      "RemoveKarpentersProfiles",
      actions("iam", "DeleteInstanceProfile RemoveRoleFromInstanceProfile"),
      profiles("karpenter", "*"),
      { StringEquals: { [`aws:ResourceTag/${clusterTag(spec.name)}`]: "owned" } },
    ),
    // EKS's service-linked role may make profiles, but not tag them.
    ...statement(
      "LeaveAutoModesProfiles",
      ["iam:RemoveRoleFromInstanceProfile"],
      profiles("autoMode", `eks-${spec.region}-${spec.name}-*`),
    ),
  ];
}
