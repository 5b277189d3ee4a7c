import { isDeepStrictEqual } from "node:util";
import ipaddr from "ipaddr.js";
import type { GroupSpec } from "../model/spec.ts";
import { broughtSubnetIds, instanceGroups, isInstanceGroup, sizeOf, zonesOf } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import { addressesIn } from "../resolve/zones.ts";
import { added, type Check, type CheckInput, type Report } from "./types.ts";

/** The nodes that this run will start. A replacement starts in full while the old group still runs. */
export function nodesToStart(input: CheckInput) {
  const { spec, live } = input;
  const resized = added(input, (from) => instanceGroups(from).map(({ id, min, desired }) => ({ id, min, desired })));
  return instanceGroups(spec).flatMap((group) => {
    if (!resized.some(({ id }) => id === group.id)) return [];
    const before = input.previous?.nodeGroups.filter(isInstanceGroup).find(({ name }) => name === group.name);
    const running = live.groups.find(({ awsName }) => awsName === group.physicalName)?.desired ?? 0;
    const count = sizeOf(group, before && before.desired !== group.desired ? {} : live.sizes) - running;
    return count > 0 ? [{ group, count }] : [];
  });
}

/** The settings of a managed group that change without a roll of its nodes. */
const WITHOUT_A_ROLL = ["min", "max", "desired", "labels", "taints", "repair", "update"];

/** The nodes that EKS starts beside a managed group's own while it rolls them: up to two in each zone. */
export function extraNodesOfRolls({ spec, previous, live }: CheckInput) {
  const rolled = (from?: GroupSpec) => Object.entries(from ?? {}).filter(([key]) => !WITHOUT_A_ROLL.includes(key));
  return spec.nodeGroups.flatMap((group) => {
    const before = previous?.nodeGroups.find(({ id }) => id === group.id);
    const running = live.groups.find(({ awsName }) => awsName === group.physicalName)?.desired ?? 0;
    if (group.type !== "managed" || !before || running === 0) return [];
    if (isDeepStrictEqual(Object.fromEntries(rolled(before)), Object.fromEntries(rolled(group)))) return [];
    const { maxUnavailable = 1, maxUnavailablePercentage = 0 } = group.update;
    const atOnce = Math.max(maxUnavailable, Math.ceil((running * maxUnavailablePercentage) / 100));
    return [{ group, count: Math.max(2 * group.zones.length, atOnce) }];
  });
}

/** Zones that the user named. Those that we chose offer the types already. */
export const instanceTypes: Check = async (input, report) => {
  const { config, spec, facts, live } = input;
  const groups = added(input, (from) =>
    instanceGroups(from).map(({ name, zones, instanceTypes }) => ({ name, zones, instanceTypes })),
  );
  await report.each(groups, async (group) => {
    const asked = config.nodeGroups.find(({ name }) => name === group.name);
    const ownZones = Boolean(asked?.zones ?? asked?.subnetIds);
    // On a live cluster the network's zones are settled, and a later group takes those that suit it.
    if (!ownZones && (live.cluster || !Array.isArray(config.network.zones))) return;
    const offers = (await Promise.all(group.instanceTypes.map((type) => facts.zonesOffering(type)))).flat();
    const lacking = (ownZones ? group.zones : zonesOf(spec.network)).filter((zone) => !offers.includes(zone));
    if (lacking.length === 0) return;
    report.refuse(
      `Group ${group.name} is to run in ${lacking.join(", ")}, where EC2 does not offer ${group.instanceTypes.join(" or ")}.`,
      `Choose another type, or limit the group's zones to some of ${unique(offers).join(", ")}.`,
    );
  });
};

/** AWS keeps five addresses of every subnet. */
const RESERVED = 5;
/** What EKS asks to have free in each of the control plane's subnets. */
const FOR_THE_CONTROL_PLANE = 6;

async function roomForNodes(input: CheckInput, report: Report): Promise<void> {
  const { config, spec, facts } = input;
  const { network } = spec;
  const starting = await Promise.all(
    nodesToStart(input).map(async ({ group, count }) => {
      // The CNI fills a node's first interface at once: with addresses, or with one /28.
      const perInterface = (await facts.instanceType(group.instanceTypes[0] ?? ""))?.addressesPerInterface ?? 1;
      const perNode = spec.ipFamily === "ipv6" ? 1 : config.network.prefixDelegation ? 17 : perInterface;
      const places =
        network.kind === "made"
          ? network.zones.filter(({ name }) => group.zones.includes(name)).map((zone) => zone.privateCidr)
          : broughtSubnetIds(network, group);
      return { name: group.name, need: count * perNode, places };
    }),
  );
  const free = async (place: string) =>
    network.kind === "made" ? addressesIn(place) - RESERVED : ((await facts.subnet(place))?.freeAddresses ?? 0);
  await report.each(unique(starting.map(({ places }) => places.join(", "))), async (list) => {
    const places = list.split(", ");
    const inside = starting.filter((group) => group.places.every((place) => places.includes(place)));
    const need = inside.reduce((sum, group) => sum + group.need, 0);
    const room = (await Promise.all(places.map(free))).reduce((sum, count) => sum + count, 0);
    if (need <= room) return;
    report.refuse(
      `The new nodes of ${inside.map(({ name }) => name).join(", ")} take at least ${need} addresses, and their subnets (${list}) have ${room} free.`,
      network.kind === "made" ? "Use a larger network.cidr, or fewer nodes." : "Use larger subnets, or fewer nodes.",
    );
  });
}

function overlaps(a: string, b: string): boolean {
  const [[first, firstBits], [second, secondBits]] = [ipaddr.parseCIDR(a), ipaddr.parseCIDR(b)];
  return first.kind() === second.kind() && first.match(second, Math.min(firstBits, secondBits));
}

async function serviceRangeIsFree(input: CheckInput, report: Report): Promise<void> {
  const { spec, facts, live } = input;
  const { network, serviceCidr } = spec;
  if (!serviceCidr || live.cluster) return;
  const ranges = network.kind === "made" ? [network.cidr] : await facts.vpcRanges(network.vpcId);
  const clash = ranges.find((range) => overlaps(range, serviceCidr));
  if (!clash) return;
  report.refuse(
    `network.serviceCidr ${serviceCidr} overlaps the VPC's range ${clash}.`,
    "Choose a range outside the VPC, or remove the setting and let EKS choose.",
  );
}

export const addresses: Check = async (input, report) => {
  const controlPlane = added(input, ({ network }) => (network.kind === "brought" ? network.controlPlaneSubnetIds : []));
  await Promise.all([
    report.each([roomForNodes, serviceRangeIsFree], (part) => part(input, report)),
    report.each(controlPlane, async (id) => {
      const free = (await input.facts.subnet(id))?.freeAddresses ?? FOR_THE_CONTROL_PLANE;
      if (free >= FOR_THE_CONTROL_PLANE) return;
      report.refuse(
        `${id} has ${free} free addresses, and the control plane needs ${FOR_THE_CONTROL_PLANE} in each of its subnets.`,
        "Free some, or name other subnets in network.controlPlaneSubnetIds.",
      );
    }),
  ]);
};

export const securityGroups: Check = async (input, report) => {
  const { aws, spec, live } = input;
  const ids = added(input, (from) =>
    unique([
      ...from.controlPlaneSecurityGroupIds,
      ...instanceGroups(from).flatMap((group) => [
        ...group.securityGroupIds,
        ...(group.ssh?.sourceSecurityGroupIds ?? []),
      ]),
    ]),
  );
  const vpcId = spec.network.kind === "brought" ? spec.network.vpcId : live.cluster?.resourcesVpcConfig?.vpcId;
  await report.each(ids, async (id) => {
    const home = await (await import("../aws/ec2-checks.ts")).vpcOfSecurityGroup(aws, id);
    if (!home) report.refuse(`There is no security group ${id} in ${aws.region}.`, "Check the id and the region.");
    else if (home !== vpcId) {
      report.refuse(
        `Security group ${id} belongs to ${home}, and the cluster is in ${vpcId ?? "a VPC of its own"}.`,
        vpcId
          ? "Use a security group of that VPC."
          : `Bring ${home} with network.vpcId, or add a security group once the VPC exists.`,
      );
    }
  });
};
