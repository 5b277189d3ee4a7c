import type * as pulumi from "@pulumi/pulumi";
import type { AddonSpec, GroupSpec } from "../../model/spec.ts";
import { ADDON_NEEDS } from "../../model/spec-queries.ts";
import type { ClusterInput, Exchange } from "../inputs.ts";
import type { ClusterOutputs } from "../outputs.ts";
import { openScope, type Pending } from "../scope.ts";
import { admitNodeRoles, grantAccess } from "./access.ts";
import { createAddon, createPodIdentities } from "./addons.ts";
import type { ClusterContext } from "./context.ts";
import { createControlPlane } from "./control-plane.ts";
import { createFargateProfile } from "./fargate.ts";
import { createIntegrations } from "./integrations.ts";
import { createKarpenterQueue, tagSecurityGroupForKarpenter } from "./karpenter.ts";
import { createManagedGroup } from "./managed.ts";
import { createSelfManagedGroup } from "./self-managed.ts";

/** No node turns Ready without these. */
const NEEDED_TO_JOIN = ["vpc-cni", "kube-proxy"];

/**
 * On a first install they are in place long before a node has booted, so nodes wait only for settings: those of
 * vpc-cni decide how many pods EKS lets a new group run.
 */
const goesBeforeNodes = ({ name, values }: AddonSpec, first = false): boolean =>
  NEEDED_TO_JOIN.includes(name) && (!first || Object.keys(values).length > 0);

/** The control plane and all that hangs on it. */
export function clusterProgram(input: ClusterInput, exchange: Exchange): Pending<ClusterOutputs> {
  const { spec } = input;
  const scope = openScope("cluster", spec);
  const cluster = createControlPlane(scope, input);
  const context: ClusterContext = { ...scope, ...input, cluster, exchange };
  const issuer = cluster.eksCluster.identities.apply((identities) => identities[0]?.oidcs[0]?.issuer ?? "");
  issuer.apply((url) => exchange.give("issuer", url));

  grantAccess(context);
  const entries = admitNodeRoles(context);
  const early = new Map(spec.addons.filter((a) => a.beforeCompute).map((a) => [a.name, createAddon(context, a, [])]));
  const networking = spec.addons.filter((a) => goesBeforeNodes(a, input.first)).flatMap((a) => early.get(a.name) ?? []);
  const groups = spec.nodeGroups.map((group) => createGroup(context, group, [...networking, ...entries(group.role)]));
  const late = spec.addons.filter((a) => !a.beforeCompute);
  const compute = [...early.values(), ...groups];
  const standalone = late.filter((a) => !ADDON_NEEDS.has(a.name)).map((a) => createAddon(context, a, compute));
  for (const addon of late.filter((a) => ADDON_NEEDS.has(a.name)))
    createAddon(context, addon, [...compute, ...standalone]);
  createPodIdentities(context);
  createIntegrations(context, groups);
  tagSecurityGroupForKarpenter(context);
  if (spec.karpenter) createKarpenterQueue(context, spec.karpenter.queueName);

  return {
    arn: cluster.eksCluster.arn,
    endpoint: cluster.eksCluster.endpoint,
    certificateAuthority: cluster.eksCluster.certificateAuthority.data,
    issuer,
    securityGroupId: cluster.clusterSecurityGroupId,
  };
}

function createGroup(context: ClusterContext, group: GroupSpec, dependsOn: pulumi.Resource[]): pulumi.Resource {
  switch (group.type) {
    case "managed":
      return createManagedGroup(context, group, dependsOn);
    case "self-managed":
      return createSelfManagedGroup(context, group, dependsOn);
    case "fargate":
      return createFargateProfile(context, group, dependsOn);
  }
}
