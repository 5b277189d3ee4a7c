import type { _InstanceType, LaunchTemplateVersion, RequestLaunchTemplateData } from "@aws-sdk/client-ec2";
import type { LaunchTemplateSpecification } from "@aws-sdk/client-eks";
import { type Account, tagList } from "./account.ts";
import { ifExists, invalid } from "./errors.ts";
import type { ClusterState, Group } from "./state.ts";
import { decodeUserData, mimeParts, readBottlerocket } from "./user-data.ts";
import { BOTTLEROCKET_RELEASE, findVersion, IMAGE_RELEASE } from "./versions.ts";

export const architectureOf = (amiType: string): "arm64" | "x86_64" =>
  amiType.includes("ARM_64") ? "arm64" : "x86_64";

/** Where SSM publishes the current image of an AMI type, and the form of its release version. */
function familyOf(amiType: string, version: string) {
  const [family, ...words] = amiType.toLowerCase().split("_");
  const arch = architectureOf(amiType);
  if (family === "bottlerocket") {
    const variant = [version, ...words.filter((word) => word === "nvidia" || word === "fips")].join("-");
    const path = `/aws/service/bottlerocket/aws-k8s-${variant}/${arch}/latest`;
    return { path, releaseKey: "image_version", release: BOTTLEROCKET_RELEASE, form: /^\d+\.\d+\.\d+-[\da-f]{8}$/ };
  }
  if (family === "windows") {
    const name = `Windows_Server-${words[1]}-English-${words[0] === "core" ? "Core" : "Full"}-EKS_Optimized-${version}`;
    const release = `${version}-${IMAGE_RELEASE.replace(/(....)(..)(..)/, "$1.$2.$3")}`;
    return {
      path: `/aws/service/ami-windows-latest/${name}`,
      release,
      form: new RegExp(`^${version}-\\d{4}\\.\\d\\d\\.\\d\\d$`),
    };
  }
  return {
    path: `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${arch}/${words.at(-1)}/recommended`,
    releaseKey: "release_version",
    release: `${findVersion(version)?.patch}-${IMAGE_RELEASE}`,
    form: new RegExp(`^${version}\\.\\d+-\\d{8}$`),
  };
}

/** The release that a group gets: the one asked for if it suits the Kubernetes version, or else the current one. */
export async function releaseOf(
  account: Account,
  amiType: string,
  version: string,
  asked: string | undefined,
): Promise<string> {
  if (amiType.startsWith("AL2_")) throw invalid(`AMI Type ${amiType} is no longer supported.`);
  const { path, releaseKey, release, form } = familyOf(amiType, version);
  if (asked && !form.test(asked))
    throw invalid(`Requested release version ${asked} is not valid for kubernetes version ${version}.`);
  return asked ?? (releaseKey && (await account.parameter(`${path}/${releaseKey}`))) ?? release;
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
  try {
    if (amiType.startsWith("BOTTLEROCKET")) readBottlerocket(text);
    return undefined;
  } catch {
    return "User data was not in the TOML format.";
  }
}

/** EKS launches from its own copy of the template, and adds the cluster's security group only if it names none. */
export async function templateDataOf(
  { account, data: cluster }: ClusterState,
  group: Group["data"],
  brought: LaunchTemplateVersion | undefined,
): Promise<RequestLaunchTemplateData> {
  const data = (brought?.LaunchTemplateData ?? {}) as RequestLaunchTemplateData;
  const ImageId = data.ImageId || (await account.parameter(`${familyOf(group.amiType, group.version).path}/image_id`));
  const hasGroups = data.SecurityGroupIds?.length || data.NetworkInterfaces?.[0]?.Groups?.length;
  const disk = { DeviceName: "/dev/xvda", Ebs: { VolumeSize: group.diskSize ?? 20, DeleteOnTermination: true } };
  return {
    ...data,
    ImageId: ImageId ?? "ami-00000000000000000",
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
    const AutoScalingGroupName = group.scalingGroup;
    await account.autoScaling.updateAutoScalingGroup({ AutoScalingGroupName, MinSize: 0, DesiredCapacity: 0 });
    await account.autoScaling.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true });
  }
  if (group.launched) await ifExists(account.ec2.deleteLaunchTemplate({ LaunchTemplateName: group.template }));
}
