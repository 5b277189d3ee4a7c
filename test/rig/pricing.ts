import { createHash } from "node:crypto";
import type { AwsRequest, AwsResponse, EmulatedService } from "./types.ts";

/** The only regions with a Pricing endpoint. */
const SERVED = ["us-east-1", "eu-central-1", "ap-south-1", "cn-northwest-1"];
/** AWS may end a page anywhere, so short pages keep callers honest. */
const PAGE_SIZE = 2;

/** A usage type's prefix, and how a region's prices stand to us-east-1's. The figures are for tests, not for quotes. */
const REGIONS: Record<string, { prefix: string; location: string; factor: number }> = {
  "us-east-1": { prefix: "", location: "US East (N. Virginia)", factor: 1 },
  "us-east-2": { prefix: "USE2-", location: "US East (Ohio)", factor: 1 },
  "us-west-2": { prefix: "USW2-", location: "US West (Oregon)", factor: 1 },
  "eu-west-1": { prefix: "EU-", location: "EU (Ireland)", factor: 1.1 },
  "eu-central-1": { prefix: "EUC1-", location: "EU (Frankfurt)", factor: 1.2 },
  "ap-southeast-2": { prefix: "APS2-", location: "Asia Pacific (Sydney)", factor: 1.25 },
  "cn-north-1": { prefix: "CNN1-", location: "China (Beijing)", factor: 7 },
};

/** An hour of each family's `large`. */
const LARGE: Record<string, number> = {
  t3: 0.0832,
  t4g: 0.0672,
  m5: 0.096,
  m6a: 0.0864,
  m6g: 0.077,
  m6i: 0.096,
  m7a: 0.11592,
  m7g: 0.0816,
  m7i: 0.1008,
  m8g: 0.08976,
  m8i: 0.10584,
  c6i: 0.085,
  c7g: 0.0725,
  c7i: 0.08925,
  r6i: 0.126,
  r7g: 0.1071,
  r7i: 0.1323,
};
const SIZES = { medium: 0.5, large: 1, xlarge: 2, "2xlarge": 4, "4xlarge": 8 };
const WINDOWS_LICENCE = 0.092;

export interface Offer {
  service: string;
  family?: string;
  usage: string;
  unit: string;
  price: number;
  attributes?: Record<string, string>;
}

function instanceOffers(instanceType: string, price: number, larges: number): Offer[] {
  const offer = (usage: string, cost: number, attributes: Record<string, string>): Offer => ({
    service: "AmazonEC2",
    family: "Compute Instance",
    usage: `${usage}:${instanceType}`,
    unit: "Hrs",
    price: cost,
    attributes: {
      instanceType,
      operatingSystem: "Linux",
      tenancy: "Shared",
      preInstalledSw: "NA",
      capacitystatus: "Used",
      licenseModel: "No License required",
      marketoption: "OnDemand",
      ...attributes,
    },
  });
  return [
    offer("DedicatedUsage", price * 1.1, { tenancy: "Dedicated" }),
    offer("Reservation", 0, { capacitystatus: "AllocatedCapacityReservation" }),
    offer("BoxUsage", price, { operatingSystem: "Windows", licenseModel: "Bring your own license" }),
    offer("BoxUsage", price + WINDOWS_LICENCE * larges, { operatingSystem: "Windows" }),
    offer("BoxUsage", price, {}),
  ];
}

function offers(): Offer[] {
  const list =
    (service: string, family: string | undefined, attributes: Record<string, string>) =>
    (usage: string, unit: string, price: number): Offer => ({ service, family, usage, unit, price, attributes });
  const eks = (operation: string) => list("AmazonEKS", "Compute", { operation });
  const ebs = (family: string, volumeApiName: string) => list("AmazonEC2", family, { volumeApiName });
  const nat = list("AmazonEC2", "NAT Gateway", { operation: "NatGateway" });
  const address = list("AmazonVPC", undefined, { group: "VPCPublicIPv4Address" });
  const endpoint = list("AmazonVPC", "VpcEndpoint", { operation: "VpcEndpoint" });
  return [
    eks("CreateOperation")("AmazonEKS-Hours:perCluster", "Hours", 0.1),
    eks("ExtendedSupport")("AmazonEKS-Hours:extendedSupport", "hours", 0.5),
    eks("ProvisionedControlPlaneUsage")("AmazonEKS-Hours:XL-ProvisionedTier", "Hours", 1.65),
    ebs("System Operation", "gp3")("EBS:VolumeP-IOPS.gp3", "IOPS-Mo", 0.005),
    ebs("Provisioned Throughput", "gp3")("EBS:VolumeP-Throughput.gp3", "GiBps-mo", 40.96),
    ebs("Storage", "gp3")("EBS:VolumeUsage.gp3", "GB-Mo", 0.08),
    ebs("Storage", "gp2")("EBS:VolumeUsage.gp2", "GB-Mo", 0.1),
    ebs("Storage", "io1")("EBS:VolumeUsage.piops", "GB-Mo", 0.125),
    ebs("System Operation", "io1")("EBS:VolumeP-IOPS.piops", "IOPS-Mo", 0.065),
    ebs("Storage", "io2")("EBS:VolumeUsage.io2", "GB-month", 0.125),
    ebs("System Operation", "io2")("EBS:VolumeP-IOPS.io2", "IOPS-Mo", 0.065),
    ebs("System Operation", "io2")("EBS:VolumeP-IOPS.io2.tier2", "IOPS-Mo", 0.0455),
    nat("NatGateway-Bytes", "GB", 0.045),
    nat("RegionalNatGateway-Hours", "Hrs", 0.045),
    nat("NatGateway-Hours", "Hrs", 0.045),
    address("PublicIPv4:ContiguousBlock", "Hrs", 0.008),
    address("PublicIPv4:IdleAddress", "Hrs", 0.005),
    address("PublicIPv4:InUseAddress", "Hrs", 0.005),
    endpoint("VpcEndpoint-Bytes", "GB", 0.01),
    endpoint("VpcEndpoint-Hours", "Hrs", 0.01),
    list("awskms", "Encryption Key", {})("KMS-Keys", "Keys", 1),
    ...Object.entries(LARGE).flatMap(([family, price]) =>
      Object.entries(SIZES).flatMap(([size, larges]) => instanceOffers(`${family}.${size}`, price * larges, larges)),
    ),
  ];
}

/** One entry of `PriceList`, in AWS's `aws_v1` format. */
export function priceRecord(offer: Offer, regionCode: string) {
  const { prefix = "", location = regionCode } = REGIONS[regionCode] ?? {};
  const currency = regionCode.startsWith("cn-") ? "CNY" : "USD";
  const sku = createHash("sha256")
    .update(JSON.stringify([offer, regionCode]))
    .digest("hex")
    .slice(0, 16)
    .toUpperCase();
  const offerTermCode = "JRTCKXETXF";
  const rateCode = `${sku}.${offerTermCode}.6YS6EN2CT7`;
  const attributes: Record<string, string> = {
    servicecode: offer.service,
    location,
    locationType: "AWS Region",
    regionCode,
    usagetype: `${offer.service === "awskms" ? `${regionCode}-` : prefix}${offer.usage}`,
    ...offer.attributes,
  };
  const dimension = {
    unit: offer.unit,
    beginRange: "0",
    endRange: "Inf",
    description: `${offer.price} ${currency} per ${offer.unit}`,
    appliesTo: [],
    rateCode,
    pricePerUnit: { [currency]: offer.price.toFixed(10) },
  };
  return {
    product: { productFamily: offer.family, attributes, sku },
    serviceCode: offer.service,
    terms: {
      OnDemand: {
        [`${sku}.${offerTermCode}`]: {
          priceDimensions: { [rateCode]: dimension },
          sku,
          effectiveDate: "2026-12-01T00:00:00Z",
          offerTermCode,
          termAttributes: {},
        },
      },
    },
    version: "20261201000000",
    publicationDate: "2026-12-01T00:00:00Z",
  };
}

function catalogue(regionCode: string): ReturnType<typeof priceRecord>[] {
  const factor = REGIONS[regionCode]?.factor;
  if (!factor) return [];
  const isUniform = (offer: Offer) => offer.service !== "AmazonEC2" && !regionCode.startsWith("cn-");
  return offers().map((it) => priceRecord({ ...it, price: it.price * (isUniform(it) ? 1 : factor) }, regionCode));
}

interface GetProducts {
  ServiceCode?: string;
  Filters?: { Type: string; Field: string; Value: string }[];
  NextToken?: string;
  MaxResults?: number;
}

const reply = (status: number, body: object): AwsResponse => ({
  status,
  headers: { "content-type": "application/x-amz-json-1.1" },
  body: JSON.stringify(body),
});
const invalid = (Message: string) => reply(400, { __type: "InvalidParameterException", Message });

/** The Price List Query API's GetProducts, with exact-match filters. */
export function pricingService(recordsIn = catalogue): EmulatedService {
  const actionOf = (request: AwsRequest) => String(request.headers["x-amz-target"]).replace(/.*\./, "");
  return {
    actionOf,
    async handle(request) {
      if (!SERVED.includes(request.region)) return invalid(`There is no Pricing endpoint in ${request.region}.`);
      if (actionOf(request) !== "GetProducts") return invalid("The rig answers only GetProducts.");
      const { ServiceCode, Filters = [], NextToken, MaxResults = 100 }: GetProducts = JSON.parse(`${request.body}`);
      if (!ServiceCode) return invalid("ServiceCode is required.");
      if (Filters.some(({ Type }) => Type !== "TERM_MATCH")) return invalid("The rig answers only TERM_MATCH.");
      const asked = Filters.find(({ Field }) => Field === "regionCode")?.Value;
      const found = (asked ? [asked] : Object.keys(REGIONS))
        .filter((region) => region.startsWith("cn-") === request.region.startsWith("cn-"))
        .flatMap((region) => recordsIn(region))
        .filter(({ serviceCode, product }) => {
          const fields: Record<string, string | undefined> = {
            productFamily: product.productFamily,
            ...product.attributes,
          };
          return serviceCode === ServiceCode && Filters.every(({ Field, Value }) => fields[Field] === Value);
        });
      const start = Number(NextToken ?? 0);
      const end = start + Math.min(MaxResults, PAGE_SIZE);
      return reply(200, {
        FormatVersion: "aws_v1",
        PriceList: found.slice(start, end).map((record) => JSON.stringify(record)),
        NextToken: end < found.length ? `${end}` : undefined,
      });
    },
    inventory: () => [],
    stop: async () => {},
  };
}
