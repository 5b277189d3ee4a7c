import { factsOf } from "../aws/facts.ts";
import type { Aws } from "../aws/session.ts";
import type { Problem } from "../model/errors.ts";
import type { Route, SubnetFacts } from "../model/facts.ts";
import type { Spec } from "../model/spec.ts";
import { broughtSubnetIds, natGatewayCount } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import { LOAD_BALANCER_TAG } from "../resolve/brought-network.ts";
import { NODE_ENDPOINTS } from "../resolve/made-network.ts";
import { added, type Check, type CheckInput, changed, type Report } from "./types.ts";

const ec2 = () => import("../aws/ec2-checks.ts");

/** `isSure` is false where there may be a way that we cannot see. */
export type WayOutFault = Problem & { hint: string; isSure: boolean };

/** `publicAddress`: whether what runs there takes a public address if the subnet gives one, as only managed nodes do. */
export const leadsOut = (subnet: SubnetFacts, routes: Route[], publicAddress: boolean): boolean =>
  routes.some(
    ({ isDefault, via }) =>
      isDefault && (via !== "internet-gateway" || (publicAddress && subnet.assignsPublicAddresses)),
  );

/** Why nodes in this subnet cannot reach AWS, if they cannot. It serves for a VPC of ours too. */
export async function wayOutFault(
  aws: Aws,
  spec: Spec,
  subnetId: string,
  publicAddress = true,
): Promise<WayOutFault | undefined> {
  const facts = factsOf(aws);
  const subnet = await facts.subnet(subnetId);
  if (!subnet) return undefined;
  const routes = await facts.routes(subnet);
  if (leadsOut(subnet, routes, publicAddress)) return undefined;

  const present = await (await ec2()).servicesIn(aws, subnet.vpcId);
  const usesPodIdentity =
    spec.podIdentities.some(({ irsa }) => !irsa) || spec.addons.some(({ podIdentities }) => podIdentities.length > 0);
  const missing = [...NODE_ENDPOINTS, "s3", ...(usesPodIdentity ? ["eks-auth"] : [])].filter(
    (key) => !present.some((name) => name.endsWith(`.${aws.region}.${key}`)),
  );
  if (missing.length === 0) return undefined;
  const route = routes.some(({ via }) => via === "internet-gateway")
    ? "its only way out is an internet gateway, and the nodes get no public address"
    : "it has no working route to 0.0.0.0/0";
  return {
    message: `Nodes in ${subnetId} cannot reach AWS: ${route}, and ${subnet.vpcId} shows no endpoints for ${missing.join(", ")}.`,
    hint: "Route it through a NAT gateway, a transit gateway or an appliance, add those endpoints, or use other subnets.",
    // A participant in a shared VPC is not shown its owner's endpoints, and a transit route may lead to central ones.
    isSure: subnet.owner === aws.account && !routes.some(({ via }) => via === "transit"),
  };
}

/** Auto Mode puts its nodes in the control plane's subnets. */
function nodeSubnets({ network, nodeGroups, autoMode }: Spec): { id: string; publicAddress: boolean }[] {
  const uses = [
    ...nodeGroups.map((group) => ({ ids: broughtSubnetIds(network, group), publicAddress: group.type === "managed" })),
    ...(autoMode?.role && network.kind === "brought"
      ? [{ ids: network.controlPlaneSubnetIds, publicAddress: true }]
      : []),
  ];
  return unique(uses.flatMap(({ ids }) => ids)).map((id) => ({
    id,
    publicAddress: uses.every(({ ids, publicAddress }) => publicAddress || !ids.includes(id)),
  }));
}

async function suitsNodes(
  { aws, spec, facts }: CheckInput,
  report: Report,
  id: string,
  publicAddress: boolean,
): Promise<void> {
  const fault = await wayOutFault(aws, spec, id, publicAddress);
  if (fault?.isSure) report.refuse(fault.message, fault.hint);
  else if (fault) report.warn(`${fault.message} They will join only if there is a way that this account cannot see.`);
  const subnet = await facts.subnet(id);
  if (!fault && publicAddress && subnet?.assignsPublicAddresses)
    report.warn(`Nodes in ${id} will have public addresses.`);
}

async function reportMissingTags(
  { aws, spec, facts }: CheckInput,
  report: Report,
  tier: "private" | "public",
): Promise<void> {
  const listed = spec.network.kind === "brought" ? spec.network[`${tier}Subnets`] : [];
  const found = await Promise.all(listed.map(({ id }) => facts.subnet(id)));
  const untagged = found.filter((subnet) => subnet && !(LOAD_BALANCER_TAG[tier] in subnet.tags));
  if (untagged.length === 0) return;
  const shared = untagged.some((subnet) => subnet?.owner !== aws.account)
    ? " The owner's tags do not show in this account."
    : "";
  report.warn(
    `Load balancers may not find the ${tier} subnets ${untagged.map((subnet) => subnet?.id).join(", ")} until you tag them ${LOAD_BALANCER_TAG[tier]}=1.${shared}`,
  );
}

async function natLeadsOut(input: CheckInput, report: Report): Promise<void> {
  const { aws, spec } = input;
  const hasNat = ({ network }: Spec) => natGatewayCount(network) > 0;
  if (!hasNat(spec) || !changed(input, hasNat) || !(await (await ec2()).blocksTheWayOut(aws))) return;
  report.refuse(
    `VPC Block Public Access is on for both directions in ${aws.region}, so nodes could not reach AWS through a NAT gateway.`,
    "Set network.nat: none to use VPC endpoints, or bring a VPC that has an exclusion with --vpc-id.",
  );
}

export const subnets: Check = async (input, report) => {
  const { aws, spec, facts, live } = input;
  const { network } = spec;
  if (network.kind === "made") return natLeadsOut(input, report);
  const all = (from: Spec) =>
    from.network.kind === "brought"
      ? unique([...from.network.controlPlaneSubnetIds, ...nodeSubnets(from).map(({ id }) => id)])
      : [];
  await Promise.all([
    report.each(added(input, all), async (id) => {
      const subnet = await facts.subnet(id);
      if (!subnet) report.refuse(`${id} no longer exists.`, "Name the subnets to use in network.privateSubnetIds.");
      else if (spec.ipFamily === "ipv6" && !subnet.hasIpv6) {
        report.refuse(
          `${id} does not give out IPv6 addresses.`,
          "Give it an IPv6 range, and turn on its automatic IPv6 addresses.",
        );
      }
    }),
    report.each(added(input, nodeSubnets), ({ id, publicAddress }) => suitsNodes(input, report, id, publicAddress)),
    report.each(live.cluster ? [] : [network.vpcId], async (vpcId) => {
      for (const attribute of await (await ec2()).dnsTurnedOff(aws, vpcId)) {
        const flag = attribute === "enableDnsSupport" ? "--enable-dns-support" : "--enable-dns-hostnames";
        report.refuse(
          `${vpcId} has ${attribute} off, and nodes need the VPC's DNS to find the cluster.`,
          `Run: aws ec2 modify-vpc-attribute --region ${aws.region} --vpc-id ${vpcId} ${flag}`,
        );
      }
    }),
    report.each(changed(input, (from) => from.network) ? (["private", "public"] as const).slice() : [], (tier) =>
      reportMissingTags(input, report, tier),
    ),
  ]);
};
