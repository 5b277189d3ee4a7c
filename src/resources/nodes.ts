import { AutoScalingClient, DeleteTagsCommand, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { DescribeFargateProfileCommand, DescribeNodegroupCommand, EKSClient } from "@aws-sdk/client-eks";
import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import { CLUSTER_NAME_TAG, namePrefix } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import { hasGroupOfType, instanceGroups } from "../model/spec-queries.ts";
import type { Specs, Statement } from "../model/statements.ts";
import { arnIn, hasTag, ifAny, inParts, statement } from "../model/statements.ts";
import { ec2Lookups, ec2Writes, tagWhileMaking, untagInEc2 } from "./ec2-shared.ts";
import { eksReads, eksWrites, untagInEks } from "./eks-shared.ts";
import { boundEffects, groupOf, groupRemovalEffects, losesNodes, taintEffects } from "./group-effects.ts";
import type { Edit } from "./properties.ts";
import {
  asMap,
  asSetting,
  asSettings,
  FOLLOWS,
  harmlessChange,
  missingFrom,
  movesPods,
  rule,
  withoutValue,
} from "./properties.ts";
import type { ResourceRow } from "./row.ts";
import { busyByStatus, findByName, harmless, neverBusy, unscopedReads } from "./row.ts";

const TAINT_EFFECTS: Record<string, string> = {
  NO_SCHEDULE: "NoSchedule",
  PREFER_NO_SCHEDULE: "PreferNoSchedule",
  NO_EXECUTE: "NoExecute",
};

const taintsIn = (taints: Properties[] = []): string[] =>
  taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${TAINT_EFFECTS[effect]}`);

const bound = (which: "min" | "max") => (edit: Edit) => boundEffects(which, edit, groupOf(edit));

function diskSettings([disk]: Properties[] = []): Record<string, unknown> {
  const { volumeSize, volumeType, iops, throughput, kmsKeyId } = disk?.ebs ?? {};
  const settings = { size: volumeSize, type: volumeType, iops, throughput, kmsKeyArn: kmsKeyId };
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [`disk.${key}`, value || undefined]));
}

/** The group's own security groups. The cluster's, and the one for SSH, are ours and are reported themselves. */
function lostSecurityGroups({ name, label, spec, applied }: Edit): Effect[] {
  const [had, has] = [applied?.spec, spec].map((from) => from && instanceGroups(from).find(({ id }) => id === name));
  return missingFrom(had?.securityGroupIds, has?.securityGroupIds).map((id) =>
    loses(`security group ${id} of the ${label}`),
  );
}

const broughtTemplateIds = (spec: Spec): string[] =>
  spec.nodeGroups.flatMap((group) => (group.type === "managed" && group.launchTemplate?.id) || []);

/** EKS and Auto Scaling try the launch as the caller before they accept a template. */
function launchPermissions(spec: Spec, specs: Specs): Statement[] {
  const { partition, region } = spec;
  const arn = arnIn(spec, "ec2");
  const brought = specs.flatMap(broughtTemplateIds);
  const used = [
    ..."instance volume network-interface subnet security-group key-pair spot-instances-request".split(" "),
    ...(brought.length > 0 ? ["placement-group", "capacity-reservation"] : []),
  ];
  const resources = [
    ...used.map((type) => `arn:${partition}:ec2:${region}:*:${type}/*`),
    ...["image", "snapshot"].map((type) => `arn:${partition}:ec2:${region}::${type}/*`),
  ];
  return [
    ...tagWhileMaking(spec, "RunInstances"),
    ...statement("LaunchFromTemplates", ["ec2:RunInstances"], resources, {
      ArnLike: { "ec2:LaunchTemplate": arn("launch-template/*") },
    }),
    ...inParts("UseBroughtTemplates", brought, (sid, ids) =>
      statement(
        sid,
        ["ec2:RunInstances"],
        ids.map((id) => arn(`launch-template/${id}`)),
      ),
    ),
  ];
}

/** The three types of node group, and what their nodes start from. */
export const NODE_ROWS = {
  nodeGroup: {
    type: "aws:eks/nodeGroup:NodeGroup",
    label: (_, inputs) => `node group ${groupOf({ inputs })}`,
    grantsAccess: false,
    typicalSeconds: { create: 119, delete: 381 },
    find: ({ clusterName, nodeGroupName }) => `${clusterName}:${nodeGroupName}`,
    isBusy: busyByStatus(async ({ inputs: { clusterName, nodeGroupName: nodegroupName } }, aws) => {
      const { nodegroup } = await aws
        .client(EKSClient)
        .send(new DescribeNodegroupCommand({ clusterName, nodegroupName }));
      return nodegroup?.status;
    }),
    untag: untagInEks("arn"),
    volatileOutputs: ["desiredSize"],
    isVital: false,
    properties: {
      // EKS rolls the nodes for the first three.
      version: movesPods(asSetting("version")),
      releaseVersion: movesPods(asSetting("image")),
      launchTemplate: movesPods(withoutValue("the nodes are rolled onto the new launch template")),
      scalingConfig: rule(
        asSettings((size) => ({ min: size?.minSize, max: size?.maxSize, desired: size?.desiredSize })),
        (edit) => [
          ...losesNodes(edit.before.desiredSize, edit.after.desiredSize, edit.label),
          ...bound("min")(edit),
          ...bound("max")(edit),
        ],
      ),
      labels: harmlessChange(asMap("labels")),
      taints: rule(
        asSettings((taints) => ({ taints: taintsIn(taints) })),
        taintEffects,
      ),
      nodeRepairConfig: harmlessChange(asSettings((repair) => ({ repair: repair?.enabled }))),
      updateConfig: harmlessChange(
        asSettings((update) => ({
          "update.maxUnavailable": update?.maxUnavailable || undefined,
          "update.maxUnavailablePercentage": update?.maxUnavailablePercentage || undefined,
        })),
      ),
    },
    removalEffects: groupRemovalEffects,
    destroyed: "before-control-plane",
    readPermissions: eksReads("nodegroup"),
    writePermissions: ifAny(hasGroupOfType("managed"), (spec, specs) => [
      ...eksWrites(spec, "nodegroup", "CreateNodegroup DeleteNodegroup UpdateNodegroupConfig UpdateNodegroupVersion"),
      // A smaller group loses the very instances that were drained. EKS names and tags its Auto Scaling groups.
      ...statement(
        "RemoveDrainedNodes",
        ["autoscaling:TerminateInstanceInAutoScalingGroup"],
        [arnIn(spec, "autoscaling")("autoScalingGroup:*:autoScalingGroupName/eks-*")],
        hasTag(CLUSTER_NAME_TAG.nodeGroup, spec.name),
      ),
      ...launchPermissions(spec, specs),
    ]),
  },
  autoScalingGroup: {
    type: "aws:autoscaling/group:Group",
    label: (_, inputs) => `node group ${groupOf({ inputs })}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: findByName,
    async isBusy({ id }, aws) {
      const read = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [id] });
      // A group has a status only while it is being deleted.
      return Boolean((await aws.client(AutoScalingClient).send(read)).AutoScalingGroups?.[0]?.Status);
    },
    untag({ id }, keys, aws) {
      const Tags = keys.map((Key) => ({ ResourceId: id, ResourceType: "auto-scaling-group", Key }));
      return aws.client(AutoScalingClient).send(new DeleteTagsCommand({ Tags }));
    },
    volatileOutputs: ["desiredCapacity", "predictedCapacity"],
    isVital: false,
    properties: {
      desiredCapacity: rule(asSetting("desired"), ({ before, after, label }) => losesNodes(before, after, label)),
      minSize: rule(asSetting("min"), bound("min")),
      maxSize: rule(asSetting("max"), bound("max")),
      launchTemplate: FOLLOWS,
      mixedInstancesPolicy: harmlessChange(withoutValue("the mix of instance types")),
      suspendedProcesses: harmlessChange(asSetting("suspended processes")),
    },
    removalEffects: groupRemovalEffects,
    destroyed: "before-control-plane",
    readPermissions: () => unscopedReads("autoscaling", "DescribeAutoScalingGroups DescribeScalingActivities"),
    writePermissions: ifAny(hasGroupOfType("self-managed"), (spec, specs) => [
      ...statement(
        "KeepScalingGroups",
        actions(
          "autoscaling",
          `CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup DeleteTags ResumeProcesses
          SetInstanceProtection SuspendProcesses TerminateInstanceInAutoScalingGroup UpdateAutoScalingGroup`,
        ),
        [arnIn(spec, "autoscaling")(`autoScalingGroup:*:autoScalingGroupName/${namePrefix(spec)}*`)],
      ),
      ...launchPermissions(spec, specs),
    ]),
  },
  fargateProfile: {
    type: "aws:eks/fargateProfile:FargateProfile",
    label: (_, inputs) => `Fargate profile ${groupOf({ inputs })}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ clusterName, fargateProfileName }) => `${clusterName}:${fargateProfileName}`,
    isBusy: busyByStatus(async ({ inputs: { clusterName, fargateProfileName } }, aws) => {
      const read = new DescribeFargateProfileCommand({ clusterName, fargateProfileName });
      return (await aws.client(EKSClient).send(read)).fargateProfile?.status;
    }),
    untag: untagInEks("arn"),
    volatileOutputs: [],
    isVital: false,
    properties: {},
    removalEffects: groupRemovalEffects,
    destroyed: "before-control-plane",
    readPermissions: eksReads("fargateprofile"),
    writePermissions: ifAny(hasGroupOfType("fargate"), (spec) =>
      eksWrites(spec, "fargateprofile", "CreateFargateProfile DeleteFargateProfile"),
    ),
  },
  launchTemplate: {
    type: "aws:ec2/launchTemplate:LaunchTemplate",
    label: (_, inputs) => `launch template of ${groupOf({ inputs })}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: async ({ name }, aws) => (await ec2Lookups()).findLaunchTemplate(aws, name),
    isBusy: neverBusy,
    untag: untagInEc2,
    volatileOutputs: [],
    isVital: false,
    properties: {
      blockDeviceMappings: harmlessChange(asSettings(diskSettings)),
      metadataOptions: harmlessChange(asSettings((options) => ({ imdsHopLimit: options?.httpPutResponseHopLimit }))),
      imageId: harmlessChange(asSetting("ami")),
      keyName: harmlessChange(asSetting("ssh.keyName")),
      userData: harmlessChange(withoutValue("the settings and commands with which nodes start")),
      vpcSecurityGroupIds: rule(asSetting("securityGroupIds"), lostSecurityGroups),
      tagSpecifications: FOLLOWS,
      latestVersion: FOLLOWS,
      defaultVersion: FOLLOWS,
    },
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: () =>
      unscopedReads("ec2", "DescribeImages DescribeLaunchTemplates DescribeLaunchTemplateVersions"),
    writePermissions: ifAny(
      (spec) => instanceGroups(spec).length > broughtTemplateIds(spec).length,
      (spec) =>
        ec2Writes(spec, {
          make: "CreateLaunchTemplate",
          change: "CreateLaunchTemplateVersion DeleteLaunchTemplate ModifyLaunchTemplate RunInstances",
        }),
    ),
  },
  keyPair: {
    type: "aws:ec2/keyPair:KeyPair",
    label: (name) => `key pair ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ keyName }) => keyName,
    isBusy: neverBusy,
    // The provider's id is the key's name, and EC2 tags it by its own id.
    untag: (resource, keys, aws) => untagInEc2({ ...resource, id: resource.outputs.keyPairId }, keys, aws),
    volatileOutputs: [],
    isVital: false,
    properties: {},
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: () => unscopedReads("ec2", "DescribeKeyPairs"),
    writePermissions: ifAny(
      (spec) => instanceGroups(spec).some((group) => group.ssh?.publicKey),
      (spec) => ec2Writes(spec, { make: "ImportKeyPair", change: "DeleteKeyPair" }),
    ),
  },
} satisfies Record<string, ResourceRow>;
