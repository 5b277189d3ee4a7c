import { nameInArn, roleArn } from "../model/arns.ts";
import type { Problem } from "../model/errors.ts";
import type { Note } from "../model/host.ts";
import { compareVersions, minorOf } from "../model/versions.ts";
import { CLUSTER_ADMIN } from "../resolve/access.ts";
import { fixedSettings } from "./fixed.ts";
import type { Guard, GuardInput } from "./types.ts";

function* modeOnlyForward({ spec, live }: GuardInput): Iterable<Problem> {
  if (live.cluster?.accessConfig?.authenticationMode !== "API" || spec.authenticationMode === "API") return;
  yield {
    code: "mode-backwards",
    where: "authenticationMode",
    message: `authenticationMode cannot go back from API to ${spec.authenticationMode}.`,
    hint: "Set it to API, and grant access under access in place of the aws-auth ConfigMap.",
  };
}

function* oneVersionAtATime({ spec, live, upgrading }: GuardInput): Iterable<Problem> {
  const current = live.cluster?.version;
  if (!current) return;
  const step = minorOf(spec.version) - minorOf(current);
  const upgrade = (to: string) => `Run: eks-install upgrade --name ${spec.name} --to ${to}`;
  const refuse = (message: string, hint: string): Problem => ({
    code: "version-step",
    where: "version",
    message,
    hint,
  });
  const lagging = live.groups.filter(({ version }) => version && compareVersions(version, current) < 0);
  if (step < 0) {
    yield refuse(`The cluster runs ${current}, and its version cannot go back to ${spec.version}.`, upgrade(current));
  } else if (step > 1) {
    yield refuse(
      `The cluster runs ${current}, and up cannot skip a version to reach ${spec.version}.`,
      upgrade(spec.version),
    );
  } else if (step === 1 && lagging.length > 0 && !upgrading) {
    const groups = lagging.map(({ name, version }) => `${name} (${version})`).join(", ");
    yield refuse(
      `Nodes lag behind the control plane's ${current}, so it cannot move on yet: ${groups}.`,
      upgrade(spec.version),
    );
  }
}

function* anAdministratorRemains({ spec }: GuardInput): Iterable<Problem> {
  const policies = spec.access.flatMap((entry) => entry.policies);
  if (policies.some(({ arn, namespaces }) => nameInArn(arn) === CLUSTER_ADMIN && !namespaces)) return;
  yield {
    code: "no-administrator",
    where: "access",
    message: "Nobody would be an administrator of the cluster.",
    hint: "Name one with --admin ARN or under access with policy: admin, or set creatorAdmin: true.",
  };
}

/** A principal has one access entry, and a node's cannot carry policies. */
function* nodesAreNotUsers({ spec }: GuardInput): Iterable<Problem> {
  for (const role of spec.iam.roles.filter(({ accessEntry, key }) => accessEntry || key === spec.autoMode?.role)) {
    const arn = roleArn(spec, role);
    if (!spec.access.some(({ principal }) => principal === arn)) continue;
    yield {
      code: "node-role-in-access",
      where: role.setting,
      message: `${arn} is the role of ${role.purpose}, so it cannot have an access entry of another kind too.`,
      hint:
        arn === spec.creator
          ? "Run as another role, or set creatorAdmin: false and name an administrator."
          : "Take it out of access: a node role gets its entry without being listed.",
    };
  }
}

/** Here and not in the resolver, since `policy --roles` needs the Spec of just such a config. */
function* noIamToMake({ config, spec }: GuardInput): Iterable<Problem> {
  if (config.iam.create) return;
  const lacking = (where: string, what: string): Problem => ({
    code: "iam-not-brought",
    where,
    message: `iam.create is false, and ${what} is not brought.`,
    hint: `Set ${where}. "eks-install policy --roles" prints what to make.`,
  });
  for (const role of spec.iam.roles) {
    const needs = role.policyArns.length > 0 ? `, which needs ${role.policyArns.map(nameInArn).join(", ")},` : "";
    if (!role.brought) yield lacking(role.setting, `the role for ${role.purpose}${needs}`);
    else if (role.instanceProfile) yield lacking("iam.instanceProfileName", `the instance profile for ${role.purpose}`);
  }
  if (spec.iam.oidc && !spec.iam.oidc.broughtArn) yield lacking("iam.oidcProviderArn", "the OIDC provider");
}

/** The rules that have no switch. */
export const GUARDS: Guard[] = [
  fixedSettings,
  modeOnlyForward,
  oneVersionAtATime,
  anAdministratorRemains,
  nodesAreNotUsers,
  noIamToMake,
];

/** What is allowed, but has a catch. */
export function cautions({ spec, previous, live }: GuardInput): Note[] {
  const messages: string[] = [];
  const hasIrsa = spec.iam.roles.some((role) => role.trust.kind === "irsa");
  if (hasIrsa && !spec.iam.oidc && !live.cluster) {
    messages.push(
      "The brought IRSA roles work only once they trust an OIDC provider for this cluster's issuer, which is yours to make.",
    );
  }
  if (spec.karpenter && spec.network.kind === "brought" && !(previous?.karpenter && live.cluster)) {
    messages.push("Brought subnets are never tagged: select them by id in Karpenter's EC2NodeClass.");
  }
  return messages.map((message) => ({ level: "warning", message }));
}
