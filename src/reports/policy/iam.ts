import { clusterTag, namePrefix, TAG } from "../../model/names.ts";
import type { RoleSpec, Spec } from "../../model/spec.ts";
import { allow, arnIn, inParts, literal, type Specs, type Statement } from "../../model/statements.ts";
import { unique } from "../../resolve/context.ts";
import { actions, ec2Principal } from "../../resolve/roles.ts";

const PASSED_TO = ["ec2", "eks", "pods.eks", "capabilities.eks", "eks-nodegroup", "eks-fargate-pods", "autoscaling"];

export const madeRoles = (spec: Spec): RoleSpec[] => spec.iam.roles.filter((role) => !role.brought);

/** The services whose linked roles AWS makes on first use, as the caller. */
export function linkedServices(spec: Spec): string[] {
  const has = (type: string) => spec.nodeGroups.some((group) => group.type === type);
  const spot = spec.nodeGroups.some((group) => group.type !== "fargate" && group.spot);
  return [
    "eks",
    has("managed") && "eks-nodegroup",
    has("fargate") && "eks-fargate",
    (has("managed") || has("self-managed")) && "autoscaling",
    (spot || spec.karpenter !== undefined) && "spot",
  ].flatMap((service) => (service ? `${service}.amazonaws.com` : []));
}

export const boundaryOf = (spec: Spec, role: RoleSpec): string | undefined =>
  role.permissionsBoundary ?? spec.iam.permissionsBoundary;

/** IAM judges a call about something that does not exist, or no longer does, by its name without a path. */
const withAndWithoutPath = (spec: Spec, type: string, name: string): string[] =>
  unique(["/", literal(spec.iam.path)]).map((path) => arnIn(spec, "iam")(`${type}${path}${name}`));

/** Our prefix stands for all roles but those with a name or a boundary of their own. */
function resourcesOf(spec: Spec, role: RoleSpec): string[] {
  const usual = role.name.startsWith(namePrefix(spec)) && !role.permissionsBoundary;
  return withAndWithoutPath(spec, "role", usual ? `${namePrefix(spec)}*` : role.name);
}

/** All that can give a role permissions demands the role's boundary, so each boundary has its own statements. */
function grantStatements(spec: Spec): Statement[] {
  return unique(madeRoles(spec).map((role) => boundaryOf(spec, role))).flatMap((boundary, index) => {
    const roles = madeRoles(spec).filter((role) => boundaryOf(spec, role) === boundary);
    const resources = roles.flatMap((role) => resourcesOf(spec, role));
    const policyArns = roles.flatMap((role) => role.policyArns);
    const bounded = boundary ? { "iam:PermissionsBoundary": boundary } : undefined;
    const make = [
      "iam:CreateRole",
      ...(boundary ? ["iam:PutRolePermissionsBoundary"] : []),
      ...(roles.some((role) => Object.keys(role.inlinePolicies).length > 0) ? ["iam:PutRolePolicy"] : []),
    ];
    return inParts(index === 0 ? "Roles" : `Boundary${index + 1}Roles`, resources, (which, arns) => [
      ...allow(`Make${which}`, make, arns, bounded && { StringEquals: bounded }),
      ...inParts(`Give${which}OnlyThese`, policyArns, (sid, part) =>
        allow(sid, ["iam:AttachRolePolicy"], arns, { StringEquals: { ...bounded, "iam:PolicyARN": part } }),
      ),
    ]);
  });
}

export function iamStatements(specs: Specs): Statement[] {
  const [spec, previous] = specs;
  const roles = specs.flatMap((it) => it.iam.roles);
  const ourRoles = specs.flatMap((it) => madeRoles(it).flatMap((role) => resourcesOf(it, role)));
  const profiles = specs
    .filter((it) => it.iam.roles.some((role) => role.instanceProfile))
    .flatMap((it) => withAndWithoutPath(it, "instance-profile", `${namePrefix(it)}*`));
  const wasBounded = ({ key }: RoleSpec) =>
    previous?.iam.roles.some((old) => old.key === key && boundaryOf(previous, old));
  const unbound = madeRoles(spec)
    .filter((role) => !boundaryOf(spec, role) && wasBounded(role))
    .flatMap((role) => withAndWithoutPath(spec, "role", role.name));
  const passed = unique([...PASSED_TO.map((service) => `${service}.amazonaws.com`), ec2Principal(spec)]);
  const keep = actions(
    "iam",
    "DeleteRole DeleteRolePolicy DetachRolePolicy ListInstanceProfilesForRole TagRole UntagRole UpdateAssumeRolePolicy",
  );

  return [
    ...grantStatements(spec),
    ...inParts("KeepRoles", ourRoles, (sid, arns) => allow(sid, keep, arns)),
    ...inParts("LiftBoundary", unbound, (sid, arns) => allow(sid, ["iam:DeleteRolePermissionsBoundary"], arns)),
    ...allow(
      "KeepInstanceProfiles",
      actions(
        "iam",
        `AddRoleToInstanceProfile CreateInstanceProfile DeleteInstanceProfile RemoveRoleFromInstanceProfile
        TagInstanceProfile UntagInstanceProfile`,
      ),
      profiles,
    ),
    ...wrapperStatements(specs),
    ...oidcStatements(specs),
    ...inParts(
      "PassRoles",
      [...ourRoles, ...roles.flatMap((role) => (role.brought ? literal(role.brought.arn) : []))],
      (sid, arns) => allow(sid, ["iam:PassRole"], arns, { StringEqualsIfExists: { "iam:PassedToService": passed } }),
    ),
  ];
}

/** Karpenter and Auto Mode wrap their nodes' role in profiles that outlast the cluster, and a role cannot go while it is in one. */
function wrapperStatements(specs: Specs): Statement[] {
  const [spec] = specs;
  const profiles = (maker: "karpenter" | "autoMode", name: string): string[] =>
    specs.some((it) => madeRoles(it).some(({ key }) => key === it[maker]?.role))
      ? [arnIn(spec, "iam")(`instance-profile/${name}`)]
      : [];
  return [
    ...allow(
      "RemoveKarpentersProfiles",
      actions("iam", "DeleteInstanceProfile RemoveRoleFromInstanceProfile"),
      profiles("karpenter", "*"),
      { StringEquals: { [`aws:ResourceTag/${clusterTag(spec.name)}`]: "owned" } },
    ),
    // EKS's service-linked role may make profiles, but not tag them.
    ...allow(
      "LeaveAutoModesProfiles",
      ["iam:RemoveRoleFromInstanceProfile"],
      profiles("autoMode", `eks-${spec.region}-${spec.name}-*`),
    ),
  ];
}

function oidcStatements(specs: Specs): Statement[] {
  if (!specs.some(({ iam }) => iam.oidc && !iam.oidc.broughtArn)) return [];
  const [spec] = specs;
  // The issuer's id is not known before the cluster exists, so the provider is known by its tag.
  const providers = [arnIn(spec, "iam")(`oidc-provider/oidc*.${spec.region}.*`)];
  return [
    ...allow("MakeOidcProvider", actions("iam", "CreateOpenIDConnectProvider TagOpenIDConnectProvider"), providers, {
      StringEquals: { [`aws:RequestTag/${TAG.cluster}`]: spec.name },
      StringEqualsIfExists: { [`aws:ResourceTag/${TAG.cluster}`]: spec.name },
    }),
    ...allow(
      "KeepOidcProvider",
      actions(
        "iam",
        `AddClientIDToOpenIDConnectProvider DeleteOpenIDConnectProvider RemoveClientIDFromOpenIDConnectProvider
        TagOpenIDConnectProvider UntagOpenIDConnectProvider`,
      ),
      providers,
      { StringEquals: { [`aws:ResourceTag/${TAG.cluster}`]: spec.name } },
    ),
  ];
}

export const linkedRoleStatements = (spec: Spec): Statement[] =>
  allow("MakeServiceLinkedRoles", ["iam:CreateServiceLinkedRole"], [arnIn(spec, "iam")("role/aws-service-role/*")], {
    StringEquals: { "iam:AWSServiceName": linkedServices(spec) },
  });
