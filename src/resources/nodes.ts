import { AutoScalingClient, DeleteTagsCommand, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { DescribeFargateProfileCommand, DescribeNodegroupCommand, EKSClient } from "@aws-sdk/client-eks";
import { namePrefix, TAG } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties, StateResource } from "../model/resource.ts";
import { tagsIn } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import { hasGroupOfType, instanceGroups } from "../model/spec-queries.ts";
import type { Specs, Statement } from "../model/statements.ts";
import { arnIn, ifAny, inParts, statement } from "../model/statements.ts";
import { ec2Lookups, ec2Writes, tagWhileMaking, untagInEc2 } from "./ec2-shared.ts";
import { eksReads, eksWrites, untagInEks } from "./eks-shared.ts";
import type { Edit, Effect, Removal, ResourceRow } from "./row.ts";
import { busyByStatus, findByName, harmless, losesIt, MOVES_PODS, neverBusy, unscopedReads } from "./row.ts";

/** The name in the config of the group that a resource belongs to. */
export const groupOf = ({ inputs }: Pick<StateResource, "inputs">): string | undefined => tagsIn(inputs)[TAG.group];

/** The size in a group's inputs or outputs. */
export const sizeIn = (properties?: Properties): number | undefined =>
  properties?.scalingConfig?.desiredSize ?? properties?.desiredCapacity;

/** AWS picks the nodes that a smaller group loses, and heeds no disruption budget. */
function losesNodes({ action, live, after }: Edit): Effect[] {
  const [now, next] = [sizeIn(live), sizeIn(after)];
  const count = action === "update" && now !== undefined && next !== undefined ? now - next : 0;
  return count > 0 ? [MOVES_PODS, { kind: "loses-nodes", count }] : [];
}

/** A group that is still in the Spec is only being made again under another id. */
function removesGroup(removal: Removal): Effect[] {
  const isReplaced = removal.spec.nodeGroups.some(({ name }) => name === groupOf(removal));
  return [MOVES_PODS, ...(isReplaced ? [] : losesIt(removal))];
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
    // EKS rolls the nodes for the first three.
    changeEffects: {
      version: MOVES_PODS,
      releaseVersion: MOVES_PODS,
      launchTemplate: MOVES_PODS,
      scalingConfig: losesNodes,
    },
    removalEffects: removesGroup,
    destroyed: "before-control-plane",
    readPermissions: eksReads("nodegroup"),
    writePermissions: ifAny(hasGroupOfType("managed"), (spec, specs) => [
      ...eksWrites(spec, "nodegroup", "CreateNodegroup DeleteNodegroup UpdateNodegroupConfig UpdateNodegroupVersion"),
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
    changeEffects: { desiredCapacity: losesNodes },
    removalEffects: removesGroup,
    destroyed: "before-control-plane",
    readPermissions: () => unscopedReads("autoscaling", "DescribeAutoScalingGroups DescribeScalingActivities"),
    writePermissions: ifAny(hasGroupOfType("self-managed"), (spec, specs) => [
      ...statement(
        "KeepScalingGroups",
        actions(
          "autoscaling",
          `CreateAutoScalingGroup CreateOrUpdateTags DeleteAutoScalingGroup DeleteTags ResumeProcesses
          SetInstanceProtection SuspendProcesses UpdateAutoScalingGroup`,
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
    changeEffects: {},
    removalEffects: removesGroup,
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
    changeEffects: {},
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
    changeEffects: {},
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: () => unscopedReads("ec2", "DescribeKeyPairs"),
    writePermissions: ifAny(
      (spec) => instanceGroups(spec).some((group) => group.ssh?.publicKey),
      (spec) => ec2Writes(spec, { make: "ImportKeyPair", change: "DeleteKeyPair" }),
    ),
  },
} satisfies Record<string, ResourceRow>;
