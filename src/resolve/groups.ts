import { groupSizes } from "../config/sizes.ts";
import { roleArn } from "../model/arns.ts";
import type { FargateGroupConfig, GroupConfig, InstanceGroupConfig } from "../model/config.ts";
import { groupName } from "../model/names.ts";
import type { FargateGroupSpec, GroupSpec, InstanceGroupSpec, NetworkSpec } from "../model/spec.ts";
import { isWindows, zonesOf } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import { locateSubnets } from "./brought-network.ts";
import type { Context } from "./context.ts";
import { refusedSetting } from "./context.ts";
import { groupId, keptFromCreation } from "./group-id.ts";
import { chooseImageKind, pinImage } from "./images.ts";
import { type Brought, chooseTypes, lookUpBrought, lookUpTypes, namedTypes, pathOf, zonesServing } from "./machines.ts";
import type { GroupRole } from "./node-roles.ts";
import { chooseSsh } from "./ssh.ts";

/** The choices that a group's own follow from. */
interface Setting {
  network: NetworkSpec;
  version: string;
  identity: GroupRole;
}

const DISK_GIB = { linux: 50, windows: 80 };

export function fargateSelectors({ namespaces, selectors }: FargateGroupConfig): FargateGroupSpec["selectors"] {
  return [...(namespaces ?? []).map((namespace) => ({ namespace, labels: {} })), ...(selectors ?? [])];
}

/** The zones that the user allows the group. */
async function allowedZones(context: Context, group: GroupConfig, network: NetworkSpec): Promise<string[]> {
  if (group.subnetIds && network.kind === "brought") {
    const subnets = await locateSubnets(context, pathOf(context, group, "subnetIds"), group.subnetIds, network.vpcId);
    return unique(subnets.map((subnet) => subnet.zone)).sort();
  }
  const zones = zonesOf(network).sort();
  const outside = group.zones?.filter((zone) => !zones.includes(zone)) ?? [];
  if (outside.length > 0) {
    throw refusedSetting(
      pathOf(context, group, "zones"),
      `The network has no private subnet in ${outside.join(", ")} for group ${group.name}.`,
      `Choose among ${zones.join(", ")}.`,
    );
  }
  return zones.filter((zone) => group.zones?.includes(zone) ?? true);
}

function chooseDisk(context: Context, group: InstanceGroupConfig, { image }: Brought): InstanceGroupSpec["disk"] {
  const root = image?.rootDevice ?? (isWindows(group) ? "/dev/sda1" : "/dev/xvda");
  const device = group.os === "bottlerocket" ? "/dev/xvdb" : root;
  // A volume cannot be smaller than its snapshot, which in EKS's images is 20 GiB (Windows: 50).
  const least = image ? (image.volumeSizes?.[device] ?? 0) : isWindows(group) ? 50 : 20;
  const size = group.disk.size ?? Math.max(least, isWindows(group) ? DISK_GIB.windows : DISK_GIB.linux);
  if (size < least) {
    throw refusedSetting(
      pathOf(context, group, "disk.size"),
      `The image of group ${group.name} needs a disk of ${least} GiB, and ${size} are asked for.`,
      `Set disk.size to ${least} or more.`,
    );
  }
  const { kmsKeyId, ...disk } = group.disk;
  const { partition, region, account } = context;
  const kmsKeyArn = kmsKeyId ? `arn:${partition}:kms:${region}:${account}:key/${kmsKeyId}` : disk.kmsKeyArn;
  return { ...disk, kmsKeyArn, size, device };
}

async function chooseInstances(
  context: Context,
  group: InstanceGroupConfig,
  allowed: string[],
  { network, version, identity: { role, instanceProfileName } }: Setting,
): Promise<InstanceGroupSpec> {
  const brought = await lookUpBrought(context, group);
  const instanceTypes = namedTypes(context, group, brought) ?? (await chooseTypes(context, group, brought, allowed));
  const types = await lookUpTypes(context, group, instanceTypes);
  const kind = chooseImageKind(context, group, types, brought);
  const zones = group.zones || group.subnetIds ? allowed : zonesServing(types, allowed);
  if (zones.length === 0) {
    throw refusedSetting(
      pathOf(context, group, "instanceTypes"),
      `None of the network's zones (${allowed.join(", ")}) offers ${instanceTypes.join(" or ")}.`,
      `Use another type, or a network in ${unique(types.flatMap((type) => type.zones)).join(", ")}.`,
    );
  }
  const { ipFamily, prefixDelegation } = context.config.network;
  // EKS works out the limit for its own images in managed groups; these are the caps that it applies.
  const ownLimit = (ipFamily === "ipv6" || prefixDelegation) && (group.type === "self-managed" || group.ami);
  const chosen = {
    id: "",
    physicalName: "",
    metadataTags: "disabled" as const,
    role: role.key,
    nodeRoleArn: undefined,
    instanceSelector: undefined,
    zones,
    instanceTypes,
    ...groupSizes(group),
    ssh: group.ssh && (await chooseSsh(context, group, group.ssh, network)),
    architecture: kind.architecture,
    amiType: kind.amiType,
    disk: chooseDisk(context, group, brought),
    maxPods: ownLimit ? (types.every((type) => type.vcpus > 30) ? 250 : 110) : undefined,
  };
  if (group.type === "self-managed") {
    const imageId = group.ami ?? (await pinImage(context, group, kind, version));
    return { ...group, ...chosen, version, imageId, instanceProfileName };
  }
  const { template, image } = brought;
  return {
    ...group,
    ...chosen,
    ...(image ? {} : { version, releaseVersion: await pinImage(context, group, kind, version) }),
    launchTemplate: group.launchTemplate &&
      template && {
        id: group.launchTemplate.id,
        version: template.version,
        hasImage: Boolean(template.imageId),
        hasInstanceType: Boolean(template.instanceType),
      },
  };
}

export async function chooseGroup(context: Context, group: GroupConfig, setting: Setting): Promise<GroupSpec> {
  const { network, identity } = setting;
  const zones = await allowedZones(context, group, network);
  const { name, subnetIds, tags } = group;
  const spec: GroupSpec =
    group.type === "fargate"
      ? {
          type: "fargate",
          name,
          id: "",
          physicalName: "",
          role: identity.role.key,
          zones,
          subnetIds,
          tags,
          selectors: fargateSelectors(group),
        }
      : await chooseInstances(context, group, zones, setting);
  const { config } = context;
  const arn = roleArn({ ...context, iam: config.iam }, identity.role);
  const id = groupId(spec, { network, roleArn: arn, tags: config.tags });
  const existing = context.previous?.nodeGroups.find((before) => before.id === id);
  return existing
    ? { ...spec, ...keptFromCreation(existing) }
    : { ...spec, id, physicalName: groupName(context, { ...spec, id }) };
}
