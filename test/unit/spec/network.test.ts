import fc from "fast-check";
import ipaddr from "ipaddr.js";
import { describe, expect, test } from "vitest";
import { routesOf } from "../../../src/aws/ec2-facts.ts";

import { layOutZones, pickZones } from "../../../src/resolve/zones.ts";
import { fakeFacts, makeSpec, PRIVATE_SUBNETS, PUBLIC_SUBNETS, problemsOf, VPC } from "../support/specs.ts";

const names = ({ network }) => network.zones.map((zone) => zone.name);

describe("zones", () => {
  test("a zone with no control plane is never chosen, and refused if named", async () => {
    expect(names(await makeSpec({ region: "us-east-1" }))).toEqual(["us-east-1a", "us-east-1b", "us-east-1d"]);
    const named = makeSpec({ region: "us-east-1", network: { zones: ["us-east-1a", "us-east-1c"] } });
    expect(await problemsOf(named)).toContain("no control plane in us-east-1c");
  });

  test("the one zone with a rare type is chosen, and its group keeps to it", async () => {
    const spec = await makeSpec({ nodeGroups: [{ name: "web" }, { name: "gpu", instanceTypes: ["p5.48xlarge"] }] });
    expect(names(spec)).toEqual(["eu-west-1a", "eu-west-1b", "eu-west-1d"]);
    expect(spec.nodeGroups.map((group) => group.zones.length)).toEqual([3, 1]);
  });

  test("a later group cannot move the zones", async () => {
    const later = makeSpec(
      { nodeGroups: [{ name: "gpu", instanceTypes: ["p5.48xlarge"] }] },
      { previous: await makeSpec() },
    );
    expect(await problemsOf(later)).toMatch(/None of the network's zones .* offers p5.48xlarge/);
  });

  test("a region with two zones serves by default, but not for three", async () => {
    const facts = { zones: async () => (await fakeFacts().zones()).slice(0, 2) };
    expect(names(await makeSpec({}, { facts }))).toHaveLength(2);
    expect(await problemsOf(makeSpec({ network: { zones: 3 } }, { facts }))).toContain("has 2 zones");
  });

  test("every group gets a zone when there are as many zones as groups", () => {
    const zones = [..."abcdef"].map((name) => ({ name, id: name }));
    const wishes = fc.array(fc.subarray([..."abcdef"], { minLength: 1 }), { maxLength: 3 });
    const property = fc.property(wishes, (wished) => {
      const picked = pickZones(zones, 3, [], wished);
      expect(picked).toHaveLength(3);
      expect(wished.every((wish) => wish.some((zone) => picked.includes(zone)))).toBe(true);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe("subnet ranges", () => {
  const holds = (outer, inner) => ipaddr.parseCIDR(inner)[0].match(ipaddr.parseCIDR(outer));

  test("lie within the VPC and never overlap", () => {
    const property = fc.property(
      fc.integer({ min: 16, max: 22 }),
      fc.integer({ min: 2, max: 6 }),
      fc.nat(255),
      (bits, count, second) => {
        const cidr = `192.${second}.0.0/${bits}`;
        const ranges = layOutZones(cidr, [..."abcdef"].slice(0, count)).flatMap((zone) => [
          zone.privateCidr,
          zone.publicCidr,
        ]);
        for (const range of ranges) {
          expect(holds(cidr, range)).toBe(true);
          expect(ranges.filter((other) => holds(range, other))).toEqual([range]);
        }
      },
    );
    fc.assert(property, { seed: 1 });
  });

  test("a zone that replaces another takes a fresh range, and the rest keep theirs", () => {
    const before = layOutZones("10.0.0.0/16", ["a", "b", "c"]);
    const after = layOutZones("10.0.0.0/16", ["b", "c", "d"], before);
    expect(after).toEqual([
      before[1],
      before[2],
      { name: "d", privateCidr: "10.0.96.0/19", publicCidr: "10.0.240.0/22", ipv6Index: 3 },
    ]);
  });
});

describe("endpoints", () => {
  const keys = ({ network }) => network.endpoints.map(({ key }) => key);

  test("with NAT there are only those asked for", async () => {
    expect(keys(await makeSpec({ network: { endpoints: ["logs"] } }))).toEqual(["logs"]);
  });

  test("without NAT they follow what the cluster calls", async () => {
    const spec = await makeSpec({
      network: { nat: "none" },
      nodeGroups: [{ name: "a", ssm: true }],
      podIdentities: [{ preset: "aws-load-balancer-controller" }],
    });
    expect(keys(spec)).toEqual([
      "ec2",
      "ecr.api",
      "ecr.dkr",
      "eks-auth",
      "elasticloadbalancing",
      "ssm",
      "ssmmessages",
      "sts",
    ]);
  });

  test("China has its own names, principal and add-ons", async () => {
    const spec = await makeSpec({ region: "cn-north-1", network: { nat: "none" } });
    expect(spec.network.endpoints[0].serviceName).toBe("cn.com.amazonaws.cn-north-1.ec2");
    expect(spec.network.s3ServiceName).toBe("com.amazonaws.cn-north-1.s3");
    expect(JSON.stringify(spec.iam)).toContain("ec2.amazonaws.com.cn");
    expect(JSON.stringify(spec)).not.toContain("arn:aws:");
    expect(spec.addons.map(({ name }) => name)).not.toContain("metrics-server");
  });
});

describe("a brought VPC", () => {
  const ids = (subnets) => subnets.map(({ id }) => id);
  const discover = (facts) => makeSpec({ network: { vpcId: VPC } }, { facts });

  test("given alone, its subnets are told apart by their routes", async () => {
    const { network } = await discover();
    expect([ids(network.privateSubnets), ids(network.publicSubnets)]).toEqual([PRIVATE_SUBNETS, PUBLIC_SUBNETS]);
  });

  test("subnets tagged for load balancers are preferred", async () => {
    const tagged = PRIVATE_SUBNETS.slice(1);
    const subnetsOf = async () =>
      (await fakeFacts().subnetsOf(VPC)).map((subnet) => ({
        ...subnet,
        tags: tagged.includes(subnet.id) ? { "kubernetes.io/role/internal-elb": "1" } : {},
      }));
    expect(ids((await discover({ subnetsOf })).network.privateSubnets)).toEqual(tagged);
  });

  test("one with only public subnets is refused", async () => {
    const routes = async () => [{ isDefault: true, via: "internet-gateway" }];
    expect(await problemsOf(discover({ routes }))).toContain("has no private subnets");
  });

  test("the control plane leaves out a zone that cannot host it", async () => {
    const { network } = await makeSpec({
      region: "us-east-1",
      network: { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS },
    });
    expect(network.controlPlaneSubnetIds).toEqual(PRIVATE_SUBNETS.slice(0, 2));
    expect(network.privateSubnets).toHaveLength(3);
  });

  test("another subnet for nodes does not move the control plane", async () => {
    const previous = await makeSpec({ network: { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS.slice(0, 2) } });
    const { network } = await makeSpec({ network: { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS } }, { previous });
    expect(network.controlPlaneSubnetIds).toEqual(previous.network.controlPlaneSubnetIds);
  });

  const anywhere = { DestinationCidrBlock: "0.0.0.0/0" };
  test.each([
    ["an appliance", { ...anywhere, NetworkInterfaceId: "eni-1" }, ["transit"]],
    ["a firewall endpoint", { ...anywhere, GatewayId: "vpce-1" }, ["transit"]],
    ["a deleted NAT gateway", { ...anywhere, NatGatewayId: "nat-1", State: "blackhole" }, []],
    ["S3's gateway", { DestinationPrefixListId: "pl-1", GatewayId: "vpce-1" }, []],
    ["a peering", { ...anywhere, VpcPeeringConnectionId: "pcx-1" }, []],
  ])("a route to %s", (_, route, ways) => {
    const main = { Associations: [{ Main: true }], Routes: [{ ...anywhere, GatewayId: "igw-1" }] };
    const own = { Associations: [{ SubnetId: "subnet-1" }], Routes: [route] };
    expect(routesOf("subnet-1", [main, own]).map(({ via }) => via)).toEqual(ways);
  });
});
