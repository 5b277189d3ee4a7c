import type { LaunchTemplateVersion } from "@aws-sdk/client-ec2";
import type {
  ErrorDetail,
  Taint,
  UpdateNodegroupConfigRequest,
  UpdateNodegroupVersionRequest,
} from "@aws-sdk/client-eks";
import { NODES } from "../kube/nodes.ts";
import { isDaemon, podPath } from "../kube/objects.ts";
import { inUse, invalid } from "./errors.ts";
import { membersOf } from "./instances.ts";
import { readTemplate, releaseOf, specOf, templateDataOf, userDataProblem } from "./nodegroup-launch.ts";
import { checkSettings, groupOf } from "./nodegroups.ts";
import type { Checked, ClusterState, Group, Handlers, Member } from "./state.ts";
import { refresh, settle, sync } from "./sync.ts";
import { startUpdate } from "./updates.ts";
import { minorOf } from "./versions.ts";
import { liveClusterOf, type World } from "./world.ts";

const RETRY_MILLISECONDS = 500;

function checkIdle({ data }: Group): void {
  if (data.status === "ACTIVE" || data.status === "DEGRADED") return;
  throw inUse(`Nodegroup cannot be updated as it is currently not in Active State: ${data.status}`);
}

/** Evicts a node's pods through the API, for as long as EKS would keep trying. */
async function drain(world: World, cluster: ClusterState, node: string): Promise<boolean> {
  const deadline = Date.now() + world.patience();
  for (;;) {
    const pods = cluster.snapshot?.pods.filter((pod) => pod.spec.nodeName === node && !isDaemon(pod)) ?? [];
    if (pods.length === 0) return true;
    if (Date.now() > deadline) return false;
    let blocked = false;
    for (const pod of pods) {
      const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { name: pod.metadata.name } };
      const reply = await cluster.kube?.admin.send("POST", `${podPath(pod)}/eviction`, eviction);
      blocked ||= reply?.status !== 201;
      await settle(world, cluster);
    }
    if (blocked) await world.pause(RETRY_MILLISECONDS);
  }
}

/**
 * Replaces a group's instances: the new ones must be ready before the old ones are drained. Only a finished roll
 * changes what the group reports, so the same update can be sent again.
 */
async function roll(
  world: World,
  cluster: ClusterState,
  group: Group,
  next: Group["data"],
  { brought, force }: { brought?: LaunchTemplateVersion; force?: boolean },
): Promise<ErrorDetail | undefined> {
  const { autoScaling, ec2 } = cluster.account;
  const { scalingGroup: AutoScalingGroupName, template: LaunchTemplateName } = group;
  const { maxSize, desiredSize } = group.data.scalingConfig;
  const idsOf = (members: Member[]): string[] => members.map(({ boot }) => boot.id);
  const cordon = (members: Member[], unschedulable: boolean) =>
    Promise.all(
      members.map(({ boot }) =>
        cluster.kube?.admin.patch(`${NODES}/${boot.machine.name}`, { spec: { unschedulable } }),
      ),
    );
  const finish = (doomed: Member[], Version: string | undefined): Promise<void> =>
    sync(world, cluster, async () => {
      for (const InstanceId of idsOf(doomed)) {
        await autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity: true });
      }
      const LaunchTemplate = { LaunchTemplateName, Version };
      await autoScaling.updateAutoScalingGroup({
        AutoScalingGroupName,
        LaunchTemplate,
        MaxSize: maxSize,
        DesiredCapacity: desiredSize,
      });
    });

  const errorMessage = userDataProblem(next.amiType, brought);
  if (errorMessage) return { errorCode: "Unknown", errorMessage };
  await refresh(world, cluster);
  const old = membersOf(cluster, group);
  const { AutoScalingGroups } = await autoScaling.describeAutoScalingGroups({
    AutoScalingGroupNames: [AutoScalingGroupName],
  });
  if (!AutoScalingGroups?.[0])
    return { errorCode: "Unknown", errorMessage: `AutoScalingGroup ${AutoScalingGroupName} not found` };
  const oldVersion = AutoScalingGroups[0].LaunchTemplate?.Version;
  const made = await ec2.createLaunchTemplateVersion({
    LaunchTemplateName,
    LaunchTemplateData: await templateDataOf(cluster, next, brought),
  });
  const Version = String(made.LaunchTemplateVersion?.VersionNumber);
  await sync(world, cluster, () =>
    autoScaling.updateAutoScalingGroup({
      AutoScalingGroupName,
      LaunchTemplate: { LaunchTemplateName, Version },
      MaxSize: maxSize + desiredSize,
      DesiredCapacity: 2 * desiredSize,
    }),
  );
  const fresh = membersOf(cluster, group).filter((member) => !old.includes(member));
  if (fresh.length < desiredSize || fresh.some(({ problem }) => problem)) {
    await finish(fresh, oldVersion);
    const errorMessage = "Couldn't proceed with upgrade process as new nodes are not joining node group";
    return {
      errorCode: "NodeCreationFailure",
      errorMessage: `${errorMessage} ${next.nodegroupName}`,
      resourceIds: idsOf(fresh),
    };
  }
  await cordon(old, true);
  for (const { boot } of force ? [] : old) {
    if (await drain(world, cluster, boot.machine.name)) continue;
    await cordon(old, false);
    await finish(fresh, oldVersion);
    const errorMessage = `Reached max retries while trying to evict pods from nodes in node group ${next.nodegroupName}`;
    return { errorCode: "PodEvictionFailure", errorMessage, resourceIds: [boot.machine.name] };
  }
  await finish(old, Version);
  const { version, releaseVersion, launchTemplate } = next;
  Object.assign(group.data, { version, releaseVersion, launchTemplate, modifiedAt: new Date() });
  return undefined;
}

export const nodegroupUpdateHandlers: Handlers = {
  async UpdateNodegroupConfig(input: Checked<UpdateNodegroupConfigRequest>, call) {
    const { nodegroupName, scalingConfig, updateConfig, nodeRepairConfig } = input;
    const cluster = liveClusterOf(call, input.clusterName);
    await refresh(call.world, cluster);
    const group = groupOf(cluster, nodegroupName);
    const { data } = group;
    const { addOrUpdateLabels, removeLabels } = input.labels ?? {};
    const { addOrUpdateTaints = [], removeTaints = [] } = input.taints ?? {};
    if (!(scalingConfig || updateConfig || nodeRepairConfig || input.labels || input.taints))
      throw invalid("No changes were requested.");
    const goes = ({ key, effect }: Taint): boolean =>
      [...addOrUpdateTaints, ...removeTaints].some((one) => one.key === key && one.effect === effect);
    const taints = [...(data.taints ?? []).filter((taint) => !goes(taint)), ...addOrUpdateTaints];
    const changes = {
      scalingConfig: { ...data.scalingConfig, ...scalingConfig } as Group["data"]["scalingConfig"],
      labels: Object.fromEntries(
        Object.entries({ ...data.labels, ...addOrUpdateLabels }).filter(([key]) => !removeLabels?.includes(key)),
      ),
      taints: taints.length > 0 ? taints : undefined,
      updateConfig: updateConfig ?? data.updateConfig,
      nodeRepairConfig: nodeRepairConfig ?? data.nodeRepairConfig,
    };
    checkSettings({ ...data, ...changes });
    checkIdle(group);
    const { minSize: MinSize, maxSize: MaxSize, desiredSize } = changes.scalingConfig;
    return startUpdate(call.world, cluster, {
      action: "UpdateNodegroupConfig",
      type: "ConfigUpdate",
      subject: data,
      nodegroupName,
      params: {
        ...(scalingConfig && { MinSize, MaxSize, DesiredSize: desiredSize }),
        LabelsToAdd: addOrUpdateLabels,
        LabelsToRemove: removeLabels,
        TaintsToAdd: input.taints?.addOrUpdateTaints,
        TaintsToRemove: input.taints?.removeTaints,
        MaxUnavailable: updateConfig?.maxUnavailable,
        NodeRepairConfig: nodeRepairConfig,
      },
      apply: () =>
        sync(call.world, cluster, async () => {
          Object.assign(data, changes, { modifiedAt: new Date() });
          const sizes = { AutoScalingGroupName: group.scalingGroup, MinSize, MaxSize, DesiredCapacity: desiredSize };
          if (scalingConfig) await cluster.account.autoScaling.updateAutoScalingGroup(sizes);
        }),
    });
  },

  async UpdateNodegroupVersion(input: Checked<UpdateNodegroupVersionRequest>, call) {
    const { nodegroupName, force } = input;
    const cluster = liveClusterOf(call, input.clusterName);
    await refresh(call.world, cluster);
    const group = groupOf(cluster, nodegroupName);
    const { data } = group;
    const spec =
      input.launchTemplate ??
      (data.launchTemplate && { id: data.launchTemplate.id, version: data.launchTemplate.version });
    const brought = spec && (await readTemplate(cluster.account, spec));
    if (brought?.LaunchTemplateId !== data.launchTemplate?.id) {
      throw invalid("The launch template must be the one that the node group was created with.");
    }
    const image = brought?.LaunchTemplateData?.ImageId;
    if (Boolean(image) !== (data.amiType === "CUSTOM"))
      throw invalid("A node group cannot change between custom and EKS-optimized AMIs.");
    if (image && (input.version || input.releaseVersion)) {
      throw invalid("You cannot specify the field kubernetesVersion or releaseVersion when using custom AMIs.");
    }
    const version = input.version ?? (image ? cluster.data.version : data.version);
    const goesBack = minorOf(version) < minorOf(data.version) && version !== cluster.previousVersion;
    if (goesBack || !(minorOf(version) <= minorOf(cluster.data.version))) {
      throw invalid(
        `Requested Nodegroup Kubernetes version ${version} is invalid for cluster version ${cluster.data.version}.`,
      );
    }
    const releaseVersion = image || (await releaseOf(cluster.account, data.amiType, version, input.releaseVersion));
    const next = { ...data, version, releaseVersion, launchTemplate: brought && specOf(brought) };
    const same =
      version === data.version &&
      releaseVersion === data.releaseVersion &&
      next.launchTemplate?.version === data.launchTemplate?.version;
    checkIdle(group);
    return startUpdate(call.world, cluster, {
      action: "UpdateNodegroupVersion",
      type: "VersionUpdate",
      subject: data,
      nodegroupName,
      params: {
        Version: version,
        ReleaseVersion: releaseVersion,
        LaunchTemplateName: next.launchTemplate?.name,
        LaunchTemplateVersion: next.launchTemplate?.version,
      },
      apply: async () => (same ? undefined : roll(call.world, cluster, group, next, { brought, force })),
    });
  },
};
