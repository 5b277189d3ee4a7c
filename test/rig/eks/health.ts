import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Issue } from "@aws-sdk/client-eks";
import { workloadIssue } from "./addon-workloads.ts";
import { membersOf } from "./instances.ts";
import { NO_ENTRY } from "./joining.ts";
import type { ClusterState, Group, Member } from "./state.ts";
import type { World } from "./world.ts";

export const noCapacityMessage = ({ boot }: Member): string =>
  `We currently do not have sufficient ${boot.instanceType} capacity in the Availability Zone you requested ` +
  `(${boot.machine.labels["topology.kubernetes.io/zone"]}). Our system will be working on provisioning additional ` +
  "capacity. Launching EC2 instance failed.";

/** As on AWS, the message does not say why instances failed to join. */
function joinIssue(failing: Member[]): Issue {
  const message = failing.every(({ joined }) => joined)
    ? "Unhealthy nodes in the kubernetes cluster"
    : "Instances failed to join the kubernetes cluster";
  return { code: "NodeCreationFailure", message, resourceIds: failing.map(({ boot }) => boot.id) };
}

async function launchIssue(
  cluster: ClusterState,
  group: Group,
  live: AutoScalingGroup | undefined,
): Promise<Issue | undefined> {
  const resourceIds = [group.scalingGroup];
  if (!live)
    return {
      code: "AutoScalingGroupNotFound",
      message: `AutoScalingGroup ${group.scalingGroup} not found`,
      resourceIds,
    };
  const unlaunched = membersOf(cluster, group).find(({ boot }) => boot.unlaunched);
  let cause = unlaunched && `InsufficientInstanceCapacity - ${noCapacityMessage(unlaunched)}`;
  if ((live.Instances?.length ?? 0) < (live.DesiredCapacity ?? 0)) {
    const { Activities } = await cluster.account.autoScaling.describeScalingActivities({
      AutoScalingGroupName: group.scalingGroup,
    });
    cause = Activities?.find(({ StatusCode }) => StatusCode === "Failed")?.StatusMessage;
  }
  return cause
    ? { code: "AsgInstanceLaunchFailures", message: `Could not launch On-Demand Instances. ${cause}`, resourceIds }
    : undefined;
}

async function judgeGroup(cluster: ClusterState, group: Group, live: AutoScalingGroup | undefined): Promise<void> {
  const { data } = group;
  if (live && data.status !== "UPDATING") {
    const { MinSize: minSize = 0, MaxSize: maxSize = 0, DesiredCapacity: desiredSize = 0 } = live;
    data.scalingConfig = { minSize, maxSize, desiredSize };
  }
  const members = membersOf(cluster, group);
  const failing = members.filter(({ problem }) => problem);
  let issue = await launchIssue(cluster, group, live);
  if (data.status === "CREATING") {
    if (!issue && failing.length === 0 && members.length >= data.scalingConfig.desiredSize) data.status = "ACTIVE";
    else if (Date.now() > (group.deadline ?? 0)) {
      Object.assign(data, { status: "CREATE_FAILED", health: { issues: [issue ?? joinIssue(failing)] } });
    }
    return;
  }
  if (data.status !== "ACTIVE" && data.status !== "DEGRADED") return;
  if (!issue && failing.some(({ problem }) => problem === NO_ENTRY)) {
    const message =
      "Your worker nodes do not have access to the cluster. Verify if the node instance role is present and correctly " +
      "configured in the aws-auth ConfigMap.";
    issue = { code: "AccessDenied", message, resourceIds: [data.nodeRole] };
  }
  Object.assign(data, { status: issue ? "DEGRADED" : "ACTIVE", health: { issues: issue ? [issue] : [] } });
}

/** Follows each managed group's Auto Scaling group, as EKS does when an autoscaler resizes it. */
export async function judgeGroups(cluster: ClusterState, groups: Group[], live: AutoScalingGroup[]): Promise<void> {
  for (const group of groups) {
    await judgeGroup(
      cluster,
      group,
      live.find(({ AutoScalingGroupName }) => AutoScalingGroupName === group.scalingGroup),
    );
  }
}

export function judgeAddons(world: World, { addons, snapshot }: ClusterState): void {
  for (const { data, forcedIssue } of addons.values()) {
    const offer = world.addons.find(({ name }) => name === data.addonName);
    if (!offer || !snapshot || (data.status !== "ACTIVE" && data.status !== "DEGRADED")) continue;
    const issue = forcedIssue ?? workloadIssue(offer, data.namespaceConfig?.namespace ?? "", snapshot);
    Object.assign(data, { status: issue ? "DEGRADED" : "ACTIVE", health: { issues: issue ? [issue] : [] } });
  }
}
