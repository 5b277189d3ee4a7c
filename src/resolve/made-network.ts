import { DEFAULT_CIDR } from "../config/rules/network.ts";
import type { AddonSpec, MadeNetwork, PodIdentitySpec } from "../model/spec.ts";
import { unique } from "../model/values.ts";
import { allOrRefuse, type Context, refusedSetting } from "./context.ts";
import { DEFAULT_ZONE_COUNT, hostsControlPlane, layOutZones, pickZones } from "./zones.ts";

async function checkNamedZones({ facts, region }: Context, where: string, names: string[]): Promise<void> {
  const zones = await facts.zones();
  const usable = zones.filter((zone) => hostsControlPlane(zone.id)).map((zone) => zone.name);
  await allOrRefuse(
    names.map(async (name) => {
      if (usable.includes(name)) return;
      const known = zones.some((zone) => zone.name === name);
      throw refusedSetting(
        where,
        known ? `EKS has no control plane in ${name}.` : `${name} is not an availability zone of ${region}.`,
        `Choose among ${usable.join(", ")}.`,
      );
    }),
  );
}

async function chooseZones(context: Context, before: string[], wishes: () => Promise<string[][]>): Promise<string[]> {
  const { config, facts, region } = context;
  const asked = config.network.zones;
  if (Array.isArray(asked)) {
    const added = asked.filter((name) => !before.includes(name));
    if (added.length > 0) await checkNamedZones(context, "network.zones", added);
    return unique(asked).sort();
  }
  if (before.length > 0 && (asked ?? before.length) === before.length) return before;

  const named = unique(config.nodeGroups.flatMap((group) => group.zones ?? []));
  const [zones, wished] = await allOrRefuse([facts.zones(), wishes(), checkNamedZones(context, "nodeGroups", named)]);
  const count = asked ?? Math.max(DEFAULT_ZONE_COUNT, named.length);
  const picked = pickZones(zones, count, [...named, ...before], wished);
  if (picked.length < (asked ?? 2)) {
    throw refusedSetting(
      "network.zones",
      `${region} has ${picked.length} zones that EKS supports (${picked.join(", ")}), and ${asked ?? 2} are needed.`,
      "Ask for fewer zones, or use another region.",
    );
  }
  return picked;
}

/** Without its endpoints, which follow from the add-ons. `wishes` gives the zones in which each group could run. */
export async function makeNetwork(context: Context, wishes: () => Promise<string[][]>): Promise<MadeNetwork> {
  const { config, previous, region } = context;
  const before = previous?.network.kind === "made" ? previous.network : undefined;
  const cidr = config.network.cidr ?? before?.cidr ?? DEFAULT_CIDR;
  const names = await chooseZones(context, before?.zones.map((zone) => zone.name) ?? [], wishes);
  return {
    kind: "made",
    cidr,
    zones: layOutZones(cidr, names, before?.cidr === cidr ? before.zones : []),
    nat: config.network.nat ?? "single",
    // Unlike the interface services, the gateway has this name in China too.
    s3ServiceName: `com.amazonaws.${region}.s3`,
    endpoints: [],
    dualStack: config.network.dualStack || undefined,
    hostnameType: config.network.hostnameType,
  };
}

/** The interface endpoints without which no node joins from a subnet that has no way out. */
export const NODE_ENDPOINTS = ["ec2", "ecr.api", "ecr.dkr", "sts"];

const WORKLOAD_ENDPOINTS = new Map([
  ["aws-load-balancer-controller", ["elasticloadbalancing"]],
  ["cluster-autoscaler", ["autoscaling", "eks"]],
  ["karpenter", ["eks", "sqs", "ssm"]],
  ["amazon-cloudwatch-observability", ["logs", "monitoring"]],
  ["aws-efs-csi-driver", ["elasticfilesystem"]],
]);

/** What the cluster calls beyond `NODE_ENDPOINTS`. */
function impliedEndpoints({ config }: Context, addons: AddonSpec[], identities: PodIdentitySpec[]): string[] {
  const workloads = [...addons.map((addon) => addon.name), ...identities.flatMap(({ preset }) => preset ?? [])];
  return [
    ...(config.autoMode || workloads.includes("eks-pod-identity-agent") ? ["eks-auth"] : []),
    ...(config.nodeGroups.some((group) => group.type !== "fargate" && group.ssm) ? ["ssm", "ssmmessages"] : []),
    ...workloads.flatMap((name) => WORKLOAD_ENDPOINTS.get(name) ?? []),
  ];
}

export async function chooseEndpoints(
  context: Context,
  network: MadeNetwork,
  addons: AddonSpec[],
  identities: PodIdentitySpec[],
): Promise<MadeNetwork["endpoints"]> {
  const { config, facts, region, remember } = context;
  const implied = network.nat === "none" ? [...NODE_ENDPOINTS, ...impliedEndpoints(context, addons, identities)] : [];
  // S3 always has its gateway.
  const keys = unique([...implied, ...config.network.endpoints]).filter((key) => key !== "s3");
  return allOrRefuse(
    keys.sort().map(async (key) => {
      const service = await remember(`endpoint/${key}`, async () => {
        const found = await facts.endpointService(key);
        if (found) return found;
        throw implied.includes(key)
          ? refusedSetting(
              "network.nat",
              `${region} has no VPC endpoint for ${key}, which this cluster calls.`,
              "Use a NAT gateway.",
            )
          : refusedSetting(
              "network.endpoints",
              `${region} has no VPC endpoint service "${key}".`,
              'Give the part after the region in a name that "aws ec2 describe-vpc-endpoint-services" lists, such as logs.',
            );
      });
      const zones = network.zones.map((zone) => zone.name).filter((zone) => service.zones.includes(zone));
      if (zones.length === 0) {
        throw refusedSetting(
          "network.zones",
          `The VPC endpoint for ${key} is offered in none of the network's zones.`,
          `It is offered in ${service.zones.join(", ")}.`,
        );
      }
      return { key, serviceName: service.serviceName, zones };
    }),
  );
}
