import {
  type _InstanceType,
  DescribeAvailabilityZonesCommand,
  DescribeImagesCommand,
  DescribeInstanceTypesCommand,
  DescribeLaunchTemplateVersionsCommand,
  DescribeVpcEndpointServicesCommand,
  DescribeVpcsCommand,
  EC2Client,
  type Route as Ec2Route,
  type InstanceTypeInfo,
  paginateDescribeInstanceTypeOfferings,
  paginateDescribeInstanceTypes,
  paginateDescribeSubnets,
  type RouteTable,
} from "@aws-sdk/client-ec2";
import type {
  Image,
  InstanceSelector,
  InstanceType,
  LaunchTemplate,
  Route,
  SubnetFacts,
  Zone,
} from "../model/facts.ts";
import { inVpc, where } from "./ec2.ts";
import { isNotFound, unless } from "./errors.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";
import { tagMap } from "./tags.ts";

const isBadId = (error: unknown): boolean =>
  isNotFound(error) || (error instanceof Error && /\.(Malformed|Unavailable)$|^InvalidInstanceType$/.test(error.name));

export async function zones(aws: Aws): Promise<Zone[]> {
  const { AvailabilityZones = [] } = await aws.client(EC2Client).send(new DescribeAvailabilityZonesCommand({}));
  return AvailabilityZones.filter((zone) => zone.ZoneType === "availability-zone" && zone.State === "available")
    .map(({ ZoneName = "", ZoneId = "" }) => ({ name: ZoneName, id: ZoneId }))
    .sort((a, b) => a.name.localeCompare(b.name));
}

function acceleratorOf(info: InstanceTypeInfo): InstanceType["accelerator"] {
  if (info.GpuInfo?.Gpus?.some((gpu) => gpu.Manufacturer === "NVIDIA")) return "nvidia";
  const inferentia = info.InferenceAcceleratorInfo?.Accelerators?.some((chip) => chip.Manufacturer === "AWS");
  return info.NeuronInfo?.NeuronDevices?.length || inferentia ? "neuron" : undefined;
}

const summarise = (info: InstanceTypeInfo): InstanceType => ({
  name: info.InstanceType ?? "",
  architecture: info.ProcessorInfo?.SupportedArchitectures?.find((kind) => kind === "x86_64" || kind === "arm64"),
  accelerator: acceleratorOf(info),
  vcpus: info.VCpuInfo?.DefaultVCpus ?? 0,
  memoryGiB: (info.MemoryInfo?.SizeInMiB ?? 0) / 1024,
  nitro: info.Hypervisor !== "xen",
  spot: info.SupportedUsageClasses?.includes("spot") ?? true,
  addressesPerInterface: info.NetworkInfo?.Ipv4AddressesPerInterface ?? 1,
});

/** By name, since with a filter EC2 still pages through every type that it has. */
export async function instanceType(aws: Aws, name: string): Promise<InstanceType | undefined> {
  const command = new DescribeInstanceTypesCommand({ InstanceTypes: [name as _InstanceType] });
  return (await unless(aws.client(EC2Client).send(command), isBadId))?.InstanceTypes?.map(summarise)[0];
}

export async function instanceTypesLike(
  aws: Aws,
  { architecture, vcpus, memoryGiB, gpus = 0 }: InstanceSelector,
): Promise<InstanceType[]> {
  const wanted = {
    "current-generation": true,
    "bare-metal": false,
    "processor-info.supported-architecture": architecture,
    "vcpu-info.default-vcpus": vcpus,
    "memory-info.size-in-mib": memoryGiB && Math.round(memoryGiB * 1024),
  };
  const Filters = Object.entries(wanted).flatMap(([name, value]) =>
    value === undefined ? [] : where(name, String(value)).Filters,
  );
  const pages = paginateDescribeInstanceTypes({ client: aws.client(EC2Client) }, { Filters });
  return (await collect(pages, (page) => page.InstanceTypes))
    .filter(({ GpuInfo }) => (GpuInfo ? GpuInfo.Gpus?.[0]?.Count === gpus : gpus === 0))
    .map(summarise)
    .filter(({ accelerator }) => accelerator === (gpus > 0 ? "nvidia" : undefined));
}

export async function freeTierTypes(aws: Aws): Promise<string[]> {
  const pages = paginateDescribeInstanceTypes({ client: aws.client(EC2Client) }, where("free-tier-eligible", "true"));
  return (await collect(pages, (page) => page.InstanceTypes)).flatMap((info) => info.InstanceType ?? []).sort();
}

export async function vpcRanges(aws: Aws, vpcId: string): Promise<string[]> {
  const { Vpcs = [] } = await aws.client(EC2Client).send(new DescribeVpcsCommand(inVpc(vpcId)));
  return (Vpcs[0]?.CidrBlockAssociationSet ?? []).flatMap(({ CidrBlock = "", CidrBlockState }) =>
    CidrBlockState?.State === "associated" ? [CidrBlock] : [],
  );
}

export async function zonesOffering(aws: Aws, name: string): Promise<string[]> {
  const pages = paginateDescribeInstanceTypeOfferings(
    { client: aws.client(EC2Client) },
    { LocationType: "availability-zone", ...where("instance-type", name) },
  );
  return (await collect(pages, (page) => page.InstanceTypeOfferings)).flatMap((offer) => offer.Location ?? []).sort();
}

export async function image(aws: Aws, id: string): Promise<Image | undefined> {
  const reply = await unless(aws.client(EC2Client).send(new DescribeImagesCommand({ ImageIds: [id] })), isBadId);
  const found = reply?.Images?.[0];
  return (
    found && {
      architecture: found.Architecture ?? "",
      windows: found.Platform?.toLowerCase() === "windows",
      rootDevice: found.RootDeviceName ?? "/dev/xvda",
      volumeSizes: Object.fromEntries(
        (found.BlockDeviceMappings ?? []).map(({ DeviceName, Ebs }) => [DeviceName, Ebs?.VolumeSize ?? 0]),
      ),
    }
  );
}

export async function launchTemplate(aws: Aws, id: string, version = "$Default"): Promise<LaunchTemplate | undefined> {
  const command = new DescribeLaunchTemplateVersionsCommand({ LaunchTemplateId: id, Versions: [version] });
  const found = (await unless(aws.client(EC2Client).send(command), isBadId))?.LaunchTemplateVersions?.[0];
  if (!found) return undefined;
  const data = found.LaunchTemplateData ?? {};
  const forbidden = {
    "an instance profile": data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name,
    "a subnet": data.NetworkInterfaces?.some((card) => card.SubnetId),
    "a spot request": data.InstanceMarketOptions?.MarketType === "spot",
    hibernation: data.HibernationOptions?.Configured,
    "a shutdown behaviour": data.InstanceInitiatedShutdownBehavior,
  };
  return {
    version: String(found.VersionNumber),
    imageId: data.ImageId,
    instanceType: data.InstanceType,
    forbidden: Object.entries(forbidden).flatMap(([setting, isSet]) => (isSet ? [setting] : [])),
  };
}

export async function subnets(aws: Aws, filter: "subnet-id" | "vpc-id", id: string): Promise<SubnetFacts[]> {
  const pages = paginateDescribeSubnets({ client: aws.client(EC2Client) }, where(filter, id));
  return (await collect(pages, (page) => page.Subnets)).map((subnet) => ({
    id: subnet.SubnetId ?? "",
    vpcId: subnet.VpcId ?? "",
    zone: subnet.AvailabilityZone ?? "",
    zoneId: subnet.AvailabilityZoneId ?? "",
    owner: subnet.OwnerId ?? aws.account,
    freeAddresses: subnet.AvailableIpAddressCount ?? 0,
    hasIpv6: Boolean(subnet.Ipv6CidrBlockAssociationSet?.length && subnet.AssignIpv6AddressOnCreation),
    assignsPublicAddresses: subnet.MapPublicIpOnLaunch ?? false,
    tags: tagMap(subnet.Tags),
  }));
}

function targetOf(route: Ec2Route): Route["via"] | undefined {
  if (route.GatewayId?.startsWith("igw-")) return "internet-gateway";
  if (route.NatGatewayId) return "nat";
  // An endpoint as the target of an address range is a firewall; as the target of a prefix list it is S3 or DynamoDB.
  const gateway = route.DestinationCidrBlock && /^(vgw|vpce)-/.test(route.GatewayId ?? "");
  const forwards = route.TransitGatewayId ?? route.CoreNetworkArn ?? route.NetworkInterfaceId ?? route.InstanceId;
  return gateway || forwards || route.LocalGatewayId ? "transit" : undefined;
}

export function routesOf(subnetId: string, tables: RouteTable[]): Route[] {
  const table =
    tables.find(({ Associations }) => Associations?.some((link) => link.SubnetId === subnetId)) ??
    tables.find(({ Associations }) => Associations?.some((link) => link.Main));
  return (table?.Routes ?? []).flatMap((route) => {
    const via = targetOf(route);
    if (!via || route.State === "blackhole" || route.DestinationIpv6CidrBlock) return [];
    return [{ via, isDefault: /\/[01]$/.test(route.DestinationCidrBlock ?? "") }];
  });
}

/** AWS's own interface endpoint services. The SDK has no paginator for this call. */
export async function endpointServices(aws: Aws): Promise<{ serviceName: string; zones: string[] }[]> {
  const services = [];
  let NextToken: string | undefined;
  do {
    const page = await aws.client(EC2Client).send(new DescribeVpcEndpointServicesCommand({ NextToken }));
    services.push(...(page.ServiceDetails ?? []));
    NextToken = page.NextToken;
  } while (NextToken);
  return services
    .filter(({ Owner, ServiceType }) => Owner === "amazon" && ServiceType?.some((t) => t.ServiceType === "Interface"))
    .map(({ ServiceName = "", AvailabilityZones = [] }) => ({ serviceName: ServiceName, zones: AvailabilityZones }));
}
