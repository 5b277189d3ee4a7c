import ipaddr from "ipaddr.js";
import type { Config } from "../../model/config.ts";
import { isWithin } from "../../model/ranges.ts";
import type { Path } from "../finding.ts";
import { disablesAddon } from "../query.ts";
import { atMostOne, type Findings, fault, instanceGroups, refuseSet } from "./common.ts";

export const DEFAULT_CIDR = "10.0.0.0/16";
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const NOT_FOR_A_VPC = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4"];

const bitsOf = (cidr: string): number => ipaddr.parseCIDR(cidr)[1];

export function* networkRules(config: Config): Findings {
  yield* config.network.vpcId ? broughtVpc(config) : madeVpc(config);
  yield* serviceRange(config);
  yield* endpointRules(config);
  yield* placement(config);
  if (config.network.prefixDelegation && disablesAddon(config, "vpc-cni")) {
    const hint = "Remove it, and set it in the CNI that you install.";
    yield fault(["network", "prefixDelegation"], "is a setting of the add-on vpc-cni, which is disabled", hint);
  }
  if (config.network.prefixDelegation && !instanceGroups(config).length) {
    const hint = "Remove it: Fargate and Auto Mode give pods their addresses by themselves.";
    yield fault(["network", "prefixDelegation"], "needs a managed or self-managed group", hint);
  }
}

function* broughtVpc({ network }: Config): Findings {
  yield* refuseSet(
    network,
    ["network"],
    ["cidr", "zones", "nat", "endpoints", "dualStack", "hostnameType"],
    "is for a VPC that we make, but vpcId brings one",
    "Remove it: a brought VPC is used as it is.",
  );
  const { privateSubnetIds, publicSubnetIds = [], controlPlaneSubnetIds } = network;
  if ((controlPlaneSubnetIds ?? privateSubnetIds)?.length === 1) {
    const key = controlPlaneSubnetIds ? "controlPlaneSubnetIds" : "privateSubnetIds";
    yield fault(["network", key], "needs at least two subnets", "EKS runs the control plane in two zones or more.");
  }
  for (const [index, id] of publicSubnetIds.entries()) {
    if (!privateSubnetIds?.includes(id)) continue;
    yield fault(
      ["network", "publicSubnetIds", index],
      `has ${id}, which is listed as private too`,
      "Keep it in one list.",
    );
  }
}

const NEEDS_VPC = ["needs the VPC that the subnets are in", "Set network.vpcId, or pass --vpc-id."] as const;

function* madeVpc({ network }: Config): Findings {
  yield* refuseSet(
    network,
    ["network"],
    ["privateSubnetIds", "publicSubnetIds", "controlPlaneSubnetIds"],
    ...NEEDS_VPC,
  );
  const { cidr = DEFAULT_CIDR } = network;
  if (bitsOf(cidr) < 16 || bitsOf(cidr) > 22) {
    const hint = "AWS allows no VPC range above a /16, and every pod takes an address from it.";
    yield fault(["network", "cidr"], `must be between a /16 and a /22, not a /${bitsOf(cidr)}`, hint);
  }
  if (NOT_FOR_A_VPC.some((range) => isWithin(cidr, range))) {
    yield fault(["network", "cidr"], "is a range that a VPC cannot have", `For example: ${DEFAULT_CIDR}`);
  }
}

function* serviceRange({ network }: Config): Findings {
  const { serviceCidr: range, vpcId, cidr = DEFAULT_CIDR } = network;
  if (!range) return;
  const path = ["network", "serviceCidr"];
  if (network.ipFamily === "ipv6") yield fault(path, "cannot be set when ipFamily is ipv6", "Remove it: EKS chooses.");
  if (bitsOf(range) < 12 || bitsOf(range) > 24 || !PRIVATE_RANGES.some((block) => isWithin(range, block))) {
    yield fault(path, `must be a /12 to /24 within ${PRIVATE_RANGES.join(", ")}`, "For example: 172.20.0.0/16");
  }
  if (!vpcId && (isWithin(range, cidr) || isWithin(cidr, range))) {
    yield fault(path, `overlaps the VPC's range, ${cidr}`, "Change it or network.cidr.");
  }
}

function* endpointRules({ endpoint, network }: Config): Findings {
  const path = ["endpoint", "allowedCidrs"];
  const hint = "Ranges that reach the private endpoint go under endpoint.privateCidrs.";
  if (!endpoint.public && endpoint.allowedCidrs) {
    yield fault(path, "limits the public endpoint, which is off", hint);
    return;
  }
  for (const [index, range] of (endpoint.allowedCidrs ?? []).entries()) {
    if (PRIVATE_RANGES.some((block) => isWithin(range, block))) {
      yield fault([...path, index], `is a private range, ${range}, which EKS refuses here`, hint);
    } else if (range.includes(":") && network.ipFamily !== "ipv6") {
      yield fault(
        [...path, index],
        "is an IPv6 range",
        "Remove it: only a cluster with ipFamily ipv6 answers on IPv6.",
      );
    }
  }
}

function* placement({ region, network, nodeGroups }: Config): Findings {
  function* inRegion(zones: string[], at: Path): Findings {
    for (const [index, zone] of zones.entries()) {
      if (region && zone.slice(0, -1) !== region) {
        yield fault([...at, index], `is ${zone}, which is not in ${region}`, `For example: ${region}a`);
      }
    }
  }
  const named = Array.isArray(network.zones) ? network.zones : undefined;
  yield* inRegion(named ?? [], ["network", "zones"]);
  for (const [index, group] of nodeGroups.entries()) {
    const at = ["nodeGroups", index];
    yield* atMostOne(group, at, ["zones", "subnetIds"]);
    if (!network.vpcId) yield* refuseSet(group, at, ["subnetIds"], ...NEEDS_VPC);
    const outside = named && group.zones?.find((zone) => !named.includes(zone));
    if (outside)
      yield fault([...at, "zones"], `has ${outside}, which the VPC does not span`, `Choose from ${named.join(", ")}.`);
    else yield* inRegion(group.zones ?? [], [...at, "zones"]);
  }
}
