import type { Subnet } from "@aws-sdk/client-ec2";
import type { CreateClusterRequest, EncryptionConfig, VpcConfigRequest } from "@aws-sdk/client-eks";
import ipaddr from "ipaddr.js";
import { type Account, trusts } from "./account.ts";
import { EksError, ifExists, invalid } from "./errors.ts";
import { NODE_POOLS } from "./on-demand.ts";
import type { Checked, ClusterState } from "./state.ts";
import { findVersion } from "./versions.ts";

const ZONES_WITHOUT_CONTROL_PLANE = ["use1-az3", "usw1-az2", "cac1-az3"];
const PRIVATE_RANGES = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16"];
const MIN_FREE_ADDRESSES = 6;
const MAX_PUBLIC_CIDRS = 40;

type AutoMode = Pick<CreateClusterRequest, "computeConfig" | "storageConfig" | "kubernetesNetworkConfig">;

function within(inner: string, outer: string): boolean {
  const [[address, bits], range] = [ipaddr.IPv4.parseCIDR(inner), ipaddr.IPv4.parseCIDR(outer)];
  return bits >= range[1] && address.match(range);
}

export function checkName(field: string, name: string, maxLength: number): void {
  if (/^[0-9A-Za-z][\w-]*$/.test(name) && name.length <= maxLength) return;
  throw invalid(
    `The ${field} parameter must match ^[0-9A-Za-z][A-Za-z0-9\\-_]* and have at most ${maxLength} characters.`,
  );
}

/** The subnets of a node group, a profile or an update, which must lie in the cluster's VPC. */
export async function subnetsIn({ account, data }: ClusterState, ids: string[]): Promise<Subnet[]> {
  if (ids.length === 0) throw invalid("Subnets are required");
  const subnets = await account.subnets(ids);
  const { vpcId } = data.resourcesVpcConfig;
  if (subnets.some(({ VpcId }) => VpcId !== vpcId)) throw invalid(`Subnets specified must belong to the VPC: ${vpcId}`);
  return subnets;
}

export async function checkPlacement(
  account: Account,
  name: string,
  subnetIds: string[],
  groupIds: string[],
): Promise<Subnet[]> {
  const subnets = subnetIds.length > 0 ? await account.subnets(subnetIds) : [];
  if (new Set(subnets.map(({ VpcId }) => VpcId)).size > 1)
    throw invalid("Subnets specified must belong to the same VPC");
  if (new Set(subnets.map(({ AvailabilityZone }) => AvailabilityZone)).size < 2) {
    throw invalid("Subnets specified must be in at least two different AZs");
  }
  const unsupported = subnets.find(({ AvailabilityZoneId = "" }) =>
    ZONES_WITHOUT_CONTROL_PLANE.includes(AvailabilityZoneId),
  );
  if (unsupported) {
    const { AvailabilityZones = [] } = await account.ec2.describeAvailabilityZones({});
    const validZones = AvailabilityZones.filter(({ ZoneId = "" }) => !ZONES_WITHOUT_CONTROL_PLANE.includes(ZoneId)).map(
      ({ ZoneName }) => ZoneName,
    );
    const message =
      `Cannot create cluster '${name}' because EKS does not support creating control plane instances in ` +
      `${unsupported.AvailabilityZone}, the targeted availability zone. Retry cluster creation using control plane ` +
      `subnets that span at least two of these availability zones: ${validZones.join(", ")}.`;
    throw new EksError("UnsupportedAvailabilityZoneException", message, { validZones });
  }
  const full = subnets.find(({ AvailableIpAddressCount = 0 }) => AvailableIpAddressCount < MIN_FREE_ADDRESSES);
  if (full) throw invalid(`Subnet ${full.SubnetId} needs at least ${MIN_FREE_ADDRESSES} free IP addresses`);
  for (const id of groupIds) {
    const group = (await ifExists(account.ec2.describeSecurityGroups({ GroupIds: [id] })))?.SecurityGroups?.[0];
    if (!group) throw invalid(`The security group '${id}' does not exist`);
    if (group.VpcId !== subnets[0]?.VpcId) throw invalid("Security group(s) are not from the same VPC as the subnets");
  }
  return subnets;
}

export function checkEndpoint({
  endpointPublicAccess,
  endpointPrivateAccess,
  publicAccessCidrs = [],
}: VpcConfigRequest): void {
  if (!endpointPublicAccess && !endpointPrivateAccess)
    throw invalid("Private and public endpoint access cannot be false");
  if (publicAccessCidrs.length > MAX_PUBLIC_CIDRS)
    throw invalid(`publicAccessCidrs takes at most ${MAX_PUBLIC_CIDRS} ranges`);
  const malformed = publicAccessCidrs.filter((cidr) => !ipaddr.isValidCIDR(cidr));
  if (malformed.length > 0)
    throw invalid(`The following CIDRs are invalid in publicAccessCidrs: [${malformed.join(", ")}]`);
  const reserved = publicAccessCidrs.filter(
    (cidr) => !cidr.includes(":") && PRIVATE_RANGES.some((range) => within(cidr, range)),
  );
  if (reserved.length > 0)
    throw invalid(`The following CIDRs are not allowed in publicAccessCidrs: [${reserved.join(", ")}]`);
}

/** Returns whether Auto Mode is on. */
export async function checkAutoMode(
  account: Account,
  config: AutoMode,
  authenticationMode: string | undefined,
): Promise<boolean> {
  const { enabled = false, nodePools = [], nodeRoleArn } = config.computeConfig ?? {};
  const others = [config.storageConfig?.blockStorage, config.kubernetesNetworkConfig?.elasticLoadBalancing];
  if (others.some((block) => (block?.enabled ?? false) !== enabled)) {
    throw invalid(
      "For EKS Auto Mode, please ensure that all required configs, including computeConfig, kubernetesNetworkConfig, " +
        "and blockStorage are all either fully enabled or fully disabled.",
    );
  }
  if (!enabled) return false;
  if (authenticationMode === "CONFIG_MAP")
    throw invalid("EKS Auto Mode is only supported for API_AND_CONFIG_MAP or API authentication modes.");
  if (nodePools.some((pool) => !NODE_POOLS.includes(pool)))
    throw invalid(`Invalid nodePools. Valid values: ${NODE_POOLS.join(", ")}`);
  if (nodePools.length > 0 !== Boolean(nodeRoleArn)) {
    throw invalid(
      "When Compute Config nodeRoleArn is not null or empty, nodePool value(s) must be provided, and the reverse.",
    );
  }
  if (nodeRoleArn && !(await account.role(nodeRoleArn)))
    throw invalid(`The provided nodeRoleArn ${nodeRoleArn} is invalid.`);
  return true;
}

export async function checkEncryption(account: Account, configs: EncryptionConfig[] = []): Promise<void> {
  for (const { resources = [], provider } of configs) {
    if (resources.join() !== "secrets")
      throw invalid("Invalid k8s resource and provider for encryption: only secrets is supported");
    const KeyId = provider?.keyArn ?? "";
    const key =
      KeyId.split(":")[3] === account.settings.region ? await ifExists(account.kms.describeKey({ KeyId })) : undefined;
    if (key?.KeyMetadata?.KeyState !== "Enabled")
      throw invalid(`The KeyArn in encryptionConfig provider is not found or not enabled: ${KeyId}`);
  }
}

export function checkSupport(version: string, supportType: string | undefined): void {
  const known = findVersion(version);
  if (!known) throw invalid(`unsupported Kubernetes version ${version}`);
  if (known.support === "extended" && supportType === "STANDARD") {
    throw invalid(`Kubernetes version ${version} is in extended support, so the upgrade policy cannot be STANDARD.`);
  }
}

export async function checkClusterRole(account: Account, roleArn: string): Promise<void> {
  const role = await account.role(roleArn);
  if (!role)
    throw invalid(
      `Role with arn: ${roleArn}, could not be assumed because it does not exist or the trusted entity is not correct`,
    );
  if (!trusts(role, "eks.amazonaws.com"))
    throw invalid("Role could not be assumed because the trusted entity is not correct");
}

/** The service range that the cluster gets. */
export async function serviceRangeOf(account: Account, input: Checked<CreateClusterRequest>, subnets: Subnet[]) {
  const { ipFamily = "ipv4", serviceIpv4Cidr: asked } = input.kubernetesNetworkConfig ?? {};
  if (ipFamily === "ipv6") {
    if (asked) throw invalid("serviceIpv4Cidr cannot be set when ipFamily is ipv6");
    const bare = subnets.find(({ Ipv6CidrBlockAssociationSet }) => !Ipv6CidrBlockAssociationSet?.length);
    if (bare) throw invalid(`Subnet ${bare.SubnetId} does not have an IPv6 CIDR block`);
    return { ipFamily, serviceIpv6Cidr: "fd30:1c53:5f8a::/108" };
  }
  const { Vpcs } = await account.ec2.describeVpcs({ VpcIds: [subnets[0]?.VpcId ?? ""] });
  const ranges = (Vpcs?.[0]?.CidrBlockAssociationSet ?? []).map(({ CidrBlock = "" }) => CidrBlock);
  if (!asked)
    return {
      ipFamily,
      serviceIpv4Cidr: ranges.some((range) => range.startsWith("10.")) ? "172.20.0.0/16" : "10.100.0.0/16",
    };
  const bits = Number(asked.split("/")[1]);
  if (
    !ipaddr.IPv4.isValidCIDR(asked) ||
    bits < 12 ||
    bits > 24 ||
    !PRIVATE_RANGES.some((range) => within(asked, range))
  ) {
    throw invalid(`serviceIpv4Cidr must be between /12 and /24, within one of ${PRIVATE_RANGES.join(", ")}`);
  }
  if (ranges.some((range) => within(asked, range) || within(range, asked)))
    throw invalid("serviceIpv4Cidr overlaps with the VPC's CIDR");
  return { ipFamily, serviceIpv4Cidr: asked };
}
