import { roleArn } from "./arns.ts";
import { KARPENTER_DISCOVERY_TAG } from "./names.ts";
import type { GroupSpec, InstanceGroupSpec, LiveSizes, NetworkSpec, RoleSpec, Spec } from "./spec.ts";

/** Questions about a finished Spec. */

export const isInstanceGroup = (group: GroupSpec): group is InstanceGroupSpec => group.type !== "fargate";

export const instanceGroups = ({ nodeGroups }: Spec): InstanceGroupSpec[] => nodeGroups.filter(isInstanceGroup);

export const hasGroupOfType =
  (type: GroupSpec["type"]) =>
  ({ nodeGroups }: Spec): boolean =>
    nodeGroups.some((group) => group.type === type);

export const hasKarpenter = ({ karpenter }: Spec): boolean => karpenter !== undefined;

/** The value of Karpenter's discovery tag, if the preset or the cluster's tags call for it. */
export const karpenterDiscovery = ({
  name,
  tags,
  karpenter,
}: Pick<Spec, "name" | "tags" | "karpenter">): string | undefined =>
  tags[KARPENTER_DISCOVERY_TAG] ?? (karpenter && name);

export const isWindows = (group: { type: string; os?: string }): boolean => group.os?.startsWith("windows") ?? false;

export function roleArnOf(spec: Spec, key: string | undefined): string | undefined {
  const role = spec.iam.roles.find((candidate) => candidate.key === key);
  return role && roleArn(spec, role);
}

export const zonesOf = (network: NetworkSpec): string[] =>
  network.kind === "made"
    ? network.zones.map((zone) => zone.name)
    : [...new Set(network.privateSubnets.map((subnet) => subnet.zone))];

/** Whether a VPC that we make has IPv6 ranges. */
export const hasIpv6Ranges = ({ ipFamily, network }: Pick<Spec, "ipFamily" | "network">): boolean =>
  network.kind === "made" && (ipFamily === "ipv6" || network.dualStack === true);

export const hasInterfaceEndpoints = ({ network }: Spec): boolean =>
  network.kind === "made" && network.endpoints.length > 0;

/** Each NAT gateway has an Elastic IP. */
export const natGatewayCount = (network: NetworkSpec): number =>
  network.kind === "made" ? { none: 0, single: 1, "per-zone": network.zones.length }[network.nat] : 0;

/** A group's subnets in a brought VPC. */
export const broughtSubnetIds = (network: NetworkSpec, group: Pick<GroupSpec, "zones" | "subnetIds">): string[] =>
  network.kind === "made"
    ? []
    : (group.subnetIds ?? network.privateSubnets.filter(({ zone }) => group.zones.includes(zone)).map(({ id }) => id));

/** Add-ons that EKS fails to install unless another is running. */
export const ADDON_NEEDS = new Map([["adot", "cert-manager"]]);

/** The live size within the group's bounds, or the configured one for a group that does not exist yet. */
export function sizeOf(group: InstanceGroupSpec, sizes: LiveSizes): number {
  const live = Object.hasOwn(sizes, group.name) ? sizes[group.name] : undefined;
  return Math.min(group.max, Math.max(group.min, live ?? group.desired));
}

/** `*` and `?` as in Fargate selectors and IAM actions. */
export function matchesPattern(pattern: string, text: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|[\]\\]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  return new RegExp(`^${source}$`).test(text);
}

export const madeRoles = (spec: Spec): RoleSpec[] => spec.iam.roles.filter((role) => !role.brought);

export const boundaryOf = (spec: Spec, role: RoleSpec): string | undefined =>
  role.permissionsBoundary ?? spec.iam.permissionsBoundary;
