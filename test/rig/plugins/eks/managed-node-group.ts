import type { Component } from "./component.ts";
import { awsResource, controlPlaneOf } from "./resources.ts";

export const managedNodeGroup: Component = {
  required: ["cluster", "nodeRoleArn", "subnetIds", "launchTemplate", "scalingConfig"],
  optional: [
    "amiType",
    "capacityType",
    "forceUpdateVersion",
    "instanceTypes",
    "labels",
    "nodeGroupName",
    "nodeGroupNamePrefix",
    "releaseVersion",
    "tags",
    "taints",
    "version",
    "ignoreScalingChanges",
  ],

  declare(name, args, parent) {
    const { cluster: _, ignoreScalingChanges, ...passed } = args;
    const props = { ...passed, clusterName: controlPlaneOf(args).name };
    const ignoreChanges = ignoreScalingChanges ? ["scalingConfig.desiredSize"] : undefined;
    return {
      nodeGroup: awsResource("aws:eks/nodeGroup:NodeGroup", name, props, { parent, ignoreChanges }),
      placementGroupName: "",
    };
  },
};
