import type { _InstanceType, LaunchTemplateVersion, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { LaunchTemplateSpecification } from "@aws-sdk/client-eks";
import { type Account, tagList } from "./account.ts";
import { ifExists, invalid } from "./errors.ts";
import type { ClusterState, Group } from "./state.ts";
import { decodeUserData, isMergeableToml, mimeParts } from "./user-data.ts";

export const architectureOf = (amiType: string): "arm64" | "x86_64" =>
  amiType.includes("ARM_64") ? "arm64" : "x86_64";

/** The SSM path that describes an AMI type's image: a given release of it, or else the current one. */
function imagePath(amiType: string, version: string, release: string | undefined): string {
  const [family, ...words] = amiType.toLowerCase().split("_");
  const arch = architectureOf(amiType);
  if (family === "bottlerocket") {
    const variant = [version, ...words.filter((word) => word === "nvidia" || word === "fips")].join("-");
    return `/aws/service/bottlerocket/aws-k8s-${variant}/${arch}/${release ?? "latest"}`;
  }
  if (family === "windows") {
    const edition = words[0] === "core" ? "Core" : "Full";
    return `/aws/service/ami-windows-latest/Windows_Server-${words[1]}-English-${edition}-EKS_Optimized-${version}`;
  }
  const variant = words.at(-1);
  const name = release
    ? `amazon-eks-node-al2023-${arch}-${variant}-${version}-v${release.split("-")[1]}`
    : "recommended";
  return `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${arch}/${variant}/${name}`;
}

/** The release that a group gets: the one asked for if it exists for the Kubernetes version, or else the current one. */
export async function releaseOf(
  account: Account,
  amiType: string,
  version: string,
  asked: string | undefined,
): Promise<string> {
  if (amiType.startsWith("AL2_")) throw invalid(`AMI Type ${amiType} is no longer supported.`);
  // SSM keeps no earlier Windows releases to check against.
  if (amiType.startsWith("WINDOWS") && asked?.startsWith(`${version}-`)) return asked;
  const key = amiType.startsWith("BOTTLEROCKET") ? "image_version" : "release_version";
  const release = await account.parameter(`${imagePath(amiType, version, asked)}/${key}`);
  if (release && release === (asked ?? release)) return release;
  throw invalid(
    `Requested release version ${asked ?? "latest"} of ${amiType} is not valid for kubernetes version ${version}.`,
  );
}

/** A launch template that a user brings, which may not hold what EKS sets itself. */
export async function readTemplate(
  account: Account,
  spec: LaunchTemplateSpecification,
): Promise<LaunchTemplateVersion> {
  if (Boolean(spec.id) === Boolean(spec.name))
    throw invalid("Either provide launch template ID or launch template name in the request.");
  const template = await account.template(spec);
  if (!template) throw invalid(`Launch template could not be found : ${spec.id ?? spec.name} version ${spec.version}`);
  const data = template.LaunchTemplateData ?? {};
  const forbidden = {
    "an IAM instance profile": data.IamInstanceProfile?.Arn || data.IamInstanceProfile?.Name,
    "a subnet": data.NetworkInterfaces?.some(({ SubnetId }) => SubnetId),
    "a shutdown behavior": data.InstanceInitiatedShutdownBehavior,
    "security groups for both the instance and its network interface":
      data.SecurityGroupIds?.length && data.NetworkInterfaces?.[0]?.Groups?.length,
    hibernation: data.HibernationOptions?.Configured,
    "the spot market": data.InstanceMarketOptions?.MarketType === "spot",
  };
  const [what] = Object.entries(forbidden).find(([, given]) => given) ?? [];
  if (what) throw invalid(`Launch template ${template.LaunchTemplateId} should not specify ${what}.`);
  return template;
}

export const specOf = (template: LaunchTemplateVersion): LaunchTemplateSpecification => ({
  id: template.LaunchTemplateId,
  name: template.LaunchTemplateName,
  version: String(template.VersionNumber),
});

/** Why EKS cannot merge a template's user data with its own. */
export function userDataProblem(amiType: string, template: LaunchTemplateVersion | undefined): string | undefined {
  const text = decodeUserData(template?.LaunchTemplateData?.UserData);
  if (!text) return undefined;
  if (amiType.startsWith("AL2023"))
    return mimeParts(text) ? undefined : "User data was not in the MIME multipart format.";
  if (!amiType.startsWith("BOTTLEROCKET") || isMergeableToml(text)) return undefined;
  return "User data was not a TOML format that could be processed.";
}

/** EKS launches from its own copy of the template, and adds the cluster's security group only if it names none. */
export async function templateDataOf(
  { account, data: cluster }: ClusterState,
  group: Group["data"],
  brought: LaunchTemplateVersion | undefined,
): Promise<RequestLaunchTemplateData> {
  const data = (brought?.LaunchTemplateData ?? {}) as RequestLaunchTemplateData;
  const ImageId =
    data.ImageId ||
    (await account.parameter(`${imagePath(group.amiType, group.version, group.releaseVersion)}/image_id`));
  const hasGroups = data.SecurityGroupIds?.length || data.NetworkInterfaces?.[0]?.Groups?.length;
  const disk = { DeviceName: "/dev/xvda", Ebs: { VolumeSize: group.diskSize ?? 20, DeleteOnTermination: true } };
  return {
    ...data,
    ImageId,
    InstanceType: data.InstanceType || (group.instanceTypes?.[0] as _InstanceType),
    BlockDeviceMappings: data.BlockDeviceMappings?.length ? data.BlockDeviceMappings : [disk],
    SecurityGroupIds: hasGroups ? data.SecurityGroupIds : [cluster.resourcesVpcConfig.clusterSecurityGroupId ?? ""],
  };
}

export async function launchGroup(
  cluster: ClusterState,
  group: Group,
  brought: LaunchTemplateVersion | undefined,
): Promise<void> {
  const { account } = cluster;
  const { name } = cluster.data;
  const { data, scalingGroup, template } = group;
  const tags = { "eks:cluster-name": name, "eks:nodegroup-name": data.nodegroupName };
  await account.ec2.createLaunchTemplate({
    LaunchTemplateName: template,
    LaunchTemplateData: await templateDataOf(cluster, data, brought),
    TagSpecifications: [{ ResourceType: "launch-template", Tags: tagList(tags) }],
  });
  const discovery = {
    [`kubernetes.io/cluster/${name}`]: "owned",
    [`k8s.io/cluster-autoscaler/${name}`]: "owned",
    "k8s.io/cluster-autoscaler/enabled": "true",
  };
  await account.autoScaling.createAutoScalingGroup({
    AutoScalingGroupName: scalingGroup,
    LaunchTemplate: { LaunchTemplateName: template, Version: "1" },
    VPCZoneIdentifier: data.subnets.join(","),
    MinSize: data.scalingConfig.minSize,
    MaxSize: data.scalingConfig.maxSize,
    DesiredCapacity: data.scalingConfig.desiredSize,
    Tags: tagList({ ...tags, ...discovery }).map((tag) => ({ ...tag, PropagateAtLaunch: true })),
  });
  data.resources = { autoScalingGroups: [{ name: scalingGroup }] };
  group.launched = true;
}

export async function terminateGroup({ account }: ClusterState, group: Group): Promise<void> {
  const { AutoScalingGroups } = await account.autoScaling.describeAutoScalingGroups({
    AutoScalingGroupNames: [group.scalingGroup],
  });
  if (AutoScalingGroups?.length) {
    await account.autoScaling.deleteAutoScalingGroup({ AutoScalingGroupName: group.scalingGroup, ForceDelete: true });
  }
  if (group.launched) await ifExists(account.ec2.deleteLaunchTemplate({ LaunchTemplateName: group.template }));
}
