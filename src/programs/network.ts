import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import ipaddr from "ipaddr.js";
import { KARPENTER_DISCOVERY_TAG, physicalName } from "../model/names.ts";
import type { MadeNetwork } from "../model/spec.ts";
import { hasIpv6Ranges, karpenterDiscovery, natGatewayCount } from "../model/spec-queries.ts";
import type { Exchange, NetworkInput, NetworkSlice } from "./inputs.ts";
import type { NetworkOutputs } from "./outputs.ts";
import { openScope, type Pending, type Scope } from "./scope.ts";

interface NetworkContext extends Scope {
  spec: NetworkSlice;
  network: MadeNetwork;
  vpc: aws.ec2.Vpc;
  ipv6: boolean;
}

interface Zone {
  name: string;
  private: aws.ec2.Subnet;
  public: aws.ec2.Subnet;
}

/** The VPC, or nothing when one is brought. */
export function networkProgram({ spec }: NetworkInput, exchange: Exchange): Pending<NetworkOutputs> {
  const { network } = spec;
  const outputs = network.kind === "made" ? createNetwork(spec, network) : network;
  const { vpcId, privateSubnets, publicSubnets, controlPlaneSubnetIds } = outputs;
  const result = { vpcId, privateSubnets, publicSubnets, controlPlaneSubnetIds };
  pulumi.output(result).apply((subnets) => exchange.give("subnets", subnets));
  return result;
}

function createNetwork(spec: NetworkSlice, network: MadeNetwork): Pending<NetworkOutputs> {
  const scope = openScope("network", spec);
  const ipv6 = hasIpv6Ranges(spec);
  const vpc = new aws.ec2.Vpc(
    "vpc",
    {
      cidrBlock: network.cidr,
      enableDnsHostnames: true,
      enableDnsSupport: true,
      assignGeneratedIpv6CidrBlock: ipv6,
      tags: scope.named("vpc"),
    },
    { provider: scope.provider, protect: true },
  );
  const context = { ...scope, spec, network, vpc, ipv6 };

  const zones = createSubnets(context);
  const gateway = routePublic(context, zones);
  const tables = routePrivate(context, zones, createNatGateways(context, zones, gateway));
  createEndpoints(context, zones, tables);

  return {
    vpcId: vpc.id,
    privateSubnets: zones.map((zone) => ({ id: zone.private.id, zone: zone.name })),
    publicSubnets: zones.map((zone) => ({ id: zone.public.id, zone: zone.name })),
    controlPlaneSubnetIds: zones.map((zone) => zone.private.id),
  };
}

/** The `index`th /64 of a VPC's /56. */
function ipv6Subnet(block: string, index: number): string {
  const bytes = ipaddr.parseCIDR(block)[0].toByteArray();
  bytes[7] = index;
  return `${ipaddr.fromByteArray(bytes)}/64`;
}

function createSubnets({ spec, network, vpc, ipv6, named, provider }: NetworkContext): Zone[] {
  const discovery = karpenterDiscovery(spec);
  const privateTags = {
    "kubernetes.io/role/internal-elb": "1",
    ...(discovery && { [KARPENTER_DISCOVERY_TAG]: discovery }),
  };
  return network.zones.map(({ name, privateCidr, publicCidr, ipv6Index }) => {
    const subnet = (tier: string, cidrBlock: string, index: number, tags: Record<string, string>): aws.ec2.Subnet =>
      new aws.ec2.Subnet(
        `${tier}-${name}`,
        {
          vpcId: vpc.id,
          availabilityZone: name,
          cidrBlock,
          ipv6CidrBlock: ipv6 ? vpc.ipv6CidrBlock.apply((block) => ipv6Subnet(block, index)) : undefined,
          assignIpv6AddressOnCreation: spec.ipFamily === "ipv6",
          privateDnsHostnameTypeOnLaunch: network.hostnameType,
          tags: named(`${tier}-${name}`, tags),
        },
        { provider },
      );
    return {
      name,
      private: subnet("private", privateCidr, 2 * ipv6Index, privateTags),
      public: subnet("public", publicCidr, 2 * ipv6Index + 1, { "kubernetes.io/role/elb": "1" }),
    };
  });
}

function createTable(
  { vpc, named, provider }: NetworkContext,
  key: string,
  members: [string, aws.ec2.Subnet][],
): pulumi.Output<string> {
  const routeTableId = new aws.ec2.RouteTable(key, { vpcId: vpc.id, tags: named(key) }, { provider }).id;
  for (const [name, subnet] of members) {
    new aws.ec2.RouteTableAssociation(name, { routeTableId, subnetId: subnet.id }, { provider });
  }
  return routeTableId;
}

function routePublic(context: NetworkContext, zones: Zone[]): aws.ec2.InternetGateway {
  const { vpc, named, provider } = context;
  const gateway = new aws.ec2.InternetGateway("internet", { vpcId: vpc.id, tags: named("internet") }, { provider });
  const members = zones.map((zone): [string, aws.ec2.Subnet] => [`public-${zone.name}`, zone.public]);
  const route = { routeTableId: createTable(context, "public", members), gatewayId: gateway.id };
  new aws.ec2.Route("public", { ...route, destinationCidrBlock: "0.0.0.0/0" }, { provider });
  if (context.ipv6) new aws.ec2.Route("public-ipv6", { ...route, destinationIpv6CidrBlock: "::/0" }, { provider });
  return gateway;
}

/** In the order of the zones; a single gateway is the first zone's, so that it stays when more are added. */
function createNatGateways(
  context: NetworkContext,
  zones: Zone[],
  internet: aws.ec2.InternetGateway,
): aws.ec2.NatGateway[] {
  const count = natGatewayCount(context.network);
  const options = { provider: context.provider, dependsOn: internet };
  return zones.slice(0, count).map((zone) => {
    const key = `nat-${zone.name}`;
    const address = new aws.ec2.Eip(key, { domain: "vpc", tags: context.named(key) }, options);
    const args = { subnetId: zone.public.id, allocationId: address.id, tags: context.named(key) };
    return new aws.ec2.NatGateway(key, args, options);
  });
}

function routePrivate(context: NetworkContext, zones: Zone[], nats: aws.ec2.NatGateway[]): pulumi.Output<string>[] {
  const { vpc, named, provider } = context;
  const egress =
    context.ipv6 && nats.length > 0
      ? new aws.ec2.EgressOnlyInternetGateway("egress", { vpcId: vpc.id, tags: named("egress") }, { provider })
      : undefined;
  return zones.map((zone, index) => {
    const key = `private-${zone.name}`;
    const routeTableId = createTable(context, key, [[key, zone.private]]);
    const nat = nats[index] ?? nats[0];
    if (nat) {
      new aws.ec2.Route(key, { routeTableId, destinationCidrBlock: "0.0.0.0/0", natGatewayId: nat.id }, { provider });
    }
    if (egress) {
      const args = { routeTableId, destinationIpv6CidrBlock: "::/0", egressOnlyGatewayId: egress.id };
      new aws.ec2.Route(`${key}-ipv6`, args, { provider });
    }
    return routeTableId;
  });
}

function createEndpoints(context: NetworkContext, zones: Zone[], routeTableIds: pulumi.Output<string>[]): void {
  const { spec, network, vpc, named, provider } = context;
  new aws.ec2.VpcEndpoint(
    "s3",
    { vpcId: vpc.id, serviceName: network.s3ServiceName, vpcEndpointType: "Gateway", routeTableIds, tags: named("s3") },
    { provider },
  );
  if (network.endpoints.length === 0) return;

  const group = new aws.ec2.SecurityGroup(
    "endpoints",
    {
      name: physicalName(spec, "endpoints"),
      description: "HTTPS from the VPC to its interface endpoints",
      vpcId: vpc.id,
      ingress: [{ protocol: "tcp", fromPort: 443, toPort: 443, cidrBlocks: [network.cidr] }],
      egress: [],
      tags: named("endpoints"),
    },
    { provider },
  );
  for (const endpoint of network.endpoints) {
    const key = `endpoint-${endpoint.key}`;
    new aws.ec2.VpcEndpoint(
      key,
      {
        vpcId: vpc.id,
        serviceName: endpoint.serviceName,
        vpcEndpointType: "Interface",
        privateDnsEnabled: true,
        subnetIds: zones.filter((zone) => endpoint.zones.includes(zone.name)).map((zone) => zone.private.id),
        securityGroupIds: [group.id],
        tags: named(key),
      },
      { provider },
    );
  }
}
