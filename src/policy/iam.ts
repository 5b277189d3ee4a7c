import { unique } from "../spec/context.ts";
import { namePrefix, TAG } from "../spec/names.ts";
import { actions, ec2Principal } from "../spec/roles.ts";
import type { RoleSpec, Spec } from "../spec/types.ts";
import { allow, arnIn, inParts, literal, type Statement } from "./statement.ts";

const PASSED_TO = ["ec2", "eks", "pods.eks", "eks-nodegroup", "eks-fargate-pods", "autoscaling"];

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

/** `specs` are the wanted Spec and then, on an update, the recorded one, whose roles may have to go. */
export function iamStatements(specs: [Spec, ...Spec[]]): Statement[] {
  const [spec] = specs;
  const arn = arnIn(spec, "iam");
  const made = specs.flatMap(madeRoles);
  const roles = specs.flatMap((it) => it.iam.roles);
  // IAM judges a call about something that does not exist, or no longer does, by its name without a path.
  const paths = unique(["/", ...specs.map((it) => literal(it.iam.path))]);
  const ours = (type: string, wanted: boolean) =>
    wanted ? paths.map((path) => arn(`${type}${path}${namePrefix(spec)}*`)) : [];
  const ourRoles = ours("role", made.length > 0);
  const { permissionsBoundary: boundary } = spec.iam;
  const bounded = boundary ? { StringEquals: { "iam:PermissionsBoundary": boundary } } : undefined;
  const unbinding = !boundary && specs.some((it) => it.iam.permissionsBoundary);
  const karpenter = specs.some((it) => madeRoles(it).some((role) => role.key === it.karpenter?.role));
  const passed = unique([...PASSED_TO.map((service) => `${service}.amazonaws.com`), ec2Principal(spec)]);

  return [
    ...allow(
      "MakeRoles",
      actions("iam", `CreateRole ${boundary ? "PutRolePermissionsBoundary" : ""}`),
      ourRoles,
      bounded,
    ),
    ...allow(
      "KeepRoles",
      actions(
        "iam",
        `DeleteRole DeleteRolePolicy DetachRolePolicy ListInstanceProfilesForRole TagRole UntagRole
        UpdateAssumeRolePolicy ${unbinding ? "DeleteRolePermissionsBoundary" : ""}`,
      ),
      ourRoles,
    ),
    ...inParts(
      "AttachOnlyThesePolicies",
      made.flatMap((role) => role.policyArns),
      (sid, arns) =>
        allow(sid, ["iam:AttachRolePolicy"], ourRoles, {
          StringEquals: { ...bounded?.StringEquals, "iam:PolicyARN": arns },
        }),
    ),
    ...allow(
      "WriteInlinePolicies",
      ["iam:PutRolePolicy"],
      made.some((role) => Object.keys(role.inlinePolicies).length > 0) ? ourRoles : [],
      bounded,
    ),
    ...allow(
      "KeepInstanceProfiles",
      actions(
        "iam",
        `AddRoleToInstanceProfile CreateInstanceProfile DeleteInstanceProfile RemoveRoleFromInstanceProfile
        TagInstanceProfile UntagInstanceProfile`,
      ),
      ours(
        "instance-profile",
        roles.some((role) => role.instanceProfile),
      ),
    ),
    ...allow(
      "RemoveKarpentersProfiles",
      actions("iam", "DeleteInstanceProfile RemoveRoleFromInstanceProfile"),
      karpenter ? [arn("instance-profile/*")] : [],
      { StringEquals: { [`aws:ResourceTag/kubernetes.io/cluster/${spec.name}`]: "owned" } },
    ),
    ...oidcStatements(specs),
    ...inParts(
      "PassRoles",
      [...ourRoles, ...roles.flatMap((role) => (role.brought ? literal(role.brought.arn) : []))],
      (sid, arns) => allow(sid, ["iam:PassRole"], arns, { StringEqualsIfExists: { "iam:PassedToService": passed } }),
    ),
  ];
}

function oidcStatements(specs: [Spec, ...Spec[]]): Statement[] {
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
