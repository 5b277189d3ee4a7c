/** All that resolving asks of AWS. Undefined always means that AWS has no such thing. */
export interface Facts {
  /** Oldest first. */
  kubernetesVersions(): Promise<KubernetesVersion[]>;
  /** Availability zones proper, by name: no Local or Wavelength Zones. */
  zones(): Promise<Zone[]>;
  instanceType(name: string): Promise<InstanceType | undefined>;
  /** The current-generation virtual machines of a size. */
  instanceTypesLike(selector: InstanceSelector): Promise<InstanceType[]>;
  /** The only instance types that an account on AWS's free plan launches. Undefined unless it is known to be on it. */
  freePlanTypes(): Promise<string[] | undefined>;
  /** The zones that offer an instance type. */
  zonesOffering(instanceType: string): Promise<string[]>;
  parameter(name: string): Promise<string | undefined>;
  image(id: string): Promise<Image | undefined>;
  launchTemplate(id: string, version?: string): Promise<LaunchTemplate | undefined>;
  subnet(id: string): Promise<SubnetFacts | undefined>;
  subnetsOf(vpcId: string): Promise<SubnetFacts[]>;
  /** Its IPv4 ranges. */
  vpcRanges(vpcId: string): Promise<string[]>;
  /** The active routes that lead out of a subnet's VPC. */
  routes(subnet: { id: string; vpcId: string }): Promise<Route[]>;
  /** By short name, such as `ecr.api`. */
  endpointService(key: string): Promise<{ serviceName: string; zones: string[] } | undefined>;
  addon(name: string, kubernetes: string): Promise<AddonOffer | undefined>;
  addons(kubernetes: string): Promise<AddonOffer[]>;
  addonConfiguration(name: string, version: string): Promise<AddonConfiguration>;
  roleArn(name: string): Promise<string | undefined>;
  /** The ARNs of the roles under a path. */
  roleArns(pathPrefix: string): Promise<string[]>;
  instanceProfile(name: string): Promise<{ roleArn?: string } | undefined>;
}

export interface KubernetesVersion {
  version: string;
  isDefault: boolean;
  support: "standard" | "extended";
  /** As YYYY-MM-DD. */
  endOfStandardSupport?: string;
  endOfExtendedSupport?: string;
}

export interface Zone {
  name: string;
  id: string;
}

export type Architecture = "x86_64" | "arm64";

export interface InstanceType {
  name: string;
  /** Absent for Mac and 32-bit types. */
  architecture?: Architecture;
  accelerator?: "nvidia" | "neuron";
  vcpus: number;
  memoryGiB: number;
  nitro: boolean;
  spot: boolean;
  addressesPerInterface: number;
}

export interface InstanceSelector {
  architecture: Architecture;
  vcpus?: number;
  memoryGiB?: number;
  gpus?: number;
}

export interface Image {
  architecture: string;
  windows: boolean;
  rootDevice: string;
  /** In GiB, by device. */
  volumeSizes: Record<string, number>;
}

export interface LaunchTemplate {
  version: string;
  imageId?: string;
  instanceType?: string;
  /** Settings in it that EKS does not accept for a managed group. */
  forbidden: string[];
}

export interface SubnetFacts {
  id: string;
  vpcId: string;
  zone: string;
  zoneId: string;
  owner: string;
  freeAddresses: number;
  hasIpv6: boolean;
  assignsPublicAddresses: boolean;
  tags: Record<string, string>;
}

export interface Route {
  /** Whether it takes traffic for addresses on the internet. */
  isDefault: boolean;
  /** `transit` stands for all that can forward: transit and VPN gateways, Cloud WAN, firewalls, appliances. */
  via: "internet-gateway" | "nat" | "transit";
}

export interface AddonOffer {
  name: string;
  type?: string;
  owner?: string;
  namespace: string;
  /** Newest first. */
  releases: { version: string; isDefault: boolean; needsRole: boolean; needsValues: boolean }[];
}

export interface AddonConfiguration {
  /** JSON Schema, as text. */
  schema?: string;
  identities: { serviceAccount: string; policyArns: string[] }[];
}
