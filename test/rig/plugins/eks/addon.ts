import * as pulumi from "@pulumi/pulumi";
import { type Component, refuse } from "./component.ts";
import { awsResource, controlPlaneOf } from "./resources.ts";

export const addon: Component = {
  required: ["cluster", "addonName", "addonVersion"],
  optional: ["configurationValues", "resolveConflictsOnCreate", "resolveConflictsOnUpdate", "serviceAccountRoleArn"],

  parentOf: ({ cluster }) =>
    pulumi.Resource.isInstance(cluster) ? cluster : refuse("an add-on", ["cluster must be the resource itself"]),

  declare(name, args, parent) {
    const { cluster: _, configurationValues, ...passed } = args;
    const props = {
      ...passed,
      clusterName: controlPlaneOf(args).name,
      configurationValues: configurationValues && pulumi.jsonStringify(configurationValues),
    };
    return { addon: awsResource("aws:eks/addon:Addon", name, props, { parent }) };
  },
};
