import { digest } from "../model/names.ts";
import type {
  FargateGroupSpec,
  GroupSpec,
  ManagedGroupSpec,
  NetworkSpec,
  SelfManagedGroupSpec,
} from "../model/spec.ts";
import { broughtSubnetIds } from "../model/spec-queries.ts";

// Ids are in users' state, and a new id is a replaced group. No change to this file may change the id of a group that exists.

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

/**
 * What a change to one setting does to a running group:
 * - `new-group`: AWS cannot make the change, so the group gets a new id.
 * - A function gives the parts of the id that the setting decides, where that is not simply its value.
 * - `in-place`: the group keeps its id.
 * - `covered`: the setting counts through another one, or through `groupId` itself.
 * - `kept`: it is chosen when the group is made, and then stays as it is.
 *
 * An undefined part does not count. So a new setting must be undefined in the groups that were made without it.
 */
type OnChange<Group> =
  | "new-group"
  | "in-place"
  | "covered"
  | "kept"
  | ((group: Group, surroundings: Surroundings) => Record<string, unknown>);

/** The compiler asks for an entry for every setting of the group. */
type Rules<Group> = Record<keyof Group, OnChange<Group>>;

const COMMON = {
  id: "kept",
  physicalName: "kept",
  name: "covered",
  type: "covered",
  role: "covered",
  zones: "covered",
  subnetIds: "covered",
} as const;

const INSTANCES = {
  ...COMMON,
  metadataTags: "kept",
  architecture: "covered",
  min: "in-place",
  max: "in-place",
  desired: "in-place",
} as const;

const FARGATE: Rules<FargateGroupSpec> = {
  ...COMMON,
  selectors: ({ selectors }) => ({ selectors: selectors.map(canonical).sort() }),
  tags: "in-place",
};

/** EKS rolls a managed group's nodes onto a new version of its launch template, so what is in there changes in place. */
const MANAGED: Rules<ManagedGroupSpec> = {
  ...INSTANCES,
  amiType: ({ ami, launchTemplate, amiType }) => ({ amiType: ami || launchTemplate?.hasImage ? "CUSTOM" : amiType }),
  instanceTypes: ({ launchTemplate, instanceTypes }) => ({
    instanceTypes: launchTemplate?.hasInstanceType ? [] : instanceTypes,
  }),
  launchTemplate: ({ launchTemplate }) => ({ template: launchTemplate?.id }),
  spot: "new-group",
  ami: "covered",
  os: "covered",
  bootstrapExtraArgs: "in-place",
  bottlerocket: "in-place",
  disk: "in-place",
  imdsHopLimit: "in-place",
  kubeletExtraArgs: "in-place",
  labels: "in-place",
  maxPods: "in-place",
  nodeadm: "in-place",
  preBootstrapCommands: "in-place",
  releaseVersion: "in-place",
  repair: "in-place",
  securityGroupIds: "in-place",
  ssh: "in-place",
  ssm: "in-place",
  tags: "in-place",
  taints: "in-place",
  update: "in-place",
  version: "in-place",
};

/** Nothing rolls a self-managed group's nodes with a drain, so all that is in its launch template makes a new group. */
const SELF_MANAGED: Rules<SelfManagedGroupSpec> = {
  ...INSTANCES,
  bootstrapExtraArgs: "new-group",
  bottlerocket: "new-group",
  disk: "new-group",
  imageId: "new-group",
  imdsHopLimit: "new-group",
  instanceProfileName: "new-group",
  instanceTypes: "new-group",
  kubeletExtraArgs: "new-group",
  labels: "new-group",
  maxPods: "new-group",
  nodeadm: "new-group",
  os: "new-group",
  preBootstrapCommands: "new-group",
  spot: "new-group",
  spotOptions: "new-group",
  ssm: "new-group",
  securityGroupIds: ({ securityGroupIds }) => ({ securityGroupIds: securityGroupIds.toSorted() }),
  // Who may connect is a rule of a security group, which changes in place.
  ssh: ({ ssh }) => ({ sshKey: ssh?.keyName ?? ssh?.publicKey }),
  tags: ({ tags }, cluster) => ({ tags: { ...cluster.tags, ...tags } }),
  taints: ({ taints }) => ({ taints: taints.map(canonical).sort() }),
  ami: "covered",
  amiType: "covered",
  version: "covered",
};

/** Each of a group's settings, with its value and its rule. */
function settingsOf(group: GroupSpec): { key: string; value: unknown; rule: OnChange<GroupSpec> }[] {
  const rules = { fargate: FARGATE, managed: MANAGED, "self-managed": SELF_MANAGED }[group.type];
  return Object.entries(rules).map(([key, rule]) => ({
    key,
    value: group[key as keyof GroupSpec],
    rule: rule as OnChange<GroupSpec>,
  }));
}

/** What AWS cannot change in a running group, beyond its role and subnets. */
function fixedParts(group: GroupSpec, surroundings: Surroundings): unknown {
  const parts = settingsOf(group).map(({ key, value, rule }) => {
    if (typeof rule === "function") return rule(group, surroundings);
    return rule === "new-group" ? { [key]: value } : {};
  });
  const all: Record<string, unknown> = Object.assign({}, ...parts);
  // A Fargate profile's id is made from one flat list.
  return group.type === "fargate" ? Object.values(all).flatMap((part) => part ?? []) : all;
}

/** The settings that a group keeps for as long as it has its id. */
export const keptFromCreation = (group: GroupSpec): Record<string, unknown> =>
  Object.fromEntries(settingsOf(group).flatMap(({ key, value, rule }) => (rule === "kept" ? [[key, value]] : [])));

/** At most 63 characters, so that it can be a label's value and the name that EKS knows the group by. */
export function groupId(group: GroupSpec, surroundings: Surroundings): string {
  const { network, roleArn } = surroundings;
  const subnets = network.kind === "made" ? group.zones : broughtSubnetIds(network, group);
  const parts = [group.name, group.type, roleArn, subnets.toSorted(), fixedParts(group, surroundings)];
  // EKS keeps Fargate profile names that start with "eks-" for itself.
  const stem = group.type === "fargate" && /^eks(-|$)/i.test(group.name) ? `fargate-${group.name}` : group.name;
  return `${stem.slice(0, 54)}-${digest(canonical(parts), 8)}`;
}
