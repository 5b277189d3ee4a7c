import type { Config, FargateGroupConfig, InstanceGroupConfig, ManagedGroupConfig } from "../../model/config.ts";
import { type Data, type Path, valueAt } from "../finding.ts";
import { nodeTemplateTags, usesPreset } from "../query.ts";
import { bootstrapRules } from "./bootstrap.ts";
import { atMostOne, type Findings, fault, noRepeats, refuseSet, tagRules } from "./common.ts";
import { labelRules } from "./labels.ts";

export function* groupRules(config: Config): Findings {
  yield* noRepeats(config.nodeGroups, ["nodeGroups"], ({ name }) => `the name ${name}`, "Rename one of the groups.");
  for (const [index, group] of config.nodeGroups.entries()) {
    const at = ["nodeGroups", index];
    yield* tagRules(group.tags, at, config.tags);
    if (group.type === "fargate") {
      yield* fargateRules(group, at);
      continue;
    }
    yield* sizeRules(group, at);
    yield* machineRules(group, at, config);
    yield* labelRules(group, at);
    if (group.type === "self-managed" && usesPreset(config, "cluster-autoscaler"))
      yield* autoscalerRules(group, at, config);
    if (group.type === "managed")
      yield* atMostOne(group.update, [...at, "update"], ["maxUnavailable", "maxUnavailablePercentage"]);
    if (group.type === "managed" && group.launchTemplate) yield* broughtTemplateRules(group, at);
    else {
      yield* diskRules(group.disk, [...at, "disk"]);
      yield* bootstrapRules(group, at, config.name);
    }
  }
}

function* fargateRules({ name, namespaces = [], selectors = [] }: FargateGroupConfig, at: Path): Findings {
  if (name.startsWith("eks-")) yield fault([...at, "name"], "starts with eks-, which EKS reserves", "Choose another.");
  if (namespaces.length + selectors.length > 5) {
    yield fault(at, "has more than five namespaces and selectors", "Use a wildcard, or a second Fargate group.");
  }
  for (const [index, { labels }] of selectors.entries()) {
    if (Object.keys(labels).length <= 5) continue;
    yield fault([...at, "selectors", index, "labels"], "has more than five labels", "EKS takes five at most.");
  }
}

function* sizeRules({ min = 0, max = Number.POSITIVE_INFINITY, desired }: InstanceGroupConfig, at: Path): Findings {
  const raise = "Lower it, or raise max (--nodes-max).";
  if (min > max) yield fault([...at, "min"], `is ${min}, above the maximum of ${max}`, raise);
  else if (desired === undefined) return;
  else if (desired > max) yield fault([...at, "desired"], `is ${desired}, above the maximum of ${max}`, raise);
  else if (desired < min) {
    yield fault(
      [...at, "desired"],
      `is ${desired}, below the minimum of ${min}`,
      "Raise it, or lower min (--nodes-min).",
    );
  }
}

function* machineRules(group: InstanceGroupConfig, at: Path, { network }: Config): Findings {
  yield* atMostOne(group, at, ["instanceTypes", "instanceSelector"]);
  if (group.instanceSelector && !group.instanceSelector.vcpus && !group.instanceSelector.memoryGiB) {
    yield fault([...at, "instanceSelector"], "needs vcpus or memoryGiB", "Say how large the nodes should be.");
  }
  if (group.ssh) {
    const keys = ["keyName", "publicKey", "publicKeyPath"] as const;
    yield* atMostOne(group.ssh, [...at, "ssh"], [...keys]);
    if (!keys.some((key) => group.ssh?.[key]))
      yield fault([...at, "ssh"], "needs a key", `Set one of ${keys.join(", ")}.`);
    if (group.securityGroupIds.length > 3) {
      const hint =
        "With the cluster's and the one for SSH, that passes AWS's default quota of five. Remove one, or use ssm.";
      yield fault([...at, "securityGroupIds"], "takes at most three beside ssh", hint);
    }
  }
  if (group.os.startsWith("windows") && network.ipFamily === "ipv6") {
    yield fault([...at, "os"], "is Windows, which EKS does not run on IPv6", "Use Linux, or ipFamily ipv4.");
  }
  if (group.type !== "self-managed") return;
  if (group.os.startsWith("windows")) {
    yield fault([...at, "os"], "is Windows, which is for managed groups only", "Make this a managed group.");
  }
  if (/[_-]$/.test(group.name)) {
    yield fault(
      [...at, "name"],
      "must end in a letter or digit",
      "A self-managed group's name is a label's value too.",
    );
  }
  if (!group.spot) yield* refuseSet(group, at, ["spotOptions"], "has no effect without spot", "Add `spot: true`.");
  if (group.spotOptions?.pools && group.spotOptions.strategy !== "lowest-price") {
    yield fault([...at, "spotOptions", "pools"], "needs the strategy lowest-price", "Remove it, or set that strategy.");
  }
}

/** Auto Scaling's limits, less the seven tags that every self-managed group has. */
const SCALING_TAGS = { count: 50 - 7, keyLength: 128 };

function* autoscalerRules(group: InstanceGroupConfig, at: Path, { tags }: Config): Findings {
  const template = nodeTemplateTags(group);
  for (const key of Object.keys(template).filter(({ length }) => length > SCALING_TAGS.keyLength)) {
    const hint = `Shorten the label's or taint's key: a tag's key has at most ${SCALING_TAGS.keyLength} characters.`;
    yield fault(at, `needs the tag ${key} for Cluster Autoscaler`, hint);
  }
  if (Object.keys({ ...tags, ...group.tags, ...template }).length > SCALING_TAGS.count) {
    const hint =
      "Remove some: Cluster Autoscaler needs a tag for each label and taint, and AWS's limit of 50 counts ours too.";
    yield fault(at, `has more than ${SCALING_TAGS.count} tags, labels and taints`, hint);
  }
}

/** From EC2's CreateVolume: the range of IOPS, and the most for each GiB. */
const IOPS = {
  gp3: { min: 3000, max: 80_000, perGiB: 500 },
  io1: { min: 100, max: 64_000, perGiB: 50 },
  io2: { min: 100, max: 256_000, perGiB: 1000 },
};

function* diskRules(disk: InstanceGroupConfig["disk"], at: Path): Findings {
  const { type, iops, size, throughput } = disk;
  yield* atMostOne(disk, at, ["kmsKeyArn", "kmsKeyId"]);
  if (type !== "gp3") yield* refuseSet(disk, at, ["throughput"], `cannot be set for ${type}`, "Remove it, or use gp3.");
  else if (throughput && throughput * 4 > (iops ?? IOPS.gp3.min)) {
    yield fault([...at, "throughput"], `needs at least ${throughput * 4} IOPS`, "Raise iops.");
  }
  if (type === "gp2") {
    yield* refuseSet(disk, at, ["iops"], "cannot be set for gp2", "Remove it, or use gp3.");
    return;
  }
  const { min, max, perGiB } = IOPS[type];
  const most = Math.max(min, Math.min(max, (size ?? max) * perGiB));
  if (iops === undefined) {
    if (type !== "gp3") yield fault([...at, "iops"], `is missing, and ${type} needs it`, "Set it, or use gp3.");
  } else if (iops < min || iops > most) {
    yield fault([...at, "iops"], `must be between ${min} and ${most}`, `${type} allows up to ${perGiB} for each GiB.`);
  }
}

export const OVERRIDDEN = [
  "would be overridden by launchTemplate",
  "A brought template is used as given: set this in the template, or leave the template out.",
] as const;

function* broughtTemplateRules(group: ManagedGroupConfig, at: Path): Findings {
  const { type, ...disk } = group.disk;
  yield* refuseSet(
    { ...group, disk: type !== "gp3" || disk, imdsHopLimit: group.imdsHopLimit !== 1 },
    at,
    [
      "ami",
      "disk",
      "securityGroupIds",
      "ssh",
      "imdsHopLimit",
      "preBootstrapCommands",
      "kubeletExtraArgs",
      "bootstrapExtraArgs",
      "nodeadm",
      "bottlerocket",
    ],
    ...OVERRIDDEN,
  );
}

/** A Config cannot tell a stated default from one that was filled in, so this reads the data as it was written. */
export function* statedTemplateRules(data: Data): Findings {
  for (const [index, group] of (Array.isArray(data.nodeGroups) ? data.nodeGroups : []).entries()) {
    if (!valueAt(group, ["launchTemplate"])) continue;
    const at = ["nodeGroups", index];
    if (group.imdsHopLimit === 1) yield fault([...at, "imdsHopLimit"], ...OVERRIDDEN);
    if (group.disk?.type === "gp3") yield fault([...at, "disk", "type"], ...OVERRIDDEN);
  }
}
