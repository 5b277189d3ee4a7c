import { isDenied } from "../aws/errors.ts";
import { nameInArn } from "../model/arns.ts";
import { cniPermissions } from "../model/cni-permissions.ts";
import type { GroupConfig, SelfManagedGroupConfig } from "../model/config.ts";
import { digest } from "../model/names.ts";
import { awsPolicy, ec2Principal } from "../model/policy-documents.ts";
import type { RoleSpec } from "../model/spec.ts";
import { isWindows } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import type { Context } from "./context.ts";
import { refusedSetting } from "./context.ts";
import { pathOf } from "./machines.ts";
import { defineRole, trustService, WITH_SESSION_TAGS } from "./roles.ts";

export interface GroupRole {
  role: RoleSpec;
  /** A brought one. */
  instanceProfileName?: string;
}

const AUTO_MODE_POLICIES = ["BlockStorage", "Compute", "LoadBalancing", "Networking"].map(
  (part) => `AmazonEKS${part}Policy`,
);

export function clusterRole(context: Context): RoleSpec {
  const { autoMode, iam, nodeGroups } = context.config;
  const policies = [
    "AmazonEKSClusterPolicy",
    ...(autoMode ? AUTO_MODE_POLICIES : []),
    // The control plane hands out the addresses of Windows pods.
    ...(nodeGroups.some(isWindows) ? ["AmazonEKSVPCResourceController"] : []),
  ];
  return defineRole(context, {
    key: "cluster",
    purpose: "control plane",
    setting: "iam.clusterRoleArn",
    arn: iam.clusterRoleArn,
    // Only Auto Mode needs session tags. Our own role always allows them, so that they outlast its nodes.
    trust: trustService("eks.amazonaws.com", iam.clusterRoleArn && !autoMode ? undefined : WITH_SESSION_TAGS),
    policyArns: unique([...policies.map((name) => awsPolicy(context, name)), ...(iam.clusterPolicyArns ?? [])]),
  });
}

/** A brought role's key follows from its ARN, so that all that use it share one access entry. */
const keyFor = (made: string, arn?: string): string => (arn ? `brought-${digest(arn, 8)}` : made);

interface NodeRole extends Pick<RoleSpec, "key" | "purpose" | "setting" | "instanceProfile"> {
  arn?: string;
  windows?: boolean;
  ssm?: boolean;
}

function nodeRole(context: Context, { key, windows, ssm, ...about }: NodeRole): RoleSpec {
  const { addons, iam, network } = context.config;
  // The CNI runs on the host's network, so it reaches the node's credentials whatever the hop limit is.
  const cni = addons.find((addon) => addon.name === "vpc-cni");
  const lendsToCni = !windows && cni?.enabled !== false && !cni?.roleArn && !cni?.policyArns && !cni?.policy;
  const forCni = lendsToCni ? cniPermissions(context, network.ipFamily) : { policyArns: [], inlinePolicies: {} };
  const names = ["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly"];
  return defineRole(context, {
    ...about,
    key: keyFor(key, about.arn),
    trust: trustService(ec2Principal(context)),
    policyArns: unique([
      ...[...names, ...(ssm ? ["AmazonSSMManagedInstanceCore"] : [])].map((name) => awsPolicy(context, name)),
      ...forCni.policyArns,
      ...(about.arn ? [] : iam.nodePolicyArns),
    ]),
    inlinePolicies: forCni.inlinePolicies,
    accessEntry: windows ? "EC2_WINDOWS" : "EC2_LINUX",
  });
}

/** `stated` is the role that the config gives beside the profile, for a deployer who may not read IAM. */
async function roleInProfile(
  context: Context,
  group: GroupConfig & { nodeRoleArn?: string },
  name: string,
  where: string,
  stated?: string,
): Promise<string> {
  const lookUp = async () => {
    const profile = await context.facts.instanceProfile(name).catch((error: unknown) => {
      if (!isDenied(error)) throw error;
      if (stated) return { roleArn: stated };
      throw refusedSetting(
        where,
        `The role in instance profile ${name} needs an access entry, and you may not read the profile.`,
        "Allow iam:GetInstanceProfile, or give the role's ARN too, as iam.nodeRoleArn.",
      );
    });
    if (profile?.roleArn) return profile.roleArn;
    throw profile
      ? refusedSetting(
          where,
          `Instance profile ${name} holds no role.`,
          "Add the node role with: aws iam add-role-to-instance-profile",
        )
      : refusedSetting(
          where,
          `There is no instance profile ${name} in account ${context.account}.`,
          "Give its name, without a path.",
        );
  };
  const agrees = (arn: string) => !group.nodeRoleArn || nameInArn(group.nodeRoleArn) === nameInArn(arn);
  const held = await context.remember(`instance-profile/${name}`, lookUp, (arn) => !context.upgrading && agrees(arn));
  if (agrees(held)) return held;
  throw refusedSetting(
    pathOf(context, group, "nodeRoleArn"),
    `Instance profile ${name} holds ${held}, not ${group.nodeRoleArn}.`,
    "Nodes get the profile's role: remove nodeRoleArn, or bring a profile that holds it.",
  );
}

const profileOf = ({ config }: Context, group: SelfManagedGroupConfig): string | undefined =>
  group.instanceProfileName ?? (group.nodeRoleArn && config.iam.create ? undefined : config.iam.instanceProfileName);

export async function groupRole(context: Context, group: GroupConfig): Promise<GroupRole> {
  const { account, config, name, partition, region } = context;
  if (group.type === "fargate") {
    const arn = group.roleArn ?? config.iam.fargateRoleArn;
    const profiles = `arn:${partition}:eks:${region}:${account}:fargateprofile/${name}/*`;
    const role = defineRole(context, {
      key: keyFor("fargate", arn),
      purpose: "Fargate pods",
      setting: group.roleArn ? pathOf(context, group, "roleArn") : "iam.fargateRoleArn",
      arn,
      trust: trustService("eks-fargate-pods.amazonaws.com", undefined, { ArnLike: { "aws:SourceArn": profiles } }),
      policyArns: [awsPolicy(context, "AmazonEKSFargatePodExecutionRolePolicy")],
      accessEntry: "FARGATE_LINUX",
    });
    return { role };
  }

  const windows = isWindows(group);
  const selfManaged = group.type === "self-managed";
  const instanceProfileName = selfManaged ? profileOf(context, group) : undefined;
  const stated = group.nodeRoleArn ?? config.iam.nodeRoleArn;
  const setting = selfManaged && (instanceProfileName || !stated) ? "instanceProfileName" : "nodeRoleArn";
  const isOwn = group.nodeRoleArn || (selfManaged && group.instanceProfileName) || (!stated && (windows || group.ssm));
  const where = isOwn ? pathOf(context, group, setting) : `iam.${setting}`;
  // Self-managed nodes have a role apart, since EKS may unmap a role when its last managed group is deleted.
  // So do nodes with SSM, since the permission opens a shell on every node that has it.
  const kind = `${selfManaged ? "self-managed " : ""}${windows ? "Windows " : ""}nodes`;
  const role = nodeRole(context, {
    key: `${kind.toLowerCase().replaceAll(" ", "-")}${group.ssm ? "-ssm" : ""}`,
    purpose: `${kind}${group.ssm ? " with SSM" : ""}`,
    setting: where,
    arn: instanceProfileName ? await roleInProfile(context, group, instanceProfileName, where, stated) : stated,
    instanceProfile: selfManaged && !instanceProfileName,
    windows,
    ssm: group.ssm,
  });
  return { role, instanceProfileName };
}

export const karpenterNodeRole = (context: Context): RoleSpec =>
  nodeRole(context, {
    key: "karpenter-nodes",
    purpose: "Karpenter's nodes",
    setting: "iam.karpenterNodeRoleArn",
    arn: context.config.iam.karpenterNodeRoleArn,
    // Karpenter can make a profile by itself, but not from a VPC that has no way to IAM.
    instanceProfile: !context.config.iam.karpenterNodeRoleArn,
  });

/** EKS makes this role's access entry itself. */
export function autoModeNodeRole(context: Context): RoleSpec {
  const { autoModeNodeRoleArn: arn, nodePolicyArns } = context.config.iam;
  const names = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];
  return defineRole(context, {
    key: "auto-mode-nodes",
    purpose: "Auto Mode nodes",
    setting: "iam.autoModeNodeRoleArn",
    arn,
    trust: trustService(ec2Principal(context)),
    policyArns: unique([...names.map((name) => awsPolicy(context, name)), ...(arn ? [] : nodePolicyArns)]),
  });
}

/** One role for each key, with all that its users need. */
export function mergeNodeRoles(roles: RoleSpec[]): RoleSpec[] {
  const merged: RoleSpec[] = [];
  for (const role of roles) {
    const first = merged.find(({ key, brought }) => key === role.key || (brought && brought.arn === role.brought?.arn));
    if (!first) {
      merged.push({ ...role });
    } else if (first.accessEntry !== role.accessEntry) {
      throw refusedSetting(
        role.setting,
        `${role.brought?.arn} cannot serve both ${first.purpose} and ${role.purpose}: a role has one access entry, of one type.`,
        "Bring a separate role for each.",
      );
    } else {
      first.policyArns = unique([...first.policyArns, ...role.policyArns]);
      first.instanceProfile ||= role.instanceProfile;
    }
  }
  return merged;
}
