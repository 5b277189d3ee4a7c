import * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import { groupName } from "../../model/names.ts";
import type { ManagedGroupSpec } from "../../model/spec.ts";
import { sizeOf } from "../../model/spec-queries.ts";
import { TYPE } from "../types.ts";
import { roleOf, type Site, subnetsOf } from "./context.ts";
import { allowSsh } from "./ssh.ts";
import { groupTags, templateSettings, userDataOf } from "./template.ts";

const EFFECT = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" };

export function createManagedGroup(site: Site, group: ManagedGroupSpec, dependsOn: pulumi.Resource[]): pulumi.Resource {
  const { maxUnavailable = 1, maxUnavailablePercentage } = group.update;
  site.adjust<aws.eks.NodeGroupArgs>(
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
      cluster: site.cluster,
      nodeGroupName: groupName(site.spec, group),
      nodeRoleArn: roleOf(site.iam, group.role).arn,
      subnetIds: subnetsOf(site, group),
      launchTemplate: brought ? { id: brought.id, version: brought.version } : createTemplate(site, group),
      instanceTypes: brought?.hasInstanceType ? undefined : group.instanceTypes,
      capacityType: group.spot ? "SPOT" : "ON_DEMAND",
      ...(eksImage && { amiType: group.amiType, version: group.version, releaseVersion: group.releaseVersion }),
      scalingConfig: { minSize: group.min, maxSize: group.max, desiredSize: sizeOf(group, site.sizes) },
      labels: group.labels,
      taints: group.taints.map(({ key, value, effect }) => ({ key, value, effect: EFFECT[effect] })),
      tags: groupTags(site, group),
    },
    { providers: [site.provider], dependsOn },
  );
}

/** The component's own template has no encryption or tags, and pins the newest image on every run. */
function createTemplate(site: Site, group: ManagedGroupSpec): aws.types.input.eks.NodeGroupLaunchTemplate {
  const { keyName, securityGroupIds: extraGroups } = allowSsh(site, group);
  const template = new aws.ec2.LaunchTemplate(
    group.id,
    {
      ...templateSettings(site, group),
      imageId: group.ami,
      keyName,
      userData: userDataOf(site, group).apply((text) => Buffer.from(text ?? "").toString("base64")),
      // Once a template names security groups, EKS no longer adds the cluster's.
      vpcSecurityGroupIds: extraGroups.length > 0 ? [site.cluster.clusterSecurityGroupId, ...extraGroups] : undefined,
    },
    { provider: site.provider },
  );
  return { id: template.id, version: template.latestVersion.apply(String) };
}
