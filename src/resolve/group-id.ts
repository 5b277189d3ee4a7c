import { digest } from "../model/names.ts";
import type { GroupSpec, NetworkSpec } from "../model/spec.ts";
import { broughtSubnetIds } from "../model/spec-queries.ts";

/** Ids are in users' state, and a new id is a replaced group: nothing in this file may change its result. */

export interface Surroundings {
  network: NetworkSpec;
  roleArn: string;
  /** The cluster's, which go into a self-managed group's launch template. */
  tags: Record<string, string>;
}

/** JSON in which the order of keys does not count. */
const canonical = (value: unknown): string =>
  JSON.stringify(value, (_, item: unknown) =>
    item && typeof item === "object" && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );

/** What AWS cannot change in a running group, beyond its role and subnets. */
function fixedParts(group: GroupSpec, clusterTags: Record<string, string>): unknown {
  if (group.type === "fargate") return group.selectors.map(canonical).sort();
  if (group.type === "managed") {
    const template = group.launchTemplate;
    return {
      amiType: group.ami || template?.hasImage ? "CUSTOM" : group.amiType,
      instanceTypes: template?.hasInstanceType ? [] : group.instanceTypes,
      spot: group.spot,
      template: template?.id,
    };
  }
  return {
    bootstrapExtraArgs: group.bootstrapExtraArgs,
    bottlerocket: group.bottlerocket,
    disk: group.disk,
    imageId: group.imageId,
    imdsHopLimit: group.imdsHopLimit,
    instanceProfileName: group.instanceProfileName,
    instanceTypes: group.instanceTypes,
    kubeletExtraArgs: group.kubeletExtraArgs,
    labels: group.labels,
    maxPods: group.maxPods,
    nodeadm: group.nodeadm,
    os: group.os,
    preBootstrapCommands: group.preBootstrapCommands,
    securityGroupIds: group.securityGroupIds.toSorted(),
    spot: group.spot,
    spotOptions: group.spotOptions,
    // Who may connect is a rule of a security group, which changes in place.
    sshKey: group.ssh?.keyName ?? group.ssh?.publicKey,
    ssm: group.ssm,
    tags: { ...clusterTags, ...group.tags },
    taints: group.taints.map(canonical).sort(),
  };
}

/** At most 63 characters, so that it can be a label's value and the name that EKS knows the group by. */
export function groupId(group: GroupSpec, { network, roleArn, tags }: Surroundings): string {
  const subnets = network.kind === "made" ? group.zones : broughtSubnetIds(network, group);
  const parts = [group.name, group.type, roleArn, subnets.toSorted(), fixedParts(group, tags)];
  // EKS keeps Fargate profile names that start with "eks-" for itself.
  const stem = group.type === "fargate" && /^eks(-|$)/i.test(group.name) ? `fargate-${group.name}` : group.name;
  return `${stem.slice(0, 54)}-${digest(canonical(parts), 8)}`;
}
