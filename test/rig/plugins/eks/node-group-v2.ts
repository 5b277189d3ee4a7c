import * as pulumi from "@pulumi/pulumi";
import type { Component } from "./component.ts";
import { awsInvoke, awsResource, controlPlaneOf, type EksCluster } from "./resources.ts";

interface Image {
  rootDeviceName: string;
  blockDeviceMappings: { deviceName: string }[];
}

export const nodeGroupV2: Component = {
  required: [
    "cluster",
    "amiId",
    "clusterIngressRuleId",
    "desiredCapacity",
    "instanceProfileName",
    "instanceType",
    "maxSize",
    "minSize",
    "nodeAssociatePublicIpAddress",
    "nodeRootVolumeEncrypted",
    "nodeSecurityGroupId",
    "nodeSubnetIds",
    "nodeUserDataOverride",
    "operatingSystem",
  ],
  optional: [
    "autoScalingGroupTags",
    "launchTemplateTagSpecifications",
    "nodeRootVolumeDeleteOnTermination",
    "nodeRootVolumeSize",
    "nodeRootVolumeThroughput",
    "nodeRootVolumeType",
    "ignoreScalingChanges",
  ],

  declare(name, args, parent) {
    const controlPlane = controlPlaneOf(args);
    const template = awsResource<{ name: string; latestVersion: number }>(
      "aws:ec2/launchTemplate:LaunchTemplate",
      `${name}-launchTemplate`,
      templateProps(args, controlPlane, parent),
      { parent },
      ["name", "latestVersion"],
    );
    const props = {
      minSize: args.minSize,
      maxSize: args.maxSize,
      desiredCapacity: args.desiredCapacity,
      vpcZoneIdentifiers: args.nodeSubnetIds,
      launchTemplate: { name: template.name, version: template.latestVersion.apply(String) },
      instanceRefresh: { strategy: "Rolling", preferences: { minHealthyPercentage: 50 } },
      tags: pulumi.all([controlPlane.name, args.autoScalingGroupTags]).apply(([name, tags]) => groupTags(name, tags)),
    };
    const ignoreChanges = args.ignoreScalingChanges ? ["desiredCapacity"] : undefined;
    return {
      autoScalingGroup: awsResource("aws:autoscaling/group:Group", name, props, { parent, ignoreChanges }),
      nodeSecurityGroupId: args.nodeSecurityGroupId,
      extraNodeSecurityGroups: [],
    };
  },
};

function templateProps(args: pulumi.Inputs, controlPlane: pulumi.Output<EksCluster>, parent: pulumi.Resource) {
  const asText = (flag?: pulumi.Input<boolean>) => (flag === undefined ? undefined : pulumi.output(flag).apply(String));
  return {
    imageId: args.amiId,
    instanceType: args.instanceType,
    iamInstanceProfile: { name: args.instanceProfileName },
    tagSpecifications: args.launchTemplateTagSpecifications,
    blockDeviceMappings: [
      {
        deviceName: sizedDevice(args, parent),
        ebs: {
          encrypted: asText(args.nodeRootVolumeEncrypted),
          deleteOnTermination: asText(args.nodeRootVolumeDeleteOnTermination),
          volumeSize: args.nodeRootVolumeSize,
          volumeType: args.nodeRootVolumeType,
          throughput: args.nodeRootVolumeThroughput,
        },
      },
    ],
    networkInterfaces: [
      {
        associatePublicIpAddress: String(args.nodeAssociatePublicIpAddress),
        securityGroups: pulumi.all([args.nodeSecurityGroupId, args.clusterIngressRuleId]).apply(([group]) => [group]),
      },
    ],
    // The real plugin waits for the endpoint even when the user data is given whole.
    userData: pulumi
      .all([args.nodeUserDataOverride, controlPlane.endpoint])
      .apply(([text]) => Buffer.from(text).toString("base64")),
  };
}

/** The disk that the volume arguments apply to: Bottlerocket's data volume, or else the image's first. */
function sizedDevice(args: pulumi.Inputs, parent: pulumi.Resource): pulumi.Output<string | undefined> {
  return pulumi.all([args.amiId, args.operatingSystem]).apply(async ([id, os]) => {
    const query = {
      owners: ["self", "amazon"],
      includeDeprecated: true,
      filters: [{ name: "image-id", values: [id] }],
    };
    const image = await awsInvoke<Image>("aws:ec2/getAmi:getAmi", query, parent);
    const devices = image.blockDeviceMappings.map((mapping) => mapping.deviceName);
    if (os !== "Bottlerocket") return devices[0];
    return devices.find((device) => device !== image.rootDeviceName) ?? image.rootDeviceName;
  });
}

function groupTags(cluster: string, given: Record<string, string> = {}) {
  return [...Object.entries(given), [`kubernetes.io/cluster/${cluster}`, "owned"], ["Name", `${cluster}-worker`]].map(
    ([key, value]) => ({ key, value, propagateAtLaunch: true }),
  );
}
