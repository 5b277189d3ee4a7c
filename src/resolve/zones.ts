import ipaddr from "ipaddr.js";
import type { Zone } from "../model/facts.ts";
import type { MadeNetwork } from "../model/spec.ts";
import { refusedSetting } from "./context.ts";

/** EKS's guide lists these, and no API does. Zone names map to other ids in every account. */
const NO_CONTROL_PLANE = ["use1-az3", "usw1-az2", "cac1-az3"];

export const hostsControlPlane = (zoneId: string): boolean => !NO_CONTROL_PLANE.includes(zoneId);

export const DEFAULT_ZONE_COUNT = 3;

/**
 * Picks up to `count` zones. `required` come first; then each pick serves the most groups that have no zone yet,
 * and after that the most groups. `wishes` holds, for each group, the zones in which it could run.
 */
export function pickZones(zones: Zone[], count: number, required: string[], wishes: string[][]): string[] {
  const usable = zones.filter((zone) => hostsControlPlane(zone.id)).map((zone) => zone.name);
  const picked = usable.filter((zone) => required.includes(zone)).slice(0, count);
  const score = (zone: string): number =>
    wishes
      .filter((wish) => wish.includes(zone))
      .reduce((sum, wish) => sum + (wish.some((other) => picked.includes(other)) ? 1 : wishes.length + 1), 0);
  while (picked.length < count) {
    const [best] = usable.filter((zone) => !picked.includes(zone)).sort((a, b) => score(b) - score(a));
    if (!best) break;
    picked.push(best);
  }
  return picked.sort();
}

const SMALLEST_SUBNET = 28;

export const addressesIn = (cidr: string): number => 2 ** (32 - ipaddr.IPv4.parseCIDR(cidr)[1]);

/**
 * Private subnets take an eighth of the range each, from the bottom; public ones a sixty-fourth, from the top.
 * A zone in `before` keeps its place, and a new zone avoids those places while it can, since the old subnet of a
 * dropped zone still stands when the new one is made.
 */
export function layOutZones(cidr: string, names: string[], before: MadeNetwork["zones"] = []): MadeNetwork["zones"] {
  const [address, prefix] = ipaddr.IPv4.parseCIDR(cidr);
  const base = address.octets.reduce((sum, octet) => sum * 256 + octet, 0);
  const [privatePrefix, publicPrefix] = [prefix + 3, Math.min(prefix + 6, SMALLEST_SUBNET)];
  const [total, privateSize, publicSize] = [addressesIn(cidr), 2 ** (32 - privatePrefix), 2 ** (32 - publicPrefix)];
  const places = privatePrefix > SMALLEST_SUBNET ? 0 : Math.floor(total / (privateSize + publicSize));
  if (places < names.length) {
    throw refusedSetting(
      "network.cidr",
      `${cidr} is too small for a private and a public subnet in each of ${names.length} zones.`,
      "Use a larger range, such as a /16, or fewer zones.",
    );
  }
  const range = (offset: number, bits: number): string => `${ipaddr.IPv4.parse(String(base + offset))}/${bits}`;
  const taken = new Map(before.map((zone) => [zone.ipv6Index, zone.name]));
  const free = [...Array(places).keys()]
    .filter((place) => !names.includes(taken.get(place) ?? ""))
    .sort((a, b) => Number(taken.has(a)) - Number(taken.has(b)));
  return names
    .map((name) => {
      const place = before.find((zone) => zone.name === name)?.ipv6Index ?? free.shift() ?? 0;
      return {
        name,
        privateCidr: range(place * privateSize, privatePrefix),
        publicCidr: range(total - (place + 1) * publicSize, publicPrefix),
        ipv6Index: place,
      };
    })
    .sort((a, b) => a.ipv6Index - b.ipv6Index);
}
