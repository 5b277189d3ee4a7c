import { z } from "zod";
import * as is from "./formats.ts";

const addonName = is.format(/^[a-z0-9][a-z0-9_.-]{0,99}$/, "an EKS add-on's name", "aws-ebs-csi-driver");

const addonSettings = z.strictObject({
  name: addonName.describe("The add-on's name in EKS."),
  enabled: z.boolean().default(true).describe("False leaves out one of the default add-ons."),
  version: is
    .format(/^v\d+\.\d+[\w.+-]*$/, "an add-on version as EKS writes it", "v1.12.1-eksbuild.2")
    .optional()
    .describe("Unset: EKS's default for the cluster's version, then pinned."),
  values: is.freeMap.default({}).describe("Configuration values, checked against the add-on's own schema."),
  roleArn: is.roleArn.optional().describe("A brought role for the add-on."),
  policyArns: is
    .setOf(is.policyArn)
    .optional()
    .describe("Policies for its role, in place of those that EKS recommends."),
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
});
