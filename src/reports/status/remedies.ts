import type { Aws } from "../../aws/session.ts";
import type { Problem } from "../../model/errors.ts";
import type { Spec } from "../../model/spec.ts";
import type { HealthIssue } from "./observe.ts";

/** The cluster that is looked at. */
export interface StatusInput {
  aws: Aws;
  spec: Spec;
  /** A line to paste, which reaches this cluster and no other of its name. */
  commandFor(command: string): string;
}

export const repair = ({ commandFor }: StatusInput): string => `Put it back with: ${commandFor("up")}`;

/** By the codes of EKS's health issues and the words of Auto Scaling's failed launches; the first match counts. */
const KINDS: [pattern: RegExp, code: string, remedy: (input: StatusInput) => string][] = [
  [
    /Insufficient\w*Capacity|not have sufficient .*capacity|no Spot capacity|UnfulfillableCapacity/i,
    "no-capacity",
    () => "EC2 has run out of this kind of instance there. Give the group more instanceTypes or zones, and run up.",
  ],
  [
    /VcpuLimitExceeded|InstanceLimitExceeded|MaxSpotInstanceCount|vCPU limit/i,
    "quota-reached",
    () => "Ask for more vCPUs in Service Quotas, under Amazon EC2, or make the group smaller.",
  ],
  [
    /InsufficientFreeAddresses|IpNotAvailable|not enough free addresses/i,
    "no-addresses",
    () => "The subnets are full. Free some addresses, or give the group other subnets.",
  ],
  [
    /Kms|Client\.InternalError/i,
    "key-unusable",
    () => "Enable the KMS key and restore its grants. A disk key's policy must admit AWSServiceRoleForAutoScaling.",
  ],
  [
    /InsufficientNumberOfReplicas/,
    "addon-degraded",
    () =>
      "Its pods are not all running, most often for want of Ready nodes with room that they tolerate. See why with: kubectl get pods -A --field-selector status.phase!=Running",
  ],
  [
    /ConfigurationConflict|UnsupportedAddonModification|K8sResourceNotFound/,
    "addon-degraded",
    () => "Something else has changed its Kubernetes objects. Undo that, and set what you need in the add-on's values.",
  ],
  [
    /AdmissionRequestDenied/,
    "addon-degraded",
    () => "An admission webhook refuses its objects. Exempt the add-on's namespace, and run up.",
  ],
  [/AddonSubscriptionNeeded/, "addon-degraded", () => "Subscribe to the add-on in AWS Marketplace, and run up."],
  [
    /AddonPermissionFailure|AccessDenied/,
    "access-denied",
    (input) => `A role, policy or access entry has been changed. ${repair(input)}`,
  ],
  [/Iam\w+NotFound/, "deleted-outside", (input) => `It was deleted outside eks-install. ${repair(input)}`],
  [
    /NodeCreationFailure|BootstrapFailure/,
    "nodes-not-ready",
    () =>
      "Instances start but do not join. Check the group's bootstrap commands, image and security groups, and read one's log with: aws ec2 get-console-output --latest --instance-id ID",
  ],
];

/** Gives a code and a remedy to what AWS has said about `where`. */
export function problemOf(input: StatusInput, where: string, issue: HealthIssue, otherwise = "unhealthy"): Problem {
  const message = issue.message ?? `${issue.code}`;
  const kind = KINDS.find(([pattern]) => pattern.test(`${issue.code} ${message}`));
  const hint = kind?.[2](input) ?? `See whether something was changed by hand with: ${input.commandFor("preview")}`;
  return { where, code: kind?.[1] ?? otherwise, message, hint };
}
