import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, afterEach, beforeEach, expect, test, vi } from "vitest";
import { diskPrices, instancePrices } from "../../../src/aws/pricing/lookups.ts";
import { startCost } from "../../../src/reports/cost/index.ts";
import { renderCost } from "../../../src/ui/cost.ts";
import { priceRecord, pricingService } from "../../rig/pricing.ts";
import { makeSpec, PRIVATE_SUBNETS, VPC } from "../support/specs.ts";
import { awsError, fakeAws, json } from "./support.ts";

const paths = vi.hoisted(() => ({ cache: "" }));
vi.mock("env-paths", () => ({ default: () => paths }));
const scratch = mkdtempSync(join(tmpdir(), "prices-"));
beforeEach(() => {
  paths.cache = mkdtempSync(join(scratch, "cache-"));
});
afterEach(() => vi.useRealTimers());
afterAll(() => rmSync(scratch, { recursive: true, force: true, maxRetries: 3 }));

const VERSIONS = json({
  clusterVersions: [
    { clusterVersion: "1.33", versionStatus: "EXTENDED_SUPPORT" },
    { clusterVersion: "1.36", versionStatus: "STANDARD_SUPPORT" },
  ],
});
const isPricing = (request) => request.hostname.startsWith("api.pricing.");
const account = (region = "us-east-1", pricing = pricingService().handle) =>
  fakeAws((request) => (isPricing(request) ? pricing(request) : VERSIONS), region);
const costOf = async (aws, config = {}, previous = undefined) =>
  startCost(aws, await makeSpec({ region: aws.region, ...config }), previous).report(30_000);
const line = (report, item) => report.lines.find((it) => it.item === item)?.monthly;

const LINUX = {
  operatingSystem: "Linux",
  tenancy: "Shared",
  preInstalledSw: "NA",
  capacitystatus: "Used",
  licenseModel: "No License required",
};
const listOf = (...offers) =>
  pricingService((region) =>
    offers.map(([service, family, usage, unit, price, attributes]) =>
      priceRecord({ service, family, usage, unit, price, attributes }, region),
    ),
  ).handle;
const box = (type, price, more = {}) => [
  "AmazonEC2",
  "Compute Instance",
  `BoxUsage:${type}`,
  "Hrs",
  price,
  { ...LINUX, instanceType: type, ...more },
];

test("the default cluster costs the sum of its parts", async () => {
  const [group] = (await makeSpec()).nodeGroups;
  const [type] = group.instanceTypes;
  const aws = account(
    "eu-west-1",
    listOf(
      ["AmazonEKS", "Compute", "AmazonEKS-Hours:perCluster", "Hours", 0.1, { operation: "CreateOperation" }],
      box(type, 0.9, { marketoption: "CapacityBlock" }),
      box(type, 0.8, { locationType: "AWS Outposts" }),
      box(type, 0.112),
      ["AmazonEC2", "System Operation", "EBS:VolumeP-IOPS.gp3", "IOPS-Mo", 0.0055, { volumeApiName: "gp3" }],
      ["AmazonEC2", "Storage", "EBS:VolumeUsage.gp3", "GB-Mo", 0.088, { volumeApiName: "gp3" }],
      ["AmazonEC2", "NAT Gateway", "NatGateway-Bytes", "GB", 0.7],
      ["AmazonEC2", "NAT Gateway", "RegionalNatGateway-Hours", "Hrs", 0.6],
      ["AmazonEC2", "NAT Gateway", "NatGateway-Hours", "Hrs", 0.048],
      ["AmazonVPC", undefined, "PublicIPv4:ContiguousBlock", "Hrs", 0.008, { group: "VPCPublicIPv4Address" }],
      ["AmazonVPC", undefined, "PublicIPv4:InUseAddress", "Hrs", 0.005, { group: "VPCPublicIPv4Address" }],
    ),
  );
  const report = await costOf(aws);

  const withNodes = (nodes) => 730 * (0.1 + 0.048 + 0.005) + nodes * (730 * 0.112 + group.disk.size * 0.088);
  expect(report).toMatchObject({ currency: "USD", complete: true });
  expect(report.total.min).toBeCloseTo(withNodes(1), 2);
  expect(report.total.desired).toBeCloseTo(withNodes(2), 2);
  expect(report.total.max).toBeCloseTo(withNodes(4), 2);
  expect(aws.requests.some((request) => `${request.body}`.includes("NextToken"))).toBe(true);
  expect(renderCost(report)).toMatch(/Control plane .* standard support +\$73\.00\n[\s\S]*Left out: traffic; logs/);
});

test("extended support makes the control plane cost six times as much", async () => {
  const report = await costOf(account(), { version: "1.33" });
  expect(line(report, "Control plane").desired + line(report, "Extended support").desired).toBe(6 * 73);
});

test("gateways, endpoints, keys, several types and fast disks are priced", async () => {
  const disk = { size: 100, iops: 4000, throughput: 250 };
  const nodeGroups = [
    { name: "web", instanceTypes: ["m6i.large", "m6a.large", "m7i.large"], min: 1, desired: 2, max: 3, disk },
  ];
  const report = await costOf(account(), {
    nodeGroups,
    encryption: true,
    controlPlaneTier: "tier-xl",
    network: { nat: "per-zone", endpoints: ["logs"] },
  });
  expect(line(report, "Instances: web")).toEqual({ min: 63.07, desired: 140.16, max: 220.75 });
  expect(line(report, "Disks: web").min).toBe(8 + 1000 * 0.005 + 125 * 0.04);
  expect(line(report, "NAT gateways").desired).toBe(98.55);
  expect(line(report, "VPC endpoints").desired).toBe(21.9);
  expect(line(report, "Provisioned control plane").desired).toBe(1204.5);
  expect(
    renderCost(report)
      .split("\n")
      .filter((row) => row.length > 80),
  ).toEqual([]);
  expect(line(report, "KMS key").desired).toBe(1);
  expect(await diskPrices(account(), [{ type: "io2", size: 8, iops: 33_000 }])).toEqual([1 + 2080 + 45.5]);
});

test("what was brought or is billed by use is named as left out", async () => {
  const report = await costOf(account(), {
    autoMode: true,
    network: { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS },
  });
  expect(report.lines.map(({ item }) => item)).toEqual(["Control plane"]);
  expect(report.leftOut.join()).toMatch(/Auto Mode.*your VPC/);
});

test("an update shows its change, which an unknown price spoils only if its line changes", async () => {
  const config = (max, nat) => ({ nodeGroups: [{ name: "odd", instanceTypes: ["z9.large"], max }], network: { nat } });
  const before = await makeSpec({ region: "us-east-1", ...config(4, "single") });
  const report = await costOf(account(), config(4, "per-zone"), before);
  expect(report).toMatchObject({ complete: false, change: { min: 73, desired: 73, max: 73 } });
  expect(renderCost(report)).toMatch(/z9\.large +unknown[\s\S]*of the known prices[\s\S]*Change .* \+\$73\.00/);
  expect((await costOf(account(), config(5, "single"), before)).change).toBeNull();
});

test("a resize costs the nodes that it adds, and an autoscaler's move is no change", async () => {
  const specOf = (desired) => makeSpec({ region: "us-east-1", nodeGroups: [{ name: "web", desired }] });
  const reportOf = async (desired, web) =>
    startCost(account(), await specOf(desired), await specOf(2)).report(30_000, { web });
  const [two, three] = [await reportOf(2, 2), await reportOf(3, 3)];
  expect(three.change.desired).toBeCloseTo(three.total.desired - two.total.desired, 1);
  expect((await reportOf(2, 4)).change.desired).toBe(0);
});

test.each([
  ["us-west-2", "api.pricing.us-east-1.amazonaws.com", "USD"],
  ["eu-west-1", "api.pricing.eu-central-1.amazonaws.com", "USD"],
  ["ap-southeast-2", "api.pricing.ap-south-1.amazonaws.com", "USD"],
  ["cn-north-1", "api.pricing.cn-northwest-1.amazonaws.com.cn", "CNY"],
])("%s is priced by %s, in %s", async (region, hostname, currency) => {
  const aws = account(region);
  expect(await costOf(aws)).toMatchObject({ currency, complete: true });
  expect(new Set(aws.requests.filter(isPricing).map((request) => request.hostname))).toEqual(new Set([hostname]));
});

test("GovCloud has no Pricing API, and none is called", async () => {
  const aws = account("us-gov-west-1");
  expect(renderCost(await costOf(aws))).toMatch(/Total +unknown/);
  expect(aws.requests.filter(isPricing)).toEqual([]);
});

test.each([
  ["an empty list", () => json({ PriceList: [] })],
  ["no list", () => json({})],
  ["a denial", () => awsError(400, "AccessDeniedException")],
  ["a broken record", () => json({ PriceList: ["{"] })],
  ["two prices", listOf(box("m5.large", 0.1), box("m5.large", 0.2))],
  ["a price of nothing", listOf(box("m5.large", 0))],
  ["another unit", listOf(box("m5.large", 0.1).with(3, "Quantity"))],
])("%s gives an unknown price", async (_, pricing) => {
  const report = await costOf(account("us-east-1", pricing), {
    nodeGroups: [{ name: "a", instanceTypes: ["m5.large"] }],
  });
  expect(line(report, "Instances: a")).toBeNull();
});

test("an unknown support tier is not taken for the cheap one", async () => {
  const { handle } = pricingService();
  const aws = fakeAws((request) => (isPricing(request) ? handle(request) : awsError(403, "AccessDeniedException")));
  const report = await costOf(aws);
  expect(line(report, "Extended support")).toBeNull();
  expect(report.complete).toBe(false);
});

test("a report does not wait for a service that never answers, and drops its calls", async () => {
  const aws = account("us-east-1", () => new Promise(() => {}));
  const cost = startCost(aws, await makeSpec({ region: "us-east-1" }));
  await vi.waitUntil(() => aws.requests.some(isPricing), { timeout: 30_000 });
  expect((await cost.report()).complete).toBe(false);
  expect(aws.requests.find(isPricing).abortSignal.aborted).toBe(true);
});

test("prices are kept for a week, by region, and a damaged cache is fetched again", async () => {
  const asked = async (region) => {
    const aws = account(region);
    expect((await costOf(aws)).complete).toBe(true);
    return aws.requests.some(isPricing);
  };
  expect([await asked("us-east-1"), await asked("us-east-1"), await asked("eu-west-1")]).toEqual([true, false, true]);
  const folder = join(paths.cache, "prices");
  for (const file of readdirSync(folder)) writeFileSync(join(folder, file), "{");
  expect(await asked("us-east-1")).toBe(true);
  vi.setSystemTime(Date.now() + 8 * 24 * 3600 * 1000);
  expect(await asked("us-east-1")).toBe(true);
});

test("the wizard gets hourly prices", async () => {
  expect(await instancePrices(account(), ["m5.large", "z9.large"])).toEqual({
    "m5.large": 0.096,
    "z9.large": undefined,
  });
});
