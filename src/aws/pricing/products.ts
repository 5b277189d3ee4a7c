/** How to find one price in AWS's price list. */
export interface Product {
  service: string;
  /** Attributes that AWS filters by, beside the region. */
  filters: Record<string, string>;
  /** Without the region's prefix, which follows no rule: `EU-`, `USW2-`, `eu-west-1-` or none. */
  usageType: string;
  /** How the price's unit starts, in lower case. A price in any other unit is not the one we mean. */
  units: string[];
}

export const HOURS_A_MONTH = 730;

const HOURLY = ["hr", "hour"];

export const CONTROL_PLANE: Product = {
  service: "AmazonEKS",
  filters: { operation: "CreateOperation" },
  usageType: "AmazonEKS-Hours:perCluster",
  units: HOURLY,
};

/** Billed on top of the control plane's own price. */
export const EXTENDED_SUPPORT: Product = {
  service: "AmazonEKS",
  filters: { operation: "ExtendedSupport" },
  usageType: "AmazonEKS-Hours:extendedSupport",
  units: HOURLY,
};

/** Billed on top too. The price list calls `tier-2xl` `2XL`. */
export const provisionedTier = (tier: string): Product => ({
  service: "AmazonEKS",
  filters: { operation: "ProvisionedControlPlaneUsage" },
  usageType: `AmazonEKS-Hours:${tier.replace("tier-", "").toUpperCase()}-ProvisionedTier`,
  units: HOURLY,
});

export const NAT_GATEWAY: Product = {
  service: "AmazonEC2",
  filters: { productFamily: "NAT Gateway" },
  usageType: "NatGateway-Hours",
  units: HOURLY,
};

export const PUBLIC_ADDRESS: Product = {
  service: "AmazonVPC",
  filters: { group: "VPCPublicIPv4Address" },
  usageType: "PublicIPv4:InUseAddress",
  units: HOURLY,
};

export const INTERFACE_ENDPOINT: Product = {
  service: "AmazonVPC",
  filters: { productFamily: "VpcEndpoint" },
  usageType: "VpcEndpoint-Hours",
  units: HOURLY,
};

export const KEY: Product = {
  service: "awskms",
  filters: { productFamily: "Encryption Key" },
  usageType: "KMS-Keys",
  units: ["key"],
};

export const instance = (instanceType: string, windows = false): Product => ({
  service: "AmazonEC2",
  filters: {
    instanceType,
    operatingSystem: windows ? "Windows" : "Linux",
    tenancy: "Shared",
    preInstalledSw: "NA",
    capacitystatus: "Used",
    licenseModel: "No License required",
  },
  usageType: `BoxUsage:${instanceType}`,
  units: HOURLY,
});

/** So many units of a product in a month. */
export interface Usage {
  product: Product;
  quantity: number;
}

export interface Disk {
  type: string;
  size: number;
  iops?: number;
  /** MiB/s. */
  throughput?: number;
}

const GP3_INCLUDED = { iops: 3000, throughput: 125 };
const IO2_TIER = 32_000;

/** What one EBS volume uses in a month: its size, and the performance that its type bills for. */
export function diskUsage({ type, size, iops = 0, throughput = 0 }: Disk): Usage[] {
  const use = (usageType: string, unit: string, quantity: number): Usage => ({
    product: { service: "AmazonEC2", filters: { volumeApiName: type }, usageType: `EBS:${usageType}`, units: [unit] },
    quantity,
  });
  const suffix = { standard: "", io1: ".piops" }[type] ?? `.${type}`;
  const performance: Record<string, Usage[]> = {
    gp3: [
      use("VolumeP-IOPS.gp3", "iops", iops - GP3_INCLUDED.iops),
      use("VolumeP-Throughput.gp3", "gibps", (throughput - GP3_INCLUDED.throughput) / 1024),
    ],
    io1: [use("VolumeP-IOPS.piops", "iops", iops)],
    io2: [
      use("VolumeP-IOPS.io2", "iops", Math.min(iops, IO2_TIER)),
      use("VolumeP-IOPS.io2.tier2", "iops", Math.min(iops - IO2_TIER, IO2_TIER)),
      use("VolumeP-IOPS.io2.tier3", "iops", iops - 2 * IO2_TIER),
    ],
  };
  return [use(`VolumeUsage${suffix}`, "gb", size), ...(performance[type] ?? [])].filter((usage) => usage.quantity > 0);
}
