import type { Statement } from "../aws/iam-facts.ts";
import { nameInArn } from "../model/arns.ts";
import type { RoleSpec, Spec } from "../model/spec.ts";
import { matchesPattern } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import type { Creator } from "../resolve/access.ts";
import { added, type Check, type CheckInput, type Report } from "./types.ts";

const iam = () => import("../aws/iam-facts.ts");

/** For each policy that we ask of a role, actions that any policy standing in for it must allow. */
const REQUIRED_ACTIONS = new Map(
  Object.entries({
    AmazonEKSClusterPolicy: ["ec2:DescribeInstances", "ec2:CreateTags"],
    AmazonEKSVPCResourceController: ["ec2:AssignPrivateIpAddresses"],
    AmazonEKSComputePolicy: ["ec2:CreateFleet", "ec2:RunInstances"],
    AmazonEKSBlockStoragePolicy: ["ec2:CreateVolume", "ec2:CreateSnapshot"],
    AmazonEKSLoadBalancingPolicy: ["elasticloadbalancing:CreateRule"],
    AmazonEKSNetworkingPolicy: ["ec2:CreateNetworkInterface", "ec2:AssignPrivateIpAddresses"],
    AmazonEKSWorkerNodePolicy: ["ec2:DescribeInstances", "eks:DescribeCluster"],
    AmazonEKSWorkerNodeMinimalPolicy: ["eks-auth:AssumeRoleForPodIdentity"],
    AmazonEC2ContainerRegistryPullOnly: ["ecr:GetAuthorizationToken", "ecr:BatchGetImage"],
    AmazonEKSFargatePodExecutionRolePolicy: ["ecr:GetAuthorizationToken", "ecr:BatchGetImage"],
    AmazonEKS_CNI_Policy: ["ec2:AssignPrivateIpAddresses", "ec2:CreateNetworkInterface"],
    AmazonSSMManagedInstanceCore: ["ssm:UpdateInstanceInformation"],
    AmazonEBSCSIDriverPolicy: ["ec2:CreateVolume", "ec2:AttachVolume"],
    AmazonEBSCSIDriverPolicyV2: ["ec2:CreateVolume", "ec2:AttachVolume"],
    AmazonEFSCSIDriverPolicy: ["elasticfilesystem:DescribeFileSystems"],
    CloudWatchAgentServerPolicy: ["logs:PutLogEvents"],
    AmazonRoute53FullAccess: ["route53:ChangeResourceRecordSets"],
    "cni-ipv6": ["ec2:AssignIpv6Addresses"],
    "aws-load-balancer-controller": ["elasticloadbalancing:CreateLoadBalancer"],
    "cluster-autoscaler": ["autoscaling:SetDesiredCapacity"],
    "target-role": ["sts:AssumeRole"],
    karpenter: ["ec2:CreateFleet"],
  }),
);

const list = <T>(value: T | T[] | undefined): T[] => (value === undefined ? [] : ([value].flat() as T[]));

/** Resources, conditions and denials are left out, so that a doubt never becomes a refusal. */
export function allows(statements: Statement[], action: string): boolean {
  const covers = (patterns: Statement["Action"]) =>
    list(patterns).some((pattern) => matchesPattern(pattern.toLowerCase(), action.toLowerCase()));
  return statements.some(
    ({ Effect, Action, NotAction }) => Effect === "Allow" && (NotAction ? !covers(NotAction) : covers(Action)),
  );
}

/** What a role's trust policy lacks, such as `eks.amazonaws.com to call sts:TagSession`. */
export function lackingTrust(wanted: RoleSpec["trust"], actual: Statement[]): string | undefined {
  const naming = (kind: "Service" | "Federated", matches: (name: string) => boolean) =>
    actual.filter(({ Principal }) => Principal === "*" || list(Principal?.[kind]).some(matches));
  if (wanted.kind === "irsa") {
    const providers = naming("Federated", () => true);
    return allows(providers, "sts:AssumeRoleWithWebIdentity")
      ? undefined
      : "the cluster's OIDC provider to call sts:AssumeRoleWithWebIdentity";
  }
  const [{ Principal, Action } = {}] = wanted.document.Statement as Statement[];
  const [service = ""] = Principal === "*" ? [] : list(Principal?.Service);
  // EC2 in China answers to its name with and without ".cn".
  const statements = naming("Service", (name) => name === service || `${name}.cn` === service);
  const missing = list(Action).filter((action) => !allows(statements, action));
  return missing.length > 0 ? `${service} to call ${missing.join(" and ")}` : undefined;
}

async function hasPolicies({ aws }: CheckInput, report: Report, role: RoleSpec, arn: string): Promise<void> {
  const { attachedPolicyArns, permissions } = await iam();
  const attached = await attachedPolicyArns(aws, nameInArn(arn));
  const absent = [
    ...role.policyArns.filter((policy) => !attached.includes(policy)),
    ...Object.keys(role.inlinePolicies),
  ];
  if (absent.length === 0) return;
  const statements = await permissions(aws, nameInArn(arn), attached);
  for (const policy of absent) {
    const name = nameInArn(policy);
    const actions = REQUIRED_ACTIONS.get(name);
    const denied = actions?.filter((action) => !allows(statements, action));
    const lacks = `The role ${arn}, brought for ${role.purpose}, lacks the policy ${name}`;
    const attach = policy.startsWith("arn:")
      ? `Run: aws iam attach-role-policy --role-name ${nameInArn(arn)} --policy-arn ${policy}`
      : 'Add the policy that "eks-install policy --roles" prints.';
    if (denied?.length) report.refuse(`${lacks}, and no other allows ${denied.join(" or ")}.`, attach);
    else if (statements.length === 0) report.refuse(`${lacks}, and has no other.`, attach);
    else if (!actions) report.warn(`${lacks}. Make sure that its own policies do as much.`);
  }
}

const accountOf = (arn: string): string | undefined => arn.split(":")[4];

async function suits(input: CheckInput, report: Report, role: RoleSpec, arn: string): Promise<void> {
  const { aws, live } = input;
  const about = `The role ${arn}, brought for ${role.purpose},`;
  if (accountOf(arn) !== aws.account) {
    return report.refuse(
      `${about} is not in the cluster's account, ${aws.account}.`,
      `Set ${role.setting} to a role of that account.`,
    );
  }
  const found = await (await iam()).role(aws, nameInArn(arn));
  if (!found)
    return report.refuse(
      `${about} does not exist.`,
      `Check ${role.setting}. "eks-install policy --roles" prints what to make.`,
    );
  if (found.arn !== arn)
    return report.refuse(`${about} has another path or spelling.`, `Set ${role.setting} to ${found.arn}.`);
  // Nothing can trust an issuer that does not exist yet.
  const lacking = role.trust.kind === "irsa" && !live.cluster ? undefined : lackingTrust(role.trust, found.trust);
  if (lacking)
    report.refuse(
      `${about} does not trust ${lacking}.`,
      'Give it the trust policy that "eks-install policy --roles" prints.',
    );
  await hasPolicies(input, report, role, arn);
}

/** Managed policies that the user named for roles of ours. */
function namedPolicies({ config }: CheckInput, { iam }: Spec): string[] {
  const { addons, podIdentities, capabilities = [] } = config;
  const named = [
    ...config.iam.nodePolicyArns,
    ...(config.iam.clusterPolicyArns ?? []),
    ...[...addons, ...podIdentities, ...capabilities].flatMap(({ policyArns = [] }) => policyArns),
  ];
  const made = iam.roles.filter((role) => !role.brought);
  return unique([
    ...made.flatMap(({ policyArns }) => policyArns.filter((arn) => named.includes(arn))),
    ...made.flatMap(({ permissionsBoundary = iam.permissionsBoundary }) => permissionsBoundary ?? []),
  ]);
}

export const roles: Check = async (input, report) => {
  const { aws, spec } = input;
  const needs = (from: Spec) => from.iam.roles.map((role) => ({ ...role, setting: "" }));
  const fresh = added(input, needs).map(({ key }) => key);
  const known = input.previous?.iam.roles.map(({ name }) => name) ?? [];
  await Promise.all([
    report.each(
      spec.iam.roles.filter(({ key }) => fresh.includes(key)),
      async (role) => {
        if (role.brought) return suits(input, report, role, role.brought.arn);
        const isOwnName = input.config.podIdentities.some(({ roleName }) => roleName === role.name);
        if (isOwnName && !known.includes(role.name) && (await input.facts.roleArn(role.name))) {
          report.refuse(
            `A role named ${role.name} exists already.`,
            `Choose another roleName, or bring it with ${role.setting}.`,
          );
        }
      },
    ),
    report.each(
      added(input, (from) => namedPolicies(input, from)),
      async (arn) => {
        if (await (await iam()).policyVersion(aws, arn)) return;
        report.refuse(`There is no IAM policy ${arn}.`, "Check its account, path and name: aws iam list-policies");
      },
    ),
  ]);
};

/** EKS refuses an entry for a principal that does not exist, but only once the control plane stands. */
export const principals: Check = async (input, report) => {
  const { aws, spec, facts, live } = input;
  const creator = spec.lookups.creator as Creator;
  await report.each(
    added(input, ({ access }) => access.map(({ principal }) => principal)),
    async (arn) => {
      if (arn === creator.arn && !live.cluster) {
        if (!creator.isGuess) return;
        return report.warn(
          `IAM cannot be read, so your role is taken to be ${arn}. If it has a path, pass its full ARN with --admin.`,
        );
      }
      if (arn.includes(":role/aws-service-role/")) {
        return report.refuse(`EKS gives no access to a service-linked role such as ${arn}.`, "Take it out of access.");
      }
      if (accountOf(arn) !== aws.account || arn.endsWith(":root")) return;
      const actual = await (arn.includes(":role/")
        ? facts.roleArn(nameInArn(arn))
        : (await iam()).userArn(aws, nameInArn(arn)));
      const isOurs = spec.iam.roles.some((role) => !role.brought && role.name === nameInArn(arn));
      if (!actual && !isOurs)
        report.refuse(`${arn}, listed under access, does not exist.`, "Check the ARN, or make the principal first.");
      else if (actual && actual !== arn)
        report.refuse(`${arn}, listed under access, has another path or spelling.`, `Use ${actual}.`);
    },
  );
};
