import * as pulumi from "@pulumi/pulumi";
import type { Component } from "./component.ts";
import { awsInvoke, awsResource, controlPlaneOf, type EksCluster } from "./resources.ts";

export const nodeGroupV2: Component = {
  required: [
    "cluster",
    "clusterIngressRuleId",
    "desiredCapacity",
    "instanceProfileName",
    "instanceType",
    "maxSize",
    "minSize",
    "nodeSecurityGroupId",
    "nodeSubnetIds",
    "nodeUserDataOverride",
    "operatingSystem",
  ],
  optional: ["amiId"],
  fixed: { nodeAssociatePublicIpAddress: false },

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
      tags: controlPlane.name.apply((cluster) => [
        { key: `kubernetes.io/cluster/${cluster}`, value: "owned", propagateAtLaunch: true },
        { key: "Name", value: `${cluster}-worker`, propagateAtLaunch: true },
      ]),
    };
    return {
      autoScalingGroup: awsResource("aws:autoscaling/group:Group", name, props, { parent }),
      nodeSecurityGroupId: args.nodeSecurityGroupId,
      extraNodeSecurityGroups: [],
    };
  },
};

function templateProps(args: pulumi.Inputs, controlPlane: pulumi.Output<EksCluster>, parent: pulumi.Resource) {
  const imageId = pulumi.output(args.amiId ?? recommendedImage(args, controlPlane, parent));
  // The answer is unused without volume arguments, but an image that is not found fails the run.
  imageId.apply((id) => {
    const filters = [{ name: "image-id", values: [id] }];
    return awsInvoke("aws:ec2/getAmi:getAmi", { owners: ["self", "amazon"], includeDeprecated: true, filters }, parent);
  });
  // The real plugin reads these from the cluster even when it is given them whole, and so depends on it.
  const profile = controlPlane.apply(() => args.instanceProfileName);
  const securityGroups = pulumi.all([args.nodeSecurityGroupId, args.clusterIngressRuleId]).apply(([group]) => [group]);
  return {
    imageId,
    instanceType: args.instanceType,
    iamInstanceProfile: { name: profile },
    blockDeviceMappings: [],
    networkInterfaces: [{ associatePublicIpAddress: "false", securityGroups }],
    userData: pulumi
      .all([args.nodeUserDataOverride, controlPlane.endpoint])
      .apply(([text]) => Buffer.from(text).toString("base64")),
  };
}

function recommendedImage(args: pulumi.Inputs, controlPlane: pulumi.Output<EksCluster>, parent: pulumi.Resource) {
  return pulumi
    .all([controlPlane.version, args.operatingSystem, args.instanceType])
    .apply(async ([version, os, type]) => {
      // Graviton types have a g after their generation.
      const architecture = /^[a-z]+\d+g/.test(type) ? "arm64" : "x86_64";
      const name =
        os === "Bottlerocket"
          ? `/aws/service/bottlerocket/aws-k8s-${version}/${architecture}/latest/image_id`
          : `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/standard/recommended/image_id`;
      return (await awsInvoke<{ value: string }>("aws:ssm/getParameter:getParameter", { name }, parent)).value;
    });
}
