import * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import type { ManagedGroupSpec } from "../../model/spec.ts";
import { sizeOf } from "../../model/spec-queries.ts";
import { TYPE } from "../../resources/index.ts";
import { type ClusterContext, roleOf, subnetsOf } from "./context.ts";
import { allowSsh } from "./ssh.ts";
import { groupTags, templateSettings, userDataOf } from "./template.ts";

const EFFECT = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

export function createManagedGroup(
  context: ClusterContext,
  group: ManagedGroupSpec,
  dependsOn: pulumi.Resource[],
): pulumi.Resource {
  const { maxUnavailable = 1, maxUnavailablePercentage } = group.update;
  context.adjust<aws.eks.NodeGroupArgs>(
    { type: TYPE.nodeGroup, name: group.id },
    (props) => ({
      ...props,
      updateConfig: maxUnavailablePercentage ? { maxUnavailablePercentage } : { maxUnavailable },
      nodeRepairConfig: { enabled: group.repair },
    }),
    {
      // Only a group that failed to come up is ever replaced under its own name.
      deleteBeforeReplace: true,
      // The provider gives up after an hour, in which EKS rolls only a small group.
      customTimeouts: { update: "24h" },
    },
  );

  const brought = group.launchTemplate;
  // EKS refuses an image type and versions beside a template that names an image.
  const eksImage = !group.ami && !brought?.hasImage;
  return new eks.ManagedNodeGroup(
    group.id,
    {
      cluster: context.cluster,
      nodeGroupName: group.physicalName,
      nodeRoleArn: roleOf(context.iam, group.role).arn,
      subnetIds: subnetsOf(context, group),
      launchTemplate: brought ? { id: brought.id, version: brought.version } : createTemplate(context, group),
      instanceTypes: brought?.hasInstanceType ? undefined : group.instanceTypes,
      capacityType: group.spot ? "SPOT" : "ON_DEMAND",
      ...(eksImage && { amiType: group.amiType, version: group.version, releaseVersion: group.releaseVersion }),
      scalingConfig: { minSize: group.min, maxSize: group.max, desiredSize: sizeOf(group, context.sizes) },
      labels: group.labels,
      taints: group.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECT[effect] })),
      tags: groupTags(context, group),
    },
    { providers: [context.provider], dependsOn },
  );
}

/** The component's own template has no encryption or tags, and pins the newest image on every run. */
function createTemplate(context: ClusterContext, group: ManagedGroupSpec): aws.types.input.eks.NodeGroupLaunchTemplate {
  const { keyName, securityGroupIds: extraGroups } = allowSsh(context, group);
  const template = new aws.ec2.LaunchTemplate(
    group.id,
    {
      ...templateSettings(context, group),
      imageId: group.ami,
      keyName,
      userData: userDataOf(context, group).apply((text) => Buffer.from(text ?? "").toString("base64")),
      // Once a template names security groups, EKS no longer adds the cluster's.
      vpcSecurityGroupIds:
        extraGroups.length > 0 ? [context.cluster.clusterSecurityGroupId, ...extraGroups] : undefined,
    },
    { provider: context.provider },
  );
  return { id: template.id, version: template.latestVersion.apply(String) };
}
