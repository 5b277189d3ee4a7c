import type { Component } from "./component.ts";
import { awsResource, controlPlaneOf } from "./resources.ts";

export const managedNodeGroup: Component = {
  required: ["cluster", "launchTemplate", "nodeGroupName", "nodeRoleArn", "scalingConfig", "subnetIds"],
  optional: ["amiType", "capacityType", "instanceTypes", "labels", "releaseVersion", "tags", "taints", "version"],

  declare(name, args, parent) {
    const { cluster: _, ...passed } = args;
    const props = { ...passed, clusterName: controlPlaneOf(args).name };
    return {
      nodeGroup: awsResource("aws:eks/nodeGroup:NodeGroup", name, props, { parent }),
      placementGroupName: "",
    };
  },
};
