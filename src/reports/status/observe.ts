import {
  type Addon,
  DescribeAddonCommand,
  DescribeFargateProfileCommand,
  DescribeNodegroupCommand,
  EKSClient,
} from "@aws-sdk/client-eks";
import { isNotFound, unless } from "../../aws/errors.ts";
import type { Aws } from "../../aws/session.ts";
import type { GroupSpec, Spec } from "../../model/spec.ts";

/** As EKS reports one on a cluster, group, profile or add-on. */
export interface HealthIssue {
  code?: string;
  message?: string;
}

/** What AWS says of one group of the Spec. */
export interface ObservedGroup {
  spec: GroupSpec;
  /** EKS's status in lower case, or `missing`. */
  state: string;
  version?: string;
  /** Absent for Fargate, which starts a node for each pod. */
  wanted?: number;
  /** Known for a self-managed group, about which EKS says nothing. */
  inService?: number;
  issues: HealthIssue[];
  scalingGroups: string[];
  subnetIds: string[];
}

export const stateOf = (status: string | undefined): string => status?.toLowerCase().replaceAll("_", " ") ?? "missing";

async function observeGroup(aws: Aws, cluster: Spec, spec: GroupSpec): Promise<ObservedGroup> {
  const eks = aws.client(EKSClient);
  const [clusterName, name] = [cluster.name, spec.physicalName];
  if (spec.type === "managed") {
    const read = eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName: name }));
    const group = (await unless(read, isNotFound))?.nodegroup;
    return {
      spec,
      state: stateOf(group?.status),
      version: group?.version,
      wanted: group?.scalingConfig?.desiredSize ?? spec.desired,
      issues: group?.health?.issues ?? [],
      scalingGroups: group?.resources?.autoScalingGroups?.flatMap((it) => it.name ?? []) ?? [],
      subnetIds: group?.subnets ?? [],
    };
  }
  if (spec.type === "fargate") {
    const read = eks.send(new DescribeFargateProfileCommand({ clusterName, fargateProfileName: name }));
    const profile = (await unless(read, isNotFound))?.fargateProfile;
    const issues = profile?.health?.issues ?? [];
    return { spec, state: stateOf(profile?.status), issues, scalingGroups: [], subnetIds: profile?.subnets ?? [] };
  }
  const { AutoScalingClient, DescribeAutoScalingGroupsCommand } = await import("@aws-sdk/client-auto-scaling");
  const command = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name] });
  const [group] = (await aws.client(AutoScalingClient).send(command)).AutoScalingGroups ?? [];
  return {
    spec,
    // A scaling group has a status only while it is being deleted.
    state: group ? (group.Status ? "deleting" : "active") : "missing",
    version: spec.version,
    wanted: group?.DesiredCapacity ?? spec.desired,
    inService: group?.Instances?.filter((it) => it.LifecycleState === "InService").length ?? 0,
    issues: [],
    scalingGroups: group ? [name] : [],
    subnetIds: group?.VPCZoneIdentifier?.split(",").filter(Boolean) ?? [],
  };
}

export const observeGroups = (aws: Aws, spec: Spec): Promise<ObservedGroup[]> =>
  Promise.all(spec.nodeGroups.map((group) => observeGroup(aws, spec, group)));

export async function observeAddon(aws: Aws, clusterName: string, addonName: string): Promise<Addon | undefined> {
  const read = aws.client(EKSClient).send(new DescribeAddonCommand({ clusterName, addonName }));
  return (await unless(read, isNotFound))?.addon;
}
