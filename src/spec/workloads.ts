import type { Config } from "../config/schema.ts";
import { type Context, unfit } from "./context.ts";
import { fargateSelectors } from "./groups.ts";
import { physicalName } from "./names.ts";
import { karpenterNodeRole } from "./node-roles.ts";
import {
  clusterAutoscalerPolicy,
  karpenterPolicy,
  loadBalancerControllerPolicy,
  PRESET_NAMESPACE,
  type Preset,
} from "./presets.ts";
import { matchesPattern, roleArn } from "./query.ts";
import { defineRole, workloadTrust } from "./roles.ts";
import type { PodIdentitySpec, PolicyDocument, RoleSpec } from "./types.ts";

export const POD_IDENTITY_AGENT = "eks-pod-identity-agent";

export const usesKarpenter = (config: Pick<Config, "podIdentities">): boolean =>
  config.podIdentities.some(({ preset }) => preset === "karpenter");

/** Whether there are, or will be, EC2 nodes outside Auto Mode. */
export const hasOwnNodes = (config: Pick<Config, "nodeGroups" | "podIdentities">): boolean =>
  config.nodeGroups.some((group) => group.type !== "fargate") || usesKarpenter(config);

/** Labels are left out of it: we cannot know a pod's, and IRSA works wherever the pod lands. */
export const mayRunOnFargate = (config: Config, namespace: string): boolean =>
  config.nodeGroups
    .flatMap((group) => (group.type === "fargate" ? fargateSelectors(group) : []))
    .some((selector) => matchesPattern(selector.namespace, namespace));

/** Auto Mode has the agent built in; other nodes get it as an add-on. */
export const hasPodIdentity = (config: Config): boolean =>
  hasOwnNodes(config)
    ? !config.addons.some((addon) => addon.name === POD_IDENTITY_AGENT && !addon.enabled)
    : Boolean(config.autoMode);

export const karpenterQueue = (context: Context): string => physicalName(context, "karpenter", 80);

function presetPolicy(context: Context, preset: Preset): PolicyDocument {
  if (preset === "aws-load-balancer-controller") return loadBalancerControllerPolicy(context);
  if (preset === "cluster-autoscaler") return clusterAutoscalerPolicy(context);
  return karpenterPolicy(context, {
    nodeRoleArn: roleArn({ ...context, iam: context.config.iam }, karpenterNodeRole(context)),
    queueName: karpenterQueue(context),
  });
}

/** IAM's limit on all the inline policies of a role, white space aside. */
export const INLINE_POLICY_LIMIT = 10_240;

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
  const where = `podIdentities[${index}]`;
  const irsa = asked.irsa ?? (mayRunOnFargate(config, namespace) || !hasPodIdentity(config));
  if (!irsa && !hasPodIdentity(config)) {
    throw unfit(
      `${where}.irsa`,
      `${namespace}/${serviceAccount} cannot use Pod Identity, since no node runs its agent.`,
      "Remove irsa: false.",
    );
  }
  const inlinePolicies: RoleSpec["inlinePolicies"] = {
    ...(preset && { [preset]: presetPolicy(context, preset) }),
    ...(policy && {
      inline: { Version: "2012-10-17", ...policy, Statement: [policy.Statement].flat() } as PolicyDocument,
    }),
  };
  const size = Object.values(inlinePolicies).reduce((sum, document) => sum + JSON.stringify(document).length, 0);
  if (size > INLINE_POLICY_LIMIT) {
    throw unfit(
      `${where}.policy`,
      `The inline policies of ${namespace}/${serviceAccount} come to ${size} characters, and IAM allows ${INLINE_POLICY_LIMIT}.`,
      "Make a managed policy of it and list that under policyArns.",
    );
  }
  const role = defineRole(context, {
    // A namespace has no dots, so no two service accounts get the same key.
    key: `pod-${namespace}.${serviceAccount}`,
    purpose: `service account ${namespace}/${serviceAccount}`,
    setting: `${where}.roleArn`,
    arn,
    trust: workloadTrust(irsa, namespace, serviceAccount),
    policyArns,
    inlinePolicies,
  });
  return { identity: { namespace, serviceAccount, role: role.key, irsa, preset }, role };
}
