import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Issue } from "@aws-sdk/client-eks";
import { workloadIssue } from "./addon-workloads.ts";
import { membersOf } from "./instances.ts";
import { NO_ENTRY } from "./joining.ts";
import type { ClusterState, Group, Member } from "./state.ts";
import type { World } from "./world.ts";

const NOT_ELIGIBLE =
  "The specified instance type is not eligible for Free Tier. For a list of Free Tier instance types, run " +
  "'describe-instance-types' with the filter 'free-tier-eligible=true'. Launching EC2 instance failed.";

const noCapacityMessage = ({ boot }: Member): string =>
  `We currently do not have sufficient ${boot.instanceType} capacity in the Availability Zone you requested ` +
  `(${boot.machine.labels["topology.kubernetes.io/zone"]}). Our system will be working on provisioning additional ` +
  "capacity. Launching EC2 instance failed.";

export const failedLaunchMessage = (member: Member): string =>
  member.boot.ineligible ? NOT_ELIGIBLE : noCapacityMessage(member);

/** As on AWS, the message does not say why instances failed to join. */
function joinIssue(failing: Member[]): Issue {
  const message = failing.every(({ joined }) => joined)
    ? "Unhealthy nodes in the kubernetes cluster"
    : "Instances failed to join the kubernetes cluster";
  return { code: "NodeCreationFailure", message, resourceIds: failing.map(({ boot }) => boot.id) };
}

function launchIssue(
  members: Member[],
  { scalingGroup }: Group,
  live: AutoScalingGroup | undefined,
): Issue | undefined {
  const resourceIds = [scalingGroup];
  if (!live)
    return { code: "AutoScalingGroupNotFound", message: `AutoScalingGroup ${scalingGroup} not found`, resourceIds };
  const unlaunched = members.find(({ boot }) => boot.unlaunched);
  if (!unlaunched) return undefined;
  const cause = unlaunched.boot.ineligible ? "InvalidParameterCombination" : "InsufficientInstanceCapacity";
  const message = `Could not launch On-Demand Instances. ${cause} - ${failedLaunchMessage(unlaunched)}`;
  return { code: "AsgInstanceLaunchFailures", message, resourceIds };
}

/** Follows a managed group's Auto Scaling group, as EKS does when an autoscaler resizes it. */
export function judgeGroup(cluster: ClusterState, group: Group, scalingGroups: AutoScalingGroup[]): void {
  const { data } = group;
  const live = scalingGroups.find(({ AutoScalingGroupName }) => AutoScalingGroupName === group.scalingGroup);
  if (live && data.status !== "UPDATING") {
    const { MinSize: minSize = 0, MaxSize: maxSize = 0, DesiredCapacity: desiredSize = 0 } = live;
    data.scalingConfig = { minSize, maxSize, desiredSize };
  }
  const members = membersOf(cluster, group);
  const failing = members.filter(({ problem }) => problem);
  let issue = launchIssue(members, group, live);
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

export function judgeAddons(world: World, { addons, snapshot }: ClusterState): void {
  for (const { data, forcedIssue } of addons.values()) {
    const offer = world.addons.find(({ name }) => name === data.addonName);
    if (!offer || !snapshot || (data.status !== "ACTIVE" && data.status !== "DEGRADED")) continue;
    const issue = forcedIssue ?? workloadIssue(offer, data.namespaceConfig?.namespace ?? "", snapshot);
    Object.assign(data, { status: issue ? "DEGRADED" : "ACTIVE", health: { issues: issue ? [issue] : [] } });
  }
}
