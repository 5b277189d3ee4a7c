import { nameInArn } from "../model/arns.ts";
import type { AccessSpec, GroupSpec, RoleSpec, Spec } from "../model/spec.ts";
import { count } from "./text.ts";

/** A new cluster in the user's terms: a label and its lines. */
export type SummaryRow = [label: string, lines: string[]];

const NAT = { single: "one NAT gateway", "per-zone": "a NAT gateway in each zone", none: "no NAT gateway" };

function network({ network, ipFamily }: Spec): string[] {
  const family = ipFamily === "ipv6" ? " with IPv6" : "";
  if (network.kind === "brought") {
    const subnets = `${network.privateSubnets.length} private and ${count(network.publicSubnets.length, "public subnet")}`;
    return [`your ${network.vpcId}${family}, ${subnets}; left as it is`];
  }
  const endpoints = network.endpoints.length > 0 ? `, ${count(network.endpoints.length, "interface endpoint")}` : "";
  return [
    `new VPC ${network.cidr}${family}, ${NAT[network.nat]}${endpoints}`,
    `in ${network.zones.map((zone) => zone.name).join(", ")}`,
  ];
}

function endpoint({ endpoint }: Spec): string {
  if (!endpoint.public) return "private only";
  return `private, and public to ${endpoint.allowedCidrs?.join(", ") ?? "any address"}`;
}

function group(spec: GroupSpec): string {
  if (spec.type === "fargate") {
    return `${spec.name}: Fargate, for pods in ${[...new Set(spec.selectors.map((s) => s.namespace))].join(", ")}`;
  }
  const machines = `${spec.desired} × ${spec.instanceTypes.join(" or ") || "its launch template's type"}`;
  const image = spec.ami ?? spec.os;
  return `${spec.name}: ${machines} (${spec.min} to ${spec.max}), ${spec.type}, ${image}${spec.spot ? ", spot" : ""}`;
}

function access({ principal, policies, groups }: AccessSpec): string {
  const grants = policies.map(({ arn, namespaces }) => {
    const name = nameInArn(arn).replace(/^AmazonEKS|Policy$/g, "");
    return namespaces ? `${name} in ${namespaces.join(", ")}` : name;
  });
  return `${principal} (${[...grants, ...groups.map((name) => `group ${name}`)].join("; ") || "no policy"})`;
}

export function summarise(spec: Spec): SummaryRow[] {
  const { autoMode, logs, encryption } = spec;
  const auto = autoMode ? [`Auto Mode, with node pools ${autoMode.nodePools.join(", ") || "of your own"}`] : [];
  const nodes = [...auto, ...spec.nodeGroups.map(group)];
  const kept = logs.retentionDays === 0 ? "for ever" : count(logs.retentionDays, "day");
  const rows: SummaryRow[] = [
    ["Kubernetes", [`${spec.version}${spec.deletionProtection ? ", with deletion protection" : ""}`]],
    ["Endpoint", [endpoint(spec)]],
    ["Network", network(spec)],
    ["Nodes", nodes.length > 0 ? nodes : ["none"]],
    ["Add-ons", [spec.addons.map((addon) => addon.name).join(", ") || "none"]],
    ["Access", spec.access.map(access)],
    ["Key", encryption ? [encryption === true ? "a new KMS key for secrets" : encryption.kmsKeyArn] : []],
    ["Logs", [logs.types.length > 0 ? `${logs.types.join(", ")}; kept ${kept}` : "off"]],
    ["State", [spec.state]],
  ];
  return rows.filter(([, lines]) => lines.length > 0);
}

/** What a role that we make will be allowed. */
export const permissionsOf = (role: RoleSpec): string =>
  [...role.policyArns.map(nameInArn), ...Object.keys(role.inlinePolicies).map((name) => `inline policy ${name}`)].join(
    ", ",
  );
