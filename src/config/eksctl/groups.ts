import { type Data, isMap, type Path } from "../finding.ts";
import { merge } from "../merge.ts";
import { OVERRIDDEN } from "../rules/groups.ts";
import { groupSubnets } from "./network.ts";
import type { AnyGroup, ClusterConfig } from "./schema.ts";
import { type Remarks, renamed, Traced } from "./trace.ts";

/** eksctl's defaults, where ours differ. */
const EKSCTL = { instanceType: "m5.large", nodes: 2, diskSize: 80, iops: 100, sshKey: "~/.ssh/id_rsa.pub" };

const FAMILIES = new Map([
  ["amazonlinux2023", "al2023"],
  ["bottlerocket", "bottlerocket"],
  ["windowsserver2022corecontainer", "windows-core-2022"],
  ["windowsserver2022fullcontainer", "windows-full-2022"],
  ["windowsserver2025corecontainer", "windows-core-2025"],
  ["windowsserver2025fullcontainer", "windows-full-2025"],
]);

/** What goes into our launch template, and has no setting of ours to be refused by. */
const IN_TEMPLATE = ["disablePodIMDS", "disableIMDSv1", "volumeEncrypted", "instanceName", "instancePrefix"] as const;

export interface Group {
  group: AnyGroup;
  at: Path;
  type: "managed" | "self-managed";
}

export const instanceGroups = ({ managedNodeGroups = [], nodeGroups = [] }: ClusterConfig): Group[] => [
  ...nodeGroups.map((group, index): Group => ({ group, at: ["nodeGroups", index], type: "self-managed" })),
  ...managedNodeGroups.map((group, index): Group => ({ group, at: ["managedNodeGroups", index], type: "managed" })),
];

export const bringsRole = ({ iam }: AnyGroup): boolean => Boolean(iam?.instanceRoleARN ?? iam?.instanceProfileARN);

export function nodeGroups(cluster: ClusterConfig, remarks: Remarks): Traced[] {
  const profiles = (cluster.fargateProfiles ?? []).map((profile, index) => {
    const at = ["fargateProfiles", index];
    const settings = renamed(profile, at, {
      name: "name",
      selectors: "selectors",
      tags: "tags",
      roleArn: "podExecutionRoleARN",
    });
    const subnetIds = groupSubnets(cluster, profile.subnets, [...at, "subnets"], remarks);
    return new Traced({ ...settings, type: "fargate", subnetIds }, at);
  });
  return [...instanceGroups(cluster).map((group) => instanceGroup(cluster, group, remarks)), ...profiles];
}

function instanceGroup(cluster: ClusterConfig, source: Group, remarks: Remarks): Traced {
  const { group, at, type } = source;
  const os = FAMILIES.get(group.amiFamily?.toLowerCase() ?? "amazonlinux2023");
  if (!os) {
    const hint = "Use AmazonLinux2023, Bottlerocket or, for a managed group, Windows Server 2022 or 2025.";
    remarks.refuse([...at, "amiFamily"], `is ${group.amiFamily}, which is not supported`, hint);
  }
  for (const key of group.launchTemplate ? IN_TEMPLATE : []) {
    if (group[key] !== undefined) remarks.refuse([...at, key], ...OVERRIDDEN);
  }
  refuseIdleFields(source, remarks);
  noteDifferences(group, remarks);
  const name = group.instanceName ?? `${cluster.metadata?.name}-${group.name}-Node`;
  const Name = group.instancePrefix ? `${group.instancePrefix}-${name}` : group.instanceName;
  return new Traced(
    {
      ...renamed(group, at, { name: "name", labels: "labels", zones: "availabilityZones" }),
      type,
      ...machines(source, remarks),
      ...sizes(source),
      os: new Traced(os, [...at, "amiFamily"]),
      ami: ["auto", "auto-ssm"].includes(group.ami ?? "") ? undefined : group.ami,
      disk: new Traced(disk(source), [...at, "volumeSize"]),
      taints: taints(group.taints),
      tags: { ...group.tags, ...(Name && { Name }) },
      subnetIds: groupSubnets(cluster, group.subnets, [...at, "subnets"], remarks),
      ...renamed(group.securityGroups, [...at, "securityGroups"], { securityGroupIds: "attachIDs" }),
      ...renamed(group.iam, [...at, "iam"], { nodeRoleArn: "instanceRoleARN" }),
      instanceProfileName: new Traced(group.iam?.instanceProfileARN?.split("/").at(-1), [
        ...at,
        "iam",
        "instanceProfileARN",
      ]),
      ssh: ssh(source),
      // eksctl gives every role that it makes the Systems Manager policy, unless the file lists the policies.
      ssm: group.ssh?.enableSsm ?? (!bringsRole(group) && !group.iam?.attachPolicyARNs?.length),
      imdsHopLimit: new Traced(group.disablePodIMDS === false && !group.launchTemplate ? 2 : undefined, [
        ...at,
        "disablePodIMDS",
      ]),
      ...(os && bootstrap(source, os, remarks)),
      ...(type === "managed" && {
        ...renamed(group, at, { spot: "spot", update: "updateConfig", launchTemplate: "launchTemplate" }),
        repair: group.nodeRepairConfig?.enabled ?? false,
      }),
    },
    at,
  );
}

function refuseIdleFields(source: Group, remarks: Remarks): void {
  const { group, at } = source;
  if (group.instancesDistribution?.onDemandPercentageAboveBaseCapacity === undefined) {
    remarks.refuseIdle(
      group.instancesDistribution,
      [...at, "instancesDistribution"],
      ["maxPrice", "onDemandBaseCapacity", "spotInstancePools", "spotAllocationStrategy"],
      "while every node is on demand",
      "Set onDemandPercentageAboveBaseCapacity, which is 100 when unset, or remove it.",
    );
  }
  if (group.ssh?.allow === undefined && !ssh(source)) {
    const hint = "Add `allow: true`, or remove it.";
    remarks.refuseIdle(group.ssh, [...at, "ssh"], ["sourceSecurityGroupIds"], "without SSH", hint);
  }
}

function noteDifferences(group: AnyGroup, { notes }: Remarks): void {
  if (!group.privateNetworking) notes.add("Nodes are in private subnets, with no public address; eksctl's are public.");
  const types = [group.instanceType, group.instanceTypes, group.instancesDistribution?.instanceTypes].flat();
  if (types.some((type) => /^(g|gr|p|inf|trn)\d/.test(type ?? ""))) {
    notes.add("Install the device plugin for GPUs or Neuron chips with Helm; eksctl would do that for you.");
  }
  if (group.launchTemplate) return;
  if (!group.volumeEncrypted) notes.add("Node volumes are encrypted; eksctl's are not by default.");
  if (group.disablePodIMDS === undefined) {
    notes.add("Pods cannot use the node's credentials, as they can with eksctl. `disablePodIMDS: false` allows it.");
  }
}

function sizes({ group, at }: Group): Data {
  const min = group.minSize ?? group.desiredCapacity ?? EKSCTL.nodes;
  const desired = group.desiredCapacity ?? min;
  return {
    min: new Traced(min, [...at, group.minSize === undefined ? "desiredCapacity" : "minSize"]),
    max: new Traced(group.maxSize ?? Math.max(desired, 1), [...at, "maxSize"]),
    // Left out where ours comes to the same, so that a later change of minSize is not taken for a resize.
    desired: new Traced(group.desiredCapacity ?? (min < 2 ? min : undefined), [...at, "desiredCapacity"]),
  };
}

function machines({ group, at }: Group, remarks: Remarks): Data {
  const { instanceType, instanceSelector: selector = {}, instancesDistribution: mix = {} } = group;
  const [listed, from] = group.instanceTypes
    ? [group.instanceTypes, at]
    : [mix.instanceTypes, [...at, "instancesDistribution"]];
  const single = instanceType === "mixed" ? undefined : instanceType;
  if (listed && single)
    remarks.refuse([...at, "instanceType"], "cannot be given beside instanceTypes", "Keep one of them.");
  const selects = Object.keys(selector).length > 0;
  const type = single ?? (selects || group.launchTemplate ? undefined : EKSCTL.instanceType);
  // Unless told otherwise, Auto Scaling buys everything on demand, and takes the lowest price for spot.
  const { onDemandPercentageAboveBaseCapacity: onDemandPercentage = 100 } = mix;
  const spotOptions = {
    strategy: "lowest-price",
    ...renamed(mix, [...at, "instancesDistribution"], {
      maxPrice: "maxPrice",
      onDemandBase: "onDemandBaseCapacity",
      onDemandPercentage: "onDemandPercentageAboveBaseCapacity",
      strategy: "spotAllocationStrategy",
      pools: "spotInstancePools",
    }),
  };
  const path = [...at, "instanceSelector"];
  const instanceSelector = {
    ...renamed(selector, path, { vcpus: "vCPUs", gpus: "gpus" }),
    memoryGiB: new Traced(selector.memory && gibibytes(selector.memory), [...path, "memory"]),
    architecture: new Traced(selector.cpuArchitecture?.replace("amd64", "x86_64"), [...path, "cpuArchitecture"]),
  };
  return {
    instanceTypes: listed
      ? new Traced(listed, [...from, "instanceTypes"])
      : type && [new Traced(type, [...at, "instanceType"])],
    ...(selects && { instanceSelector }),
    ...(onDemandPercentage !== 100 && { spot: true, spotOptions }),
  };
}

/** A bare number is in GiB. Text that is no quantity is passed on, for our schema to refuse. */
function gibibytes(quantity: string): number | string {
  const [, amount, unit = "g"] = /^(\d+(?:\.\d+)?) ?(?:([mgt])i?b?)?$/.exec(quantity.toLowerCase()) ?? [];
  return amount ? Number(amount) * 1024 ** ("mgt".indexOf(unit) - 1) : quantity;
}

function disk({ group, at }: Group): Data {
  const key = group.volumeKmsKeyID?.startsWith("arn:") ? "kmsKeyArn" : "kmsKeyId";
  return {
    size: group.launchTemplate ? undefined : EKSCTL.diskSize,
    iops: group.volumeType?.startsWith("io") ? EKSCTL.iops : undefined,
    ...renamed(group, at, {
      size: "volumeSize",
      type: "volumeType",
      iops: "volumeIOPS",
      throughput: "volumeThroughput",
      [key]: "volumeKmsKeyID",
    }),
  };
}

/** The older form is a map of `key: value:effect`. */
function taints(given: AnyGroup["taints"]): unknown {
  if (!given || Array.isArray(given)) return given;
  return Object.entries(given).map(([key, rest]) => {
    const parts = rest.split(":");
    return { key, effect: parts.pop(), value: parts.join(":") || undefined };
  });
}

function ssh({ group: { ssh }, at }: Group): Data | undefined {
  const hasKey = Boolean(ssh?.publicKeyName ?? ssh?.publicKey ?? ssh?.publicKeyPath);
  if (!(ssh?.allow ?? hasKey)) return undefined;
  return {
    publicKeyPath: hasKey ? undefined : EKSCTL.sshKey,
    ...renamed(ssh, [...at, "ssh"], {
      keyName: "publicKeyName",
      publicKey: "publicKey",
      publicKeyPath: "publicKeyPath",
      sourceSecurityGroupIds: "sourceSecurityGroupIds",
    }),
  };
}

/** eksctl runs each command as a script of its own, and we run one script. */
const isolated = (command: string): string =>
  /(^|[\s;&|])(exit|exec|set|cd|trap|export|source|umask)\b/.test(command) ? `(\n${command}\n)` : command;

function bootstrap(source: Group, os: string, remarks: Remarks): Data {
  const { group, at } = source;
  const { preBootstrapCommands: commands, maxPodsPerNode: maxPods, clusterDNS, bottlerocket = {} } = group;
  const unless = (condition: boolean, keys: (keyof AnyGroup)[]) => {
    for (const key of condition ? [] : keys.filter((name) => group[name] !== undefined)) {
      remarks.refuse([...at, key], "cannot be honoured on this amiFamily", "Remove it.");
    }
  };
  unless(os === "al2023", ["overrideBootstrapCommand", "kubeletExtraConfig"]);
  unless(os === "bottlerocket", ["bottlerocket"]);
  unless(!os.startsWith("windows"), ["maxPodsPerNode", "clusterDNS"]);

  if (os === "bottlerocket") {
    const admin = bottlerocket.enableAdminContainer ?? (ssh(source) && true);
    const settings = merge(
      maxPods ? { kubernetes: { "max-pods": maxPods } } : undefined,
      clusterDNS ? { kubernetes: { "cluster-dns-ip": clusterDNS } } : undefined,
      admin === undefined ? undefined : { "host-containers": { admin: { enabled: admin } } },
      bottlerocket.settings,
    );
    return { preBootstrapCommands: commands, bottlerocket: orNothing(settings, [...at, "bottlerocket", "settings"]) };
  }
  if (os !== "al2023") return { preBootstrapCommands: commands };

  const config = merge(
    group.kubeletExtraConfig,
    clusterDNS ? { clusterDNS: [clusterDNS] } : {},
    maxPods ? { maxPods } : {},
  );
  const path = [...at, "overrideBootstrapCommand"];
  const override = group.overrideBootstrapCommand && nodeConfigSpec(group.overrideBootstrapCommand, path, remarks);
  const own = orNothing(config, [...at, "kubeletExtraConfig"]);
  return {
    preBootstrapCommands: commands && commands.length > 1 ? commands.map(isolated) : commands,
    nodeadm: override
      ? orNothing(merge(own && { kubelet: { config } }, override), path)
      : own && new Traced({ kubelet: { config: own } }, at),
  };
}

const orNothing = (settings: Data, from: Path): Traced | undefined =>
  Object.keys(settings).length ? new Traced(settings, from) : undefined;

function nodeConfigSpec(text: string, path: Path, remarks: Remarks): Data | undefined {
  if (!text.includes("NodeConfig")) {
    return remarks.refuse(
      path,
      "must be a nodeadm NodeConfig",
      "AL2023 has no bootstrap.sh: use preBootstrapCommands.",
    );
  }
  const spec = remarks.embedded(text, path)?.spec;
  return isMap(spec) ? spec : remarks.refuse(path, "needs a NodeConfig's spec", "Add one, or remove it.");
}
