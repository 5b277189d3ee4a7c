/**
 * Stands in for Pulumi's eks plugin, which cannot be downloaded everywhere. It knows only the arguments that the
 * product passes, and test/e2e/eks-plugin holds it to recordings of the real one.
 */
import * as pulumi from "@pulumi/pulumi";
import { addon } from "./addon.ts";
import { cluster } from "./cluster.ts";
import { type Component, construct, VERSION } from "./component.ts";
import { managedNodeGroup } from "./managed-node-group.ts";
import { nodeGroupV2 } from "./node-group-v2.ts";

const COMPONENTS: Record<string, Component> = {
  "eks:index:Addon": addon,
  "eks:index:Cluster": cluster,
  "eks:index:ManagedNodeGroup": managedNodeGroup,
  "eks:index:NodeGroupV2": nodeGroupV2,
};

void pulumi.provider.main(
  {
    version: VERSION,
    async construct(name, type, args, options) {
      const component = COMPONENTS[type];
      if (!component) throw new Error(`The rig's eks plugin has no ${type}.`);
      return construct(component, { type, name, args, options });
    },
  },
  process.argv.slice(2),
);
