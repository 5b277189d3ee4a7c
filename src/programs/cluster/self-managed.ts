import type * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import { nodeTemplateTags, usesPreset } from "../../config/query.ts";
import { TAG } from "../../model/names.ts";
import type { SelfManagedGroupSpec } from "../../model/spec.ts";
import { sizeOf } from "../../model/spec-queries.ts";
import { TYPE } from "../../resources/index.ts";
import { type ClusterContext, roleOf, subnetsOf } from "./context.ts";
import { allowSsh } from "./ssh.ts";
import { groupTags, templateSettings, userDataOf } from "./template.ts";

export function createSelfManagedGroup(
  context: ClusterContext,
  group: SelfManagedGroupSpec,
  dependsOn: pulumi.Resource[],
): pulumi.Resource {
  const { cluster } = context;
  const { keyName, securityGroupIds } = allowSsh(context, group);
  context.adjust<aws.ec2.LaunchTemplateArgs>(
    { type: TYPE.launchTemplate, name: `${group.id}-launchTemplate` },
    (props) => ({
      ...props,
      ...templateSettings(context, group),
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
  context.adjust<aws.autoscaling.GroupArgs>(
    { type: TYPE.autoScalingGroup, name: group.id },
    (props) => ({
      ...props,
      ...capacity(group, props.launchTemplate as aws.types.input.autoscaling.GroupLaunchTemplate),
      name: group.physicalName,
      // Both would terminate nodes without a drain. New nodes come as a new group instead.
      instanceRefresh: undefined,
      suspendedProcesses: ["AZRebalance"],
      tags: scalingGroupTags(context, group),
    }),
    // Only a group whose control plane has gone is ever replaced under its own name.
    { deleteBeforeReplace: true },
  );

  return new eks.NodeGroupV2(
    group.id,
    {
      cluster,
      instanceProfileName: group.instanceProfileName ?? roleOf(context.iam, group.role).instanceProfileName,
      nodeSubnetIds: subnetsOf(context, group),
      nodeAssociatePublicIpAddress: false,
      // The component's own security group would cut these nodes off from managed ones.
      nodeSecurityGroupId: cluster.clusterSecurityGroupId,
      clusterIngressRuleId: cluster.clusterIngressRuleId,
      operatingSystem: group.os === "bottlerocket" ? "Bottlerocket" : "AL2023",
      // It finds only this account's and Amazon's images, so a custom one is set on the template alone.
      amiId: group.ami ? undefined : group.imageId,
      instanceType: group.instanceTypes[0],
      nodeUserDataOverride: userDataOf(context, group).apply(String),
      minSize: group.min,
      maxSize: group.max,
      desiredCapacity: sizeOf(group, context.sizes),
    },
    { providers: [context.provider], dependsOn },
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

function scalingGroupTags(
  context: ClusterContext,
  group: SelfManagedGroupSpec,
): aws.types.input.autoscaling.GroupTag[] {
  const { name } = context.spec;
  const owner = `kubernetes.io/cluster/${name}`;
  const tags = {
    ...(usesPreset(context.spec, "cluster-autoscaler") && nodeTemplateTags(group)),
    ...groupTags(context, group),
    [TAG.version]: group.version,
    [owner]: "owned",
    // As EKS does for managed groups, so that Cluster Autoscaler finds them all.
    "k8s.io/cluster-autoscaler/enabled": "true",
    [`k8s.io/cluster-autoscaler/${name}`]: "owned",
  };
  // The template tags instances with the rest.
  return Object.entries(tags).map(([key, value]) => ({ key, value, propagateAtLaunch: key === owner }));
}
