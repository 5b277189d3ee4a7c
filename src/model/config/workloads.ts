import * as z from "zod";
import * as is from "./formats.ts";

const addonName = is.format(/^[a-z0-9][a-z0-9_.-]{0,99}$/, "an EKS add-on's name", "aws-ebs-csi-driver");

const addonSettings = z.strictObject({
  name: addonName.describe("The add-on's name in EKS."),
  enabled: z.boolean().default(true).describe("False leaves out one of the default add-ons."),
  version: is
    .format(/^(latest|v?\d+\.\d+[\w.+-]*)$/, "latest, or an add-on version as EKS writes it", "v1.12.1-eksbuild.2")
    .optional()
    .describe("Unset: EKS's default for the cluster's version. That, and `latest`, are then pinned."),
  values: is.freeMap.default({}).describe("Configuration values, checked against the add-on's own schema."),
  roleArn: is.roleArn.optional().describe("A brought role for the add-on."),
  policyArns: is
    .setOf(is.policyArn)
    .optional()
    .describe("Policies for its role, in place of those that EKS recommends."),
  policy: is.freeMap.optional().describe("An inline IAM policy document for its role, in place of those too."),
  irsa: z
    .boolean()
    .optional()
    .describe(
      "Gives it its role through IRSA in place of EKS Pod Identity. Unset: only where Pod Identity cannot work.",
    ),
  tags: is.tags.optional().describe("AWS tags on the add-on."),
});

export const addon = z.union([addonSettings, addonName.transform((name) => addonSettings.parse({ name }))]);

export const podIdentity = z.strictObject({
  preset: z
    .enum(["aws-load-balancer-controller", "karpenter", "cluster-autoscaler"])
    .optional()
    .describe("Gives a well-known controller its policy and service account, and prints its Helm command."),
  namespace: is.namespace.optional().describe("The service account's namespace. A preset has its own."),
  serviceAccount: is.serviceAccount.optional().describe("The service account's name. A preset has its own."),
  policyArns: is.setOf(is.policyArn).default([]).describe("Managed policies for the role."),
  policy: is.freeMap.optional().describe("An inline IAM policy document for the role."),
  roleArn: is.roleArn.optional().describe("A brought role, in place of policies."),
  roleName: is
    .format(/^[\w+=,.@-]{1,64}$/, "an IAM role's name", "api")
    .optional()
    .describe("The name of the role that we make. Unset: one that starts with `eks-install-`."),
  permissionsBoundary: is.policyArn.optional().describe("This role's boundary, in place of `iam.permissionsBoundary`."),
  targetRoleArn: is.roleArn
    .optional()
    .describe("A role, usually of another account, that the pod's role then assumes."),
  disableSessionTags: z.boolean().optional().describe("Leaves out the session tags that Pod Identity adds."),
  chartVersion: is
    .format(/^v?\d+\.\d+\.\d+[\w.+-]*$/, "a Helm chart's version", "1.8.0")
    .optional()
    .describe("The chart version in a preset's Helm command."),
  irsa: z
    .boolean()
    .optional()
    .describe("Trusts the cluster's OIDC provider in place of EKS Pod Identity. Unset: only for pods on Fargate."),
});

export const access = z.strictObject({
  principal: is.principalArn.optional().describe("The IAM role or user."),
  permissionSet: is
    .format(/^[\w+=,.@-]{1,32}$/, "a permission set's name", "AdministratorAccess")
    .optional()
    .describe("An IAM Identity Center (SSO) permission set, in place of `principal`."),
  policy: is
    .format(
      /^(admin|edit|view|(arn:aws(-[a-z]+)*:eks::aws:cluster-access-policy\/)?(Amazon|AWS)\w+)$/,
      "admin, edit, view, or an EKS access policy's name or ARN",
      "edit",
    )
    .optional()
    .describe("admin, edit, view, or an EKS access policy's name or ARN."),
  namespaces: is.setOf(is.namespacePattern).min(1).optional().describe("Limits `policy`. Unset: the whole cluster."),
  groups: is.setOf(is.text).default([]).describe("Kubernetes groups, for your own RBAC bindings."),
  username: is.text.optional().describe("The name that Kubernetes knows the principal by."),
  type: z
    .enum(["EC2_LINUX", "EC2_WINDOWS", "FARGATE_LINUX", "HYBRID_LINUX"])
    .optional()
    .describe("Admits `principal` as the role of nodes that something else starts."),
});

export const identityProvider = z.strictObject({
  name: is.awsName(100, "sso").describe("A name for it."),
  issuerUrl: is.format(/^https:\/\/[^\s?#]+$/, "an https:// URL", "https://id.example.com").describe("The issuer."),
  clientId: is.text.describe("The audience of its tokens."),
  usernameClaim: is.text.optional().describe("The claim that names the user. Unset: sub."),
  usernamePrefix: is.text.optional().describe("Put before each user name."),
  groupsClaim: is.text.optional().describe("The claim that lists the user's groups."),
  groupsPrefix: is.text.optional().describe("Put before each group."),
  requiredClaims: z.record(is.text, is.text).optional().describe("Claims that a token must hold."),
});

export const capability = z.strictObject({
  name: is.awsName(100, "ack").describe("A name for it."),
  type: z.enum(["ACK", "KRO"]).describe("AWS Controllers for Kubernetes, or Kube Resource Orchestrator."),
  roleArn: is.roleArn.optional().describe("A brought role for it."),
  policyArns: is.setOf(is.policyArn).default([]).describe("Managed policies for the role that we make."),
  accessPolicyArns: is
    .setOf(
      is.format(
        /^arn:aws(-[a-z]+)*:eks::aws:cluster-access-policy\/\w+$/,
        "an EKS access policy's ARN",
        "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy",
      ),
    )
    .default([])
    .describe("What more it may do in the whole cluster."),
  tags: is.tags.default({}).describe("AWS tags on it."),
});
