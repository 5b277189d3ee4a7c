import type { AutoScalingGroup } from "@aws-sdk/client-auto-scaling";
import type { Instance, ResponseLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { Machine } from "../kube/nodes.ts";
import type { Labels, Taint } from "../kube/objects.ts";
import { matchesGlob, nameOf } from "./account.ts";
import { ifExists } from "./errors.ts";
import type { ClusterState, Group, Member } from "./state.ts";
import { type Bootstrap, decodeUserData, readBottlerocket, readNodeadm } from "./user-data.ts";
import { findVersion } from "./versions.ts";
import type { World } from "./world.ts";

/** What an instance was launched with, read once. */
export interface Boot {
  id: string;
  scalingGroup: string;
  instanceType: string;
  launchedAt: number;
  /** Launched without capacity, or against the account's plan, so it does not boot. */
  unlaunched: boolean;
  /** Of a type that the account's free plan does not launch. */
  ineligible: boolean;
  subnetId?: string;
  publicAddress?: boolean;
  securityGroups: string[];
  roleArn?: string;
  managed: boolean;
  windows: boolean;
  /** The cluster that its user data names. */
  clusterName?: string;
  /** What in its image or user data keeps the kubelet from starting. */
  fault?: string;
  machine: Omit<Machine, "state">;
}

const TAINT_EFFECTS = { NO_SCHEDULE: "NoSchedule", NO_EXECUTE: "NoExecute", PREFER_NO_SCHEDULE: "PreferNoSchedule" };
const RESERVED_LABEL = /(^|\.)(kubernetes|k8s)\.io\//;
const KUBELET_LABEL =
  /(^|\.)(node|kubelet)\.kubernetes\.io\/|^(topology\.|beta\.)?kubernetes\.io\/(zone|region|arch|os|hostname)$/;

export const gitVersionOf = (version: string): string =>
  `v${findVersion(version)?.patch ?? `${version}.0`}-eks-3abbec1`;

export const lacksCapacity = (world: World, type: string): boolean =>
  world.noCapacity.some((glob) => matchesGlob(glob, type));

export const placeLabels = (region: string, zone: string, arch = "amd64", os = "linux"): Labels => ({
  "kubernetes.io/arch": arch,
  "kubernetes.io/os": os,
  "topology.kubernetes.io/region": region,
  "topology.kubernetes.io/zone": zone,
});

function bootstrapFault({ data }: ClusterState, { cluster }: Bootstrap, needsCidr: boolean): string | undefined {
  const { serviceIpv4Cidr, serviceIpv6Cidr } = data.kubernetesNetworkConfig ?? {};
  if (cluster.name !== data.name) return "its user data does not name the cluster";
  if (cluster.apiServerEndpoint !== data.endpoint) return "its user data has the wrong endpoint";
  if (cluster.certificateAuthority !== data.certificateAuthority?.data)
    return "its user data has the wrong certificate";
  if (needsCidr && cluster.cidr !== (serviceIpv6Cidr ?? serviceIpv4Cidr))
    return "its user data has the wrong service range";
  return undefined;
}

function readUserData(cluster: ClusterState, text: string, bottlerocket: boolean, eksBootstraps: boolean) {
  try {
    const bootstrap = bottlerocket ? readBottlerocket(text) : readNodeadm(text);
    const reserved = Object.keys(bootstrap.labels).find((key) => RESERVED_LABEL.test(key) && !KUBELET_LABEL.test(key));
    if (reserved) return { fault: `the kubelet refuses the label ${reserved}` };
    return { bootstrap, fault: eksBootstraps ? undefined : bootstrapFault(cluster, bootstrap, !bottlerocket) };
  } catch (error) {
    return { fault: `its user data cannot be read: ${(error as Error).message}` };
  }
}

async function roleOf({ account }: ClusterState, template: ResponseLaunchTemplateData): Promise<string | undefined> {
  const { Name, Arn } = template.IamInstanceProfile ?? {};
  const InstanceProfileName = Name || nameOf(Arn ?? "");
  if (!InstanceProfileName) return undefined;
  return (await ifExists(account.iam.getInstanceProfile({ InstanceProfileName })))?.InstanceProfile?.Roles?.[0]?.Arn;
}

async function readBoot(
  world: World,
  cluster: ClusterState,
  from: AutoScalingGroup,
  instance: Instance,
): Promise<Boot> {
  const { account, region } = cluster;
  const { InstanceId: id = "", ImageId = "", AutoScalingGroupName: scalingGroup = "" } = { ...instance, ...from };
  const group = [...cluster.groups.values()].find((one) => one.scalingGroup === scalingGroup);
  const spec = from.Instances?.find(({ InstanceId }) => InstanceId === id)?.LaunchTemplate;
  const instanceType = instance.InstanceType ?? "";
  const [version, image, type, attribute] = await Promise.all([
    spec && account.template({ id: spec.LaunchTemplateId, name: spec.LaunchTemplateName, version: spec.Version }),
    account.image(ImageId),
    account.instanceType(instanceType),
    account.ec2.describeInstanceAttribute({ InstanceId: id, Attribute: "userData" }),
  ]);
  const template = version?.LaunchTemplateData ?? {};
  const imageName = image?.Name ?? "";
  const system = `${group?.data.amiType} ${imageName}`;
  const [windows, bottlerocket] = [/windows/i.test(system), /bottlerocket/i.test(system)];
  const eksBootstraps = group !== undefined && group.data.amiType !== "CUSTOM";
  const text = windows ? "" : decodeUserData(attribute.UserData?.Value);
  const { bootstrap, fault } = readUserData(cluster, text, bottlerocket, eksBootstraps);
  const architectures = type?.ProcessorInfo?.SupportedArchitectures ?? [];
  const wrongImage =
    !eksBootstraps && image?.Architecture && type && !architectures.some((one) => one === image.Architecture);
  const ineligible = world.freePlan && !type?.FreeTierEligible;
  const zone = instance.Placement?.AvailabilityZone ?? "";
  const card = template.NetworkInterfaces?.[0];
  const securityGroups = card?.Groups?.length ? card.Groups : (template.SecurityGroupIds ?? []);
  return {
    id,
    scalingGroup,
    instanceType,
    managed: group !== undefined,
    windows,
    launchedAt: instance.LaunchTime?.getTime() ?? Date.now(),
    unlaunched: ineligible || lacksCapacity(world, instanceType),
    ineligible,
    subnetId: instance.SubnetId,
    publicAddress: card?.AssociatePublicIpAddress,
    securityGroups,
    roleArn: group?.data.nodeRole ?? (await roleOf(cluster, template)),
    clusterName: group ? cluster.data.name : bootstrap?.cluster.name,
    fault: wrongImage ? `its image is not for ${instanceType}` : fault,
    machine: {
      name: instance.PrivateDnsName || id,
      providerID: `aws:///${zone}/${id}`,
      address: instance.PrivateIpAddress,
      kubeletVersion: gitVersionOf(
        imageName.match(/-(1\.\d\d)(-|$)/)?.[1] ?? group?.data.version ?? cluster.data.version,
      ),
      osImage: windows ? "Windows Server 2022 Datacenter" : bottlerocket ? "Bottlerocket OS" : "Amazon Linux 2023",
      labels: {
        ...placeLabels(
          region,
          zone,
          architectures.includes("arm64") ? "arm64" : "amd64",
          windows ? "windows" : "linux",
        ),
        "node.kubernetes.io/instance-type": instanceType,
        ...(group && { "eks.amazonaws.com/nodegroup-image": ImageId }),
        ...bootstrap?.labels,
      },
      taints: bootstrap?.taints ?? [],
    },
  };
}

/** Brings `cluster.members` level with the instances of the region's Auto Scaling groups, and returns the groups. */
export async function discoverMembers(world: World, cluster: ClusterState): Promise<AutoScalingGroup[]> {
  const { account, members } = cluster;
  const { AutoScalingGroups: groups = [] } = await account.autoScaling.describeAutoScalingGroups({ MaxRecords: 100 });
  const groupOf = new Map(
    groups.flatMap((group) =>
      (group.Instances ?? [])
        .filter((one) => one.LifecycleState === "InService")
        .map(({ InstanceId = "" }) => [InstanceId, group] as const),
    ),
  );
  for (const id of members.keys()) if (!groupOf.has(id)) members.delete(id);
  const InstanceIds = [...groupOf.keys()].filter((id) => !members.has(id));
  if (InstanceIds.length === 0) return groups;
  const { Reservations = [] } = await account.ec2.describeInstances({ InstanceIds });
  for (const instance of Reservations.flatMap(({ Instances = [] }) => Instances)) {
    const from = groupOf.get(instance.InstanceId ?? "");
    if (!from || instance.State?.Name !== "running") continue;
    const boot = await readBoot(world, cluster, from, instance);
    members.set(boot.id, { boot, joined: false, hasNetwork: false });
  }
  return groups;
}

export const membersOf = (cluster: ClusterState, group: Group): Member[] =>
  [...cluster.members.values()].filter(({ boot }) => boot.scalingGroup === group.scalingGroup);

/** A member's node, with what EKS keeps on the nodes of a managed group. */
export function machineOf(cluster: ClusterState, { boot, hasNetwork, problem }: Member): Machine {
  const machine: Machine = { ...boot.machine, state: !problem ? "ready" : hasNetwork ? "lost" : "no-cni" };
  const data = [...cluster.groups.values()].find(({ scalingGroup }) => scalingGroup === boot.scalingGroup)?.data;
  if (!data) return machine;
  const taints = (data.taints ?? []).map(
    ({ key = "", value, effect = "NO_SCHEDULE" }): Taint => ({ key, value, effect: TAINT_EFFECTS[effect] }),
  );
  const own = machine.taints.filter(
    ({ key, effect }) => !taints.some((taint) => taint.key === key && taint.effect === effect),
  );
  const labels = {
    ...machine.labels,
    ...data.labels,
    "eks.amazonaws.com/nodegroup": data.nodegroupName,
    "eks.amazonaws.com/capacityType": data.capacityType ?? "ON_DEMAND",
  };
  return { ...machine, labels, taints: [...own, ...taints] };
}
