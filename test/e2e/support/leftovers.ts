import { EC2, type ResourceType } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { ElasticLoadBalancing } from "@aws-sdk/client-elastic-load-balancing";
import { ElasticLoadBalancingV2 } from "@aws-sdk/client-elastic-load-balancing-v2";
import type { Rig } from "../../rig/index.ts";

type Tags = Record<string, string>;

export const tagList = (tags: Tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
export const tagged = (ResourceType: ResourceType, tags: Tags) => ({
  TagSpecifications: [{ ResourceType, Tags: tagList(tags) }],
});

export interface Site {
  vpcId: string;
  /** In two zones at least. */
  subnetIds: string[];
}

export async function makeGroup(rig: Rig, VpcId: string, GroupName: string, tags: Tags = {}): Promise<string> {
  const ec2 = new EC2(rig.clientConfig());
  const { GroupId = "" } = await ec2.createSecurityGroup({ VpcId, GroupName, Description: GroupName });
  if (Object.keys(tags).length > 0) await ec2.createTags({ Resources: [GroupId], Tags: tagList(tags) });
  return GroupId;
}

export const admit = (rig: Rig, GroupId: string, from: string) =>
  new EC2(rig.clientConfig()).authorizeSecurityGroupIngress({
    GroupId,
    IpPermissions: [{ IpProtocol: "tcp", FromPort: 80, ToPort: 80, UserIdGroupPairs: [{ GroupId: from }] }],
  });

/** What a cluster's controllers make in a VPC, tagged as they tag it. `label` keeps the names of two such sets apart. */
export async function runControllers(rig: Rig, cluster: string, { vpcId, subnetIds }: Site, label = cluster) {
  const config = rig.clientConfig();
  const [ec2, elb, elbv2] = [new EC2(config), new ElasticLoadBalancing(config), new ElasticLoadBalancingV2(config)];
  const owned = { [`kubernetes.io/cluster/${cluster}`]: "owned" };
  const controller = { "elbv2.k8s.aws/cluster": cluster, "ingress.k8s.aws/stack": "apps/web" };

  const classicGroup = await makeGroup(rig, vpcId, `k8s-elb-${label}`, owned);
  const frontGroup = await makeGroup(rig, vpcId, `k8s-apps-web-${label}`, controller);
  const backGroup = await makeGroup(rig, vpcId, `k8s-traffic-${label}`, { "elbv2.k8s.aws/cluster": cluster });
  await admit(rig, frontGroup, backGroup);
  await admit(rig, backGroup, frontGroup);

  const classic = `a0f3-${label}`;
  await elb.createLoadBalancer({
    LoadBalancerName: classic,
    Listeners: [{ Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 30080 }],
    Subnets: subnetIds,
    SecurityGroups: [classicGroup],
    Tags: tagList({ ...owned, "kubernetes.io/service-name": "apps/legacy" }),
  });
  const balancer = async (Name: string, Type: "application" | "network", tags: Tags) => {
    const SecurityGroups = Type === "application" ? [frontGroup, backGroup] : undefined;
    const Tags = tagList(tags);
    const made = await elbv2.createLoadBalancer({ Name, Type, Subnets: subnetIds, SecurityGroups, Tags });
    const Protocol = Type === "application" ? "HTTP" : "TCP";
    const targets = await elbv2.createTargetGroup({ Name, VpcId: vpcId, Protocol, Port: 80, TargetType: "ip", Tags });
    const LoadBalancerArn = `${made.LoadBalancers?.[0]?.LoadBalancerArn}`;
    const TargetGroupArn = targets.TargetGroups?.[0]?.TargetGroupArn;
    await elbv2.createListener({
      LoadBalancerArn,
      Protocol,
      Port: 80,
      DefaultActions: [{ Type: "forward", TargetGroupArn }],
    });
    return LoadBalancerArn;
  };
  const ingressArn = await balancer(`k8s-web-${label}`, "application", controller);
  await balancer(`k8s-auto-${label}`, "network", { "eks:eks-cluster-name": cluster });

  const { Images = [] } = await ec2.describeImages({ Owners: ["amazon"] });
  const karpenter = { ...owned, "eks:eks-cluster-name": cluster, "karpenter.sh/nodepool": "default" };
  const { Instances = [] } = await ec2.runInstances({
    ImageId: Images[0]?.ImageId,
    InstanceType: "m5.large",
    SubnetId: subnetIds[0],
    MinCount: 1,
    MaxCount: 1,
    TagSpecifications: [
      ...tagged("instance", karpenter).TagSpecifications,
      ...tagged("volume", karpenter).TagSpecifications,
    ],
  });
  const { NetworkInterface } = await ec2.createNetworkInterface({
    SubnetId: subnetIds[0],
    Description: "aws-K8S-i-0123456789abcdef0",
    ...tagged("network-interface", { "cluster.k8s.amazonaws.com/name": cluster, "eks:eni:owner": "amazon-vpc-cni" }),
  });
  return {
    classicGroup,
    ingressArn,
    /** As `findLeftovers` names them. A load balancer and its target group share a name. */
    ids: [
      classic,
      `k8s-web-${label}`,
      `k8s-web-${label}`,
      `k8s-auto-${label}`,
      `k8s-auto-${label}`,
      classicGroup,
      frontGroup,
      backGroup,
      `${Instances[0]?.InstanceId}`,
      `${NetworkInterface?.NetworkInterfaceId}`,
    ],
  };
}

/** What the EBS driver makes for a claim. */
export async function claimVolume(rig: Rig, cluster: string, Size = 100): Promise<string> {
  const { VolumeId = "" } = await new EC2(rig.clientConfig()).createVolume({
    AvailabilityZone: `${rig.region}a`,
    VolumeType: "gp3",
    Size,
    ...tagged("volume", {
      [`kubernetes.io/cluster/${cluster}`]: "owned",
      KubernetesCluster: cluster,
      "ebs.csi.aws.com/cluster": "true",
      CSIVolumeName: "pvc-1",
      "kubernetes.io/created-for/pvc/namespace": "db",
      "kubernetes.io/created-for/pvc/name": "data-0",
    }),
  });
  return VolumeId;
}

export async function karpenterTemplate(rig: Rig, cluster: string): Promise<string> {
  const { LaunchTemplate } = await new EC2(rig.clientConfig()).createLaunchTemplate({
    LaunchTemplateName: `karpenter.k8s.aws/${cluster}`,
    LaunchTemplateData: { InstanceType: "m5.large" },
    ...tagged("launch-template", { "karpenter.k8s.aws/cluster": cluster }),
  });
  return `${LaunchTemplate?.LaunchTemplateId}`;
}

/** What Runtime Monitoring adds to a VPC. */
export async function runGuardDuty(rig: Rig, { vpcId, subnetIds }: Site): Promise<string[]> {
  const tags = { GuardDutyManaged: "true" };
  const group = await makeGroup(rig, vpcId, `GuardDutyManagedSecurityGroup-${vpcId}`, tags);
  const { VpcEndpoint } = await new EC2(rig.clientConfig()).createVpcEndpoint({
    VpcId: vpcId,
    VpcEndpointType: "Interface",
    ServiceName: `com.amazonaws.${rig.region}.guardduty-data`,
    SubnetIds: subnetIds,
    SecurityGroupIds: [group],
    ...tagged("vpc-endpoint", tags),
  });
  return [group, `${VpcEndpoint?.VpcEndpointId}`];
}

/** A cluster's VPC and the subnets of its control plane. */
export async function siteOf(rig: Rig, name: string): Promise<Site & { clusterGroup: string }> {
  const { cluster } = await new EKS(rig.clientConfig()).describeCluster({ name });
  const { vpcId = "", subnetIds = [], clusterSecurityGroupId = "" } = cluster?.resourcesVpcConfig ?? {};
  return { vpcId, subnetIds, clusterGroup: clusterSecurityGroupId };
}
