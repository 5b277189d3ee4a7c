import { disablesAddon, usesPreset } from "../config/query.ts";
import { roleArn } from "../model/arns.ts";
import type { Config } from "../model/config.ts";
import { physicalName } from "../model/names.ts";
import { allow, document } from "../model/policy-documents.ts";
import type { CapabilitySpec, PodIdentitySpec, PolicyDocument, RoleSpec } from "../model/spec.ts";
import { matchesPattern } from "../model/spec-queries.ts";
import type { Context } from "./context.ts";
import { refusedSetting } from "./context.ts";
import { fargateSelectors } from "./groups.ts";
import { karpenterNodeRole } from "./node-roles.ts";
import {
  clusterAutoscalerPolicy,
  karpenterPolicy,
  loadBalancerControllerPolicy,
  PRESET_NAMESPACE,
  type Preset,
} from "./presets.ts";
import { defineRole, inlinePolicy, trustService, WITH_SESSION_TAGS, withinLimit, workloadTrust } from "./roles.ts";

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

/** Whether there are, or will be, EC2 nodes outside Auto Mode. */
export const hasOwnNodes = (config: Pick<Config, "nodeGroups" | "podIdentities">): boolean =>
  config.nodeGroups.some((group) => group.type !== "fargate") || usesPreset(config, "karpenter");

/** Labels are left out of it: we cannot know a pod's, and IRSA works wherever the pod lands. */
export const mayRunOnFargate = (config: Config, namespace: string): boolean =>
  config.nodeGroups
    .flatMap((group) => (group.type === "fargate" ? fargateSelectors(group) : []))
    .some((selector) => matchesPattern(selector.namespace, namespace));

/** Auto Mode has the agent built in; other nodes get it as an add-on. */
export const hasPodIdentity = (config: Config): boolean =>
  hasOwnNodes(config) ? !disablesAddon(config, POD_IDENTITY_AGENT) : Boolean(config.autoMode);

/** A cluster with no compute yet gets the agent too, for the nodes that come later. */
export function requireAgent(config: Config, where: string, who: string): void {
  if (hasPodIdentity(config) || (config.nodeGroups.length === 0 && !disablesAddon(config, POD_IDENTITY_AGENT))) return;
  throw refusedSetting(
    `${where}.irsa`,
    `${who} cannot use Pod Identity, since no node runs its agent.`,
    "Remove irsa: false; in an eksctl file, list it under iam.serviceAccounts.",
  );
}

export const karpenterQueue = (context: Context): string => physicalName(context, "karpenter", 80);

function presetPolicy(context: Context, preset: Preset): PolicyDocument {
  if (preset === "aws-load-balancer-controller") return loadBalancerControllerPolicy(context);
  if (preset === "cluster-autoscaler") return clusterAutoscalerPolicy(context);
  return karpenterPolicy(context, {
    nodeRoleArn: roleArn({ ...context, iam: context.config.iam }, karpenterNodeRole(context)),
    queueName: karpenterQueue(context),
  });
}

export async function chooseWorkload(
  context: Context,
  asked: Config["podIdentities"][number],
  index: number,
): Promise<{ identity: PodIdentitySpec; role: RoleSpec }> {
  const { config } = context;
  const {
    preset,
    policy,
    policyArns,
    roleArn: arn,
    namespace = PRESET_NAMESPACE,
    serviceAccount = preset ?? "",
  } = asked;
  const { roleName, permissionsBoundary, targetRoleArn, disableSessionTags, chartVersion } = asked;
  const where = `podIdentities[${index}]`;
  const irsa = asked.irsa ?? (mayRunOnFargate(config, namespace) || !hasPodIdentity(config));
  if (!irsa) requireAgent(config, where, `${namespace}/${serviceAccount}`);
  if (irsa && (targetRoleArn || disableSessionTags)) {
    throw refusedSetting(
      where,
      `${namespace}/${serviceAccount} uses IRSA, and targetRoleArn and disableSessionTags are for Pod Identity.`,
      "Remove them, or set irsa: false and keep the pod off Fargate.",
    );
  }
  const inlinePolicies = withinLimit(`${where}.policy`, {
    ...(preset && { [preset]: presetPolicy(context, preset) }),
    ...(targetRoleArn && { "target-role": document(allow(WITH_SESSION_TAGS, targetRoleArn)) }),
    ...inlinePolicy(policy),
  });
  const role = defineRole(context, {
    // A namespace has no dots, so no two service accounts get the same key.
    key: `pod-${namespace}.${serviceAccount}`,
    ...(roleName && { name: roleName }),
    permissionsBoundary,
    purpose: `service account ${namespace}/${serviceAccount}`,
    setting: `${where}.roleArn`,
    arn,
    trust: workloadTrust(irsa, namespace, serviceAccount),
    policyArns,
    inlinePolicies,
  });
  return {
    identity: {
      namespace,
      serviceAccount,
      role: role.key,
      irsa,
      preset,
      targetRoleArn,
      disableSessionTags,
      chartVersion,
    },
    role,
  };
}

export function chooseCapability(
  context: Context,
  { name, type, roleArn: arn, policyArns, accessPolicyArns, tags }: NonNullable<Config["capabilities"]>[number],
  index: number,
): { capability: CapabilitySpec; role: RoleSpec } {
  const role = defineRole(context, {
    key: `capability-${name}`,
    purpose: `capability ${name}`,
    setting: `capabilities[${index}].roleArn`,
    arn,
    trust: trustService("capabilities.eks.amazonaws.com", WITH_SESSION_TAGS),
    policyArns,
  });
  return { capability: { name, type, role: role.key, accessPolicyArns, tags }, role };
}
