import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import type { Spec } from "../model/spec.ts";
import { hasInterfaceEndpoints, hasIpv6Ranges, natGatewayCount } from "../model/spec-queries.ts";
import { arnIn, ifAny, statement } from "../model/statements.ts";
import { ec2Lookups, ec2Writes, findByTags, identifyingTags, untagInEc2 } from "./ec2-shared.ts";
import type { Edit } from "./properties.ts";
import { asSetting, harmlessChange, missingFrom, rule } from "./properties.ts";
import type { ResourceRow } from "./row.ts";
import { busyByStatus, harmless, hasNoTags, losesIt, neverBusy, unscopedReads } from "./row.ts";

const hasVpc = ({ network }: Spec): boolean => network.kind === "made";
const hasNat = ({ network }: Spec): boolean => natGatewayCount(network) > 0;
const hasEgressGateway = (spec: Spec): boolean => hasNat(spec) && hasIpv6Ranges(spec);

const losesMembers = ({ before, after, label }: Edit): Effect[] =>
  missingFrom(before, after).map((id) => loses(`${id} from ${label}`));

/** The VPC that we make, and what stands in it. */
export const NETWORK_ROWS = {
  vpc: {
    type: "aws:ec2/vpc:Vpc",
    label: () => "VPC",
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("vpc"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: true,
    properties: {
      enableDnsHostnames: harmlessChange(asSetting("DNS host names")),
      enableDnsSupport: harmlessChange(asSetting("DNS support")),
    },
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: () =>
      unscopedReads(
        "ec2",
        "DescribeNetworkAcls DescribeRouteTables DescribeSecurityGroups DescribeVpcAttribute DescribeVpcs",
      ),
    writePermissions: ifAny(hasVpc, (spec) =>
      ec2Writes(spec, { make: "CreateVpc", change: "DeleteVpc ModifyVpcAttribute" }),
    ),
  },
  subnet: {
    type: "aws:ec2/subnet:Subnet",
    label: (name) => `subnet ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("subnet"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: true,
    properties: { privateDnsHostnameTypeOnLaunch: harmlessChange(asSetting("network.hostnameType")) },
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: () => unscopedReads("ec2", "DescribeNetworkInterfaces DescribeSubnets"),
    writePermissions: ifAny(hasVpc, (spec) =>
      ec2Writes(spec, { make: "CreateSubnet", change: "CreateSubnet DeleteSubnet ModifySubnetAttribute" }),
    ),
  },
  internetGateway: {
    type: "aws:ec2/internetGateway:InternetGateway",
    label: () => "internet gateway",
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("internet-gateway"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: false,
    properties: { vpcId: harmlessChange(asSetting("attached to")) },
    removalEffects: losesIt,
    destroyed: "with-its-stack",
    readPermissions: () => unscopedReads("ec2", "DescribeInternetGateways"),
    writePermissions: ifAny(hasVpc, (spec) =>
      ec2Writes(spec, {
        make: "CreateInternetGateway",
        change: "AttachInternetGateway DeleteInternetGateway DetachInternetGateway",
      }),
    ),
  },
  egressGateway: {
    type: "aws:ec2/egressOnlyInternetGateway:EgressOnlyInternetGateway",
    label: () => "egress-only gateway",
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("egress-only-internet-gateway"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: false,
    properties: {},
    removalEffects: losesIt,
    destroyed: "with-its-stack",
    readPermissions: () => unscopedReads("ec2", "DescribeEgressOnlyInternetGateways"),
    writePermissions: ifAny(hasEgressGateway, (spec) =>
      ec2Writes(spec, {
        make: "CreateEgressOnlyInternetGateway",
        change: "CreateEgressOnlyInternetGateway DeleteEgressOnlyInternetGateway",
      }),
    ),
  },
  address: {
    type: "aws:ec2/eip:Eip",
    label: (name) => `address of ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: async (inputs, aws) => (await ec2Lookups()).findAddress(aws, identifyingTags(inputs)),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: ["associationId", "networkInterface", "privateIp", "privateDns"],
    isVital: false,
    properties: {},
    removalEffects: ({ label, outputs }) => [loses(`the ${label}, ${outputs.publicIp}`)],
    destroyed: "beside-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeAddresses DescribeAddressesAttribute"),
    writePermissions: ifAny(hasNat, (spec) => [
      ...ec2Writes(spec, { make: "AllocateAddress", change: "DisassociateAddress ReleaseAddress" }),
      // The provider asks for this after the NAT gateway has taken the association with it, so no resource answers to it.
      ...statement("DisassociateWhatHasGone", ["ec2:DisassociateAddress"], [arnIn(spec, "ec2")("*")], {
        Null: { "ec2:AllocationId": "true", "ec2:Vpc": "true" },
      }),
    ]),
  },
  natGateway: {
    type: "aws:ec2/natGateway:NatGateway",
    label: (name) => `NAT gateway ${name.replace("nat-", "")}`,
    grantsAccess: false,
    typicalSeconds: { create: 97, delete: 52 },
    find: async (inputs, aws) => (await ec2Lookups()).findNatGateway(aws, inputs.subnetId, identifyingTags(inputs)),
    isBusy: busyByStatus(async ({ id }, aws) => (await ec2Lookups()).natGatewayState(aws, id)),
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: false,
    properties: {},
    removalEffects: losesIt,
    destroyed: "beside-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeNatGateways"),
    writePermissions: ifAny(hasNat, (spec) =>
      ec2Writes(spec, { make: "CreateNatGateway", change: "CreateNatGateway DeleteNatGateway" }),
    ),
  },
  routeTable: {
    type: "aws:ec2/routeTable:RouteTable",
    label: (name) => `route table ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: findByTags("route-table"),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: ["routes"],
    isVital: false,
    properties: {},
    removalEffects: losesIt,
    destroyed: "beside-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeRouteTables"),
    writePermissions: ifAny(hasVpc, (spec) =>
      ec2Writes(spec, { make: "CreateRouteTable", change: "CreateRouteTable DeleteRouteTable" }),
    ),
  },
  routeTableAssociation: {
    type: "aws:ec2/routeTableAssociation:RouteTableAssociation",
    label: (name) => `routing of subnet ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: async ({ routeTableId, subnetId }, aws) => (await ec2Lookups()).findAssociation(aws, routeTableId, subnetId),
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: { routeTableId: harmlessChange(asSetting("route table")) },
    removalEffects: losesIt,
    destroyed: "beside-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeRouteTables"),
    writePermissions: ifAny(hasVpc, (spec) =>
      ec2Writes(spec, { change: "AssociateRouteTable DisassociateRouteTable ReplaceRouteTableAssociation" }),
    ),
  },
  route: {
    type: "aws:ec2/route:Route",
    label: (name) => `default route ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: (inputs) => `${inputs.routeTableId}_${inputs.destinationCidrBlock ?? inputs.destinationIpv6CidrBlock}`,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: {
      natGatewayId: harmlessChange(asSetting("NAT gateway")),
      gatewayId: harmlessChange(asSetting("gateway")),
      egressOnlyGatewayId: harmlessChange(asSetting("gateway")),
    },
    removalEffects: losesIt,
    destroyed: "beside-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribeRouteTables"),
    writePermissions: ifAny(hasVpc, (spec) => ec2Writes(spec, { change: "CreateRoute DeleteRoute ReplaceRoute" })),
  },
  endpoint: {
    type: "aws:ec2/vpcEndpoint:VpcEndpoint",
    label: (name) => `VPC endpoint ${name.replace("endpoint-", "")}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: async (inputs, aws) => (await ec2Lookups()).findEndpoint(aws, inputs.vpcId, identifyingTags(inputs)),
    isBusy: busyByStatus(async ({ id }, aws) => (await ec2Lookups()).endpointState(aws, id)),
    untag: untagInEc2,
    volatileOutputs: ["cidrBlocks", "dnsEntries"],
    isVital: false,
    properties: {
      routeTableIds: rule(asSetting("route tables"), losesMembers),
      subnetIds: rule(asSetting("subnets"), losesMembers),
      securityGroupIds: rule(asSetting("security groups"), losesMembers),
    },
    removalEffects: losesIt,
    destroyed: "beside-control-plane",
    readPermissions: () => unscopedReads("ec2", "DescribePrefixLists DescribeVpcEndpoints"),
    writePermissions: ifAny(hasVpc, (spec, specs) => [
      ...ec2Writes(spec, {
        make: "CreateVpcEndpoint",
        change: "CreateVpcEndpoint DeleteVpcEndpoints ModifyVpcEndpoint",
      }),
      ...statement(
        "PrivateDnsForEndpoints",
        specs.some(hasInterfaceEndpoints) ? ["route53:AssociateVPCWithHostedZone"] : [],
        [`arn:${spec.partition}:route53:::hostedzone/*`],
      ),
    ]),
  },
} satisfies Record<string, ResourceRow>;
