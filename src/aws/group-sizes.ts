import {
  AutoScalingClient,
  DescribeAutoScalingGroupsCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  UpdateAutoScalingGroupCommand,
} from "@aws-sdk/client-auto-scaling";
import { DescribeNodegroupCommand, EKSClient, UpdateNodegroupConfigCommand } from "@aws-sdk/client-eks";
import { Failure } from "../model/errors.ts";
import type { GroupSize, InstanceGroupSpec } from "../model/spec.ts";
import { waitForUpdate } from "./eks-updates.ts";
import type { Aws } from "./session.ts";

// Sizes are changed by direct calls. The provider would send the size as it was when the plan was made, and
// so undo what an autoscaler has done since.

export interface GroupInstance {
  id: string;
  zone: string;
  isProtected: boolean;
}

interface GroupRef {
  aws: Aws;
  clusterName: string;
  group: InstanceGroupSpec;
}

async function scalingGroupName({ aws, clusterName, group }: GroupRef): Promise<string | undefined> {
  if (group.type === "self-managed") return group.physicalName;
  const read = new DescribeNodegroupCommand({ clusterName, nodegroupName: group.physicalName });
  return (await aws.client(EKSClient).send(read)).nodegroup?.resources?.autoScalingGroups?.[0]?.name;
}

/** Autoscalers act on the Auto Scaling group, so that is read for a managed group too. */
export async function readGroupSize(ref: GroupRef): Promise<GroupSize & { instances: GroupInstance[] }> {
  const name = await scalingGroupName(ref);
  const read = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [name ?? ""] });
  const found = name ? (await ref.aws.client(AutoScalingClient).send(read)).AutoScalingGroups?.[0] : undefined;
  if (!found) {
    throw new Failure("stack-failed", `Node group ${ref.group.name} has no Auto Scaling group.`, {
      hint: "Give the group a new name in the config, so that it is made again.",
    });
  }
  const { MinSize: min = 0, MaxSize: max = 0, DesiredCapacity: desired = 0, Instances = [] } = found;
  const instances = Instances.filter(({ LifecycleState = "" }) => /^(Pending|InService)/.test(LifecycleState)).map(
    (it) => ({
      id: it.InstanceId ?? "",
      zone: it.AvailabilityZone ?? "",
      isProtected: it.ProtectedFromScaleIn ?? false,
    }),
  );
  return { min, max, desired, instances };
}

/** It sends all three numbers, since EKS's own copy of the size may lag behind the Auto Scaling group's. */
export async function setGroupSize(
  ref: GroupRef,
  { min, max, desired }: GroupSize,
  signal: AbortSignal,
): Promise<void> {
  const { aws, clusterName, group } = ref;
  if (group.type === "self-managed") {
    const sizes = { MinSize: min, MaxSize: max, DesiredCapacity: desired };
    await aws
      .client(AutoScalingClient)
      .send(new UpdateAutoScalingGroupCommand({ AutoScalingGroupName: group.physicalName, ...sizes }));
    return;
  }
  const eks = aws.client(EKSClient);
  const nodegroupName = group.physicalName;
  const scalingConfig = { minSize: min, maxSize: max, desiredSize: desired };
  const started = await eks.send(new UpdateNodegroupConfigCommand({ clusterName, nodegroupName, scalingConfig }));
  const which = { name: clusterName, nodegroupName, updateId: started.update?.id };
  await waitForUpdate(aws, which, `resize node group ${group.name}`, signal);
}

/** Terminates an instance, and makes its group smaller by one. */
export async function removeInstance(aws: Aws, InstanceId: string): Promise<void> {
  const removal = new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: true });
  await aws.client(AutoScalingClient).send(removal);
}
