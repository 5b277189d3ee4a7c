import { physicalName } from "../model/names.ts";
import { document, INLINE_LIMIT } from "../model/policy-documents.ts";
import type { Place, PolicyDocument, RoleSpec } from "../model/spec.ts";
import { refusedSetting } from "./context.ts";

/** The parts from which every role is put together. */

/** The name that a user's own policy document has on its role. */
export const OWN_POLICY = "inline";

export const inlinePolicy = (policy?: Record<string, unknown>): RoleSpec["inlinePolicies"] =>
  policy ? { [OWN_POLICY]: { ...document(), ...policy, Statement: [policy.Statement].flat() } as PolicyDocument } : {};

export function withinLimit(where: string, policies: RoleSpec["inlinePolicies"]): RoleSpec["inlinePolicies"] {
  const size = Object.values(policies).reduce((sum, policy) => sum + JSON.stringify(policy).length, 0);
  if (size <= INLINE_LIMIT) return policies;
  throw refusedSetting(
    where,
    `With ${where}, the role's inline policies come to ${size} characters, and IAM allows ${INLINE_LIMIT}.`,
    "Make a managed policy of it and list that under policyArns.",
  );
}

export const trustService = (
  Service: string,
  Action: string[] = ["sts:AssumeRole"],
  Condition?: Record<string, unknown>,
): RoleSpec["trust"] => ({
  kind: "document",
  document: document({ Effect: "Allow", Principal: { Service }, Action, ...(Condition && { Condition }) }),
});

export const WITH_SESSION_TAGS = ["sts:AssumeRole", "sts:TagSession"];

export const workloadTrust = (irsa: boolean, namespace: string, serviceAccount: string): RoleSpec["trust"] =>
  irsa ? { kind: "irsa", namespace, serviceAccount } : trustService("pods.eks.amazonaws.com", WITH_SESSION_TAGS);

type Draft = Pick<RoleSpec, "key" | "purpose" | "setting" | "trust"> & Partial<RoleSpec> & { arn?: string };

/** With `arn` the role is brought, and its trust and policies say what it needs to have. */
export const defineRole = (place: Place, { arn, ...draft }: Draft): RoleSpec => ({
  name: physicalName(place, draft.key),
  policyArns: [],
  inlinePolicies: {},
  instanceProfile: false,
  ...draft,
  ...(arn && { brought: { arn } }),
});
