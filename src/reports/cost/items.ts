import {
  CONTROL_PLANE,
  diskUsage,
  EXTENDED_SUPPORT,
  HOURS_A_MONTH,
  INTERFACE_ENDPOINT,
  instance,
  KEY,
  NAT_GATEWAY,
  type Product,
  PUBLIC_ADDRESS,
  provisionedTier,
  type Usage,
} from "../../aws/pricing/products.ts";
import type { InstanceGroupSpec, Spec } from "../../model/spec.ts";
import { isWindows, natGatewayCount } from "../../model/spec-queries.ts";

/** A figure with every group at its minimum, at its starting size and at its maximum. */
export interface Range {
  min: number;
  desired: number;
  max: number;
}

/** A line of the bill, before prices. */
export interface Item {
  item: string;
  detail: string;
  count: Range;
  /** What one unit may be, the preferred first. None means that its price cannot be known. */
  choices: Usage[][];
}

const exactly = (count: number): Range => ({ min: count, desired: count, max: count });
const allMonth = (product: Product): Usage[] => [{ product, quantity: HOURS_A_MONTH }];

function groupItems(group: InstanceGroupSpec): Item[] {
  const { min, desired, max, disk, instanceTypes } = group;
  const count = { min, desired, max };
  const size = min === max ? `${min}` : `${desired} (${min} to ${max})`;
  const instances: Item = {
    item: `Instances: ${group.name}`,
    detail: `${size} × ${instanceTypes.join(" or ")}${group.spot ? ", Spot at on-demand price" : ""}`,
    count,
    choices: instanceTypes.map((type) => allMonth(instance(type, isWindows(group)))),
  };
  const disks = { item: `Disks: ${group.name}`, count };
  return group.type === "managed" && group.launchTemplate
    ? [instances, { ...disks, detail: "set by your launch template", choices: [] }]
    : [instances, { ...disks, detail: `${size} × ${disk.size} GiB ${disk.type}`, choices: [diskUsage(disk)] }];
}

/** `extended` is undefined when EKS has not said which support the version is in. */
export function itemsOf(spec: Spec, extended: boolean | undefined): Item[] {
  const made = spec.network.kind === "made" ? spec.network : undefined;
  const gateways = natGatewayCount(spec.network);
  const interfaces = made?.endpoints.reduce((sum, endpoint) => sum + endpoint.zones.length, 0) ?? 0;
  const fixed = (item: string, count: number, usage: Usage[] | undefined, detail = `${count}`): Item[] =>
    count > 0 ? [{ item, detail, count: exactly(count), choices: usage ? [usage] : [] }] : [];
  const { controlPlaneTier: tier = "standard" } = spec;
  const version = `Kubernetes ${spec.version}`;
  return [
    ...fixed(
      "Control plane",
      1,
      allMonth(CONTROL_PLANE),
      extended === false ? `${version}, standard support` : version,
    ),
    ...(extended ? fixed("Extended support", 1, allMonth(EXTENDED_SUPPORT), version) : []),
    ...(extended === undefined ? fixed("Extended support", 1, undefined, `if ${version} is in it`) : []),
    ...fixed("Provisioned control plane", tier === "standard" ? 0 : 1, allMonth(provisionedTier(tier)), tier),
    ...spec.nodeGroups.flatMap((group) => (group.type === "fargate" ? [] : groupItems(group))),
    ...fixed("NAT gateways", gateways, allMonth(NAT_GATEWAY)),
    ...fixed("Public IPv4 addresses", gateways, allMonth(PUBLIC_ADDRESS)),
    ...fixed("VPC endpoints", interfaces, allMonth(INTERFACE_ENDPOINT), `${interfaces} interfaces`),
    ...fixed("KMS key", spec.encryption === true ? 1 : 0, [{ product: KEY, quantity: 1 }]),
  ];
}

/** What is billed by use, or by what runs on the cluster. */
export function leftOutOf(spec: Spec): string[] {
  const groups = spec.nodeGroups;
  return [
    "traffic",
    spec.logs.types.length > 0 && "logs",
    "load balancers and volumes that workloads make",
    groups.some((group) => group.type === "fargate") && "Fargate pods",
    groups.some((group) => group.type !== "fargate" && group.os === "bottlerocket") && "Bottlerocket's small OS volume",
    spec.autoMode !== undefined && "Auto Mode's instances and its fee on them",
    spec.karpenter !== undefined && "Karpenter's instances",
    Boolean(spec.capabilities?.length) && "EKS capabilities",
    spec.network.kind === "brought" && "your VPC",
    "tax and discounts",
  ].filter((entry) => entry !== false);
}
