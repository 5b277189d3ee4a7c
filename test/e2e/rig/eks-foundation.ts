import { EC2 } from "@aws-sdk/client-ec2";
import { IAM } from "@aws-sdk/client-iam";

export const trustOf = (Service) =>
  JSON.stringify({
    Version: "2012-10-17",
    Statement: [{ Effect: "Allow", Principal: { Service }, Action: ["sts:AssumeRole", "sts:TagSession"] }],
  });

/** The least that the emulated EKS needs for working nodes: roles, and two private subnets behind a NAT gateway. */
export async function makeFoundation(rig) {
  const ec2 = new EC2(rig.clientConfig());
  const iam = new IAM(rig.clientConfig());
  async function role(RoleName, service, ...policies) {
    const { Role } = await iam.createRole({ RoleName, AssumeRolePolicyDocument: trustOf(service) });
    for (const name of policies) await iam.attachRolePolicy({ RoleName, PolicyArn: `arn:aws:iam::aws:policy/${name}` });
    return Role.Arn;
  }
  const { VpcId } = (await ec2.createVpc({ CidrBlock: "10.0.0.0/16" })).Vpc;
  await ec2.modifyVpcAttribute({ VpcId, EnableDnsHostnames: { Value: true } });
  async function subnet(index, zone, target) {
    const place = { VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: rig.region + zone };
    const { SubnetId } = (await ec2.createSubnet(place)).Subnet;
    const { RouteTableId } = (await ec2.createRouteTable({ VpcId })).RouteTable;
    await ec2.associateRouteTable({ RouteTableId, SubnetId });
    if (target) await ec2.createRoute({ RouteTableId, DestinationCidrBlock: "0.0.0.0/0", ...target });
    return SubnetId;
  }
  const { InternetGatewayId } = (await ec2.createInternetGateway({})).InternetGateway;
  await ec2.attachInternetGateway({ VpcId, InternetGatewayId });
  const publicSubnet = await subnet(0, "a", { GatewayId: InternetGatewayId });
  const { AllocationId } = await ec2.allocateAddress({});
  const { NatGatewayId } = (await ec2.createNatGateway({ SubnetId: publicSubnet, AllocationId })).NatGateway;
  const nodePolicies = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly", "AmazonEKS_CNI_Policy"];
  return {
    role,
    nodePolicies,
    publicSubnet,
    subnets: [await subnet(1, "a", { NatGatewayId }), await subnet(2, "b", { NatGatewayId })],
    isolatedSubnet: await subnet(3, "a"),
    clusterRole: await role("cluster", "eks.amazonaws.com", "AmazonEKSClusterPolicy"),
    nodeRole: await role("nodes", "ec2.amazonaws.com", ...nodePolicies),
  };
}
