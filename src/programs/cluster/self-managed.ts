import type * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import { nodeTemplateTags, usesPreset } from "../../config/query.ts";
import { groupName, TAG } from "../../model/names.ts";
import type { SelfManagedGroupSpec } from "../../model/spec.ts";
import { sizeOf } from "../../model/spec-queries.ts";
import { TYPE } from "../types.ts";
import { roleOf, type Site, subnetsOf } from "./context.ts";
import { allowSsh } from "./ssh.ts";
import { groupTags, templateSettings, userDataOf } from "./template.ts";

export function createSelfManagedGroup(
  site: Site,
  group: SelfManagedGroupSpec,
  dependsOn: pulumi.Resource[],
): pulumi.Resource {
  const { cluster } = site;
  const { keyName, securityGroupIds } = allowSsh(site, group);
  site.adjust<aws.ec2.LaunchTemplateArgs>(
    { type: TYPE.launchTemplate, name: `${group.id}-launchTemplate` },
    (props) => ({
      ...props,
      ...templateSettings(site, group),
      imageId: group.imageId,
      keyName,
      networkInterfaces: [
        {
          associatePublicIpAddress: "false",
          deleteOnTermination: "true",
          securityGroups: [cluster.clusterSecurityGroupId, ...securityGroupIds],
        },
      ],
    }),
  );
  site.adjust<aws.autoscaling.GroupArgs>({ type: TYPE.autoScalingGroup, name: group.id }, (props) => ({
    ...props,
    ...capacity(group, props.launchTemplate as aws.types.input.autoscaling.GroupLaunchTemplate),
    name: groupName(site.spec, group),
    // Both would terminate nodes without a drain. New nodes come as a new group instead.
    instanceRefresh: undefined,
    suspendedProcesses: ["AZRebalance"],
    tags: scalingGroupTags(site, group),
  }));

  return new eks.NodeGroupV2(
    group.id,
    {
      cluster,
      instanceProfileName: group.instanceProfileName ?? roleOf(site.iam, group.role).instanceProfileName,
      nodeSubnetIds: subnetsOf(site, group),
      nodeAssociatePublicIpAddress: false,
      // The component's own security group would cut these nodes off from managed ones.
      nodeSecurityGroupId: cluster.clusterSecurityGroupId,
      clusterIngressRuleId: cluster.clusterIngressRuleId,
      operatingSystem: group.os === "bottlerocket" ? "Bottlerocket" : "AL2023",
      // It finds only this account's and Amazon's images, so a custom one is set on the template alone.
      amiId: group.ami ? undefined : group.imageId,
      instanceType: group.instanceTypes[0],
      nodeUserDataOverride: userDataOf(site, group).apply(String),
      minSize: group.min,
      maxSize: group.max,
      desiredCapacity: sizeOf(group, site.sizes),
    },
    { providers: [site.provider], dependsOn },
  );
}

function capacity(
  group: SelfManagedGroupSpec,
  template: aws.types.input.autoscaling.GroupLaunchTemplate,
): Partial<aws.autoscaling.GroupArgs> {
  if (!group.spot && group.instanceTypes.length === 1) return {};
  const { spotOptions } = group;
  return {
    launchTemplate: undefined,
    mixedInstancesPolicy: {
      launchTemplate: {
        launchTemplateSpecification: { launchTemplateName: template.name, version: template.version },
        overrides: group.instanceTypes.map((instanceType) => ({ instanceType })),
      },
      instancesDistribution: {
        onDemandBaseCapacity: spotOptions?.onDemandBase ?? 0,
        onDemandPercentageAboveBaseCapacity: group.spot ? (spotOptions?.onDemandPercentage ?? 0) : 100,
        spotAllocationStrategy: spotOptions?.strategy ?? "price-capacity-optimized",
        spotInstancePools: spotOptions?.pools,
        spotMaxPrice: spotOptions?.maxPrice?.toString(),
      },
    },
  };
}

function scalingGroupTags(site: Site, group: SelfManagedGroupSpec): aws.types.input.autoscaling.GroupTag[] {
  const { name } = site.spec;
  const owner = `kubernetes.io/cluster/${name}`;
  const tags = {
    ...(usesPreset(site.spec, "cluster-autoscaler") && nodeTemplateTags(group)),
    ...groupTags(site, group),
    [TAG.version]: group.version,
    [owner]: "owned",
    // As EKS does for managed groups, so that Cluster Autoscaler finds them all.
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${name}`]: "owned",
  };
  // The template tags instances with the rest.
  return Object.entries(tags).map(([key, value]) => ({ key, value, propagateAtLaunch: key === owner }));
}
