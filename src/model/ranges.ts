import ipaddr from "ipaddr.js";

/** Whether one address range, in CIDR form, lies wholly within another. */
export function isWithin(inner: string, outer: string): boolean {
  const [[address, bits], [range, rangeBits]] = [ipaddr.parseCIDR(inner), ipaddr.parseCIDR(outer)];
  return address.kind() === range.kind() && bits >= rangeBits && address.match(range, rangeBits);
}
