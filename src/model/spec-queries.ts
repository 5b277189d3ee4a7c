import type { GroupSpec, InstanceGroupSpec, LiveSizes, NetworkSpec, RoleSpec, Spec } from "./spec.ts";

/** Questions about a finished Spec. */

export const isInstanceGroup = (group: GroupSpec): group is InstanceGroupSpec => group.type !== "fargate";

export const isWindows = (group: { type: string; os?: string }): boolean => group.os?.startsWith("windows") ?? false;

/** Known before the role exists, since we choose its path and name. */
export const roleArn = (
  spec: Pick<Spec, "partition" | "account"> & { iam: { path: string } },
  role: Pick<RoleSpec, "name" | "brought">,
): string => role.brought?.arn ?? `arn:${spec.partition}:iam::${spec.account}:role${spec.iam.path}${role.name}`;

export function roleArnOf(spec: Spec, key: string | undefined): string | undefined {
  const role = spec.iam.roles.find((candidate) => candidate.key === key);
  return role && roleArn(spec, role);
}

/** The last part of an IAM ARN, without its path. */
export const nameInArn = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);

export const zonesOf = (network: NetworkSpec): string[] =>
  network.kind === "made"
    ? network.zones.map((zone) => zone.name)
    : [...new Set(network.privateSubnets.map((subnet) => subnet.zone))];

/** Each has an Elastic IP. */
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
