import { iamArn } from "../model/arns.ts";
import { namePrefix } from "../model/names.ts";
import { actions, ec2Principal } from "../model/policy-documents.ts";
import type { Place, RoleSpec, Spec } from "../model/spec.ts";
import { boundaryOf, madeRoles } from "../model/spec-queries.ts";
import type { Specs, Statement } from "../model/statements.ts";
import { arnIn, inParts, literal, statement } from "../model/statements.ts";
import { unique } from "../model/values.ts";

// What a deployer needs for the roles that we make. None of it lets a role outgrow its permissions boundary.

const PASSED_TO = ["ec2", "eks", "pods.eks", "capabilities.eks", "eks-nodegroup", "eks-fargate-pods", "autoscaling"];

/** Brought roles, the caller's own and service-linked ones, which EKS reads as the caller, have any name. */
export const iamReads =
  (names: string) =>
  (place: Place): Statement[] =>
    statement("ReadRoles", actions("iam", names), [iamArn(place, "*"), `arn:${place.partition}:iam::aws:policy/*`]);

/** IAM judges a call about something that does not exist, or no longer does, by its name without a path. */
export const withAndWithoutPath = (spec: Spec, type: string, name: string): string[] =>
  unique(["/", literal(spec.iam.path)]).map((path) => arnIn(spec, "iam")(`${type}${path}${name}`));

/** Our prefix stands for all roles but those with a name or a boundary of their own. */
function resourcesOf(spec: Spec, role: RoleSpec): string[] {
  const usual = role.name.startsWith(namePrefix(spec)) && !role.permissionsBoundary;
  return withAndWithoutPath(spec, "role", usual ? `${namePrefix(spec)}*` : role.name);
}

/** Some of the roles that share a permissions boundary, or that have none. */
interface BoundedRoles {
  /** Tells their statements' Sids from those of other roles. */
  which: string;
  arns: string[];
  roles: RoleSpec[];
  /** The condition key and value that demand the boundary. */
  bounded?: Record<string, string>;
}

/** All that can give a role permissions demands the role's boundary, so each boundary has its own statements. */
function forEachBoundary(spec: Spec, make: (part: BoundedRoles) => Statement[]): Statement[] {
  return unique(madeRoles(spec).map((role) => boundaryOf(spec, role))).flatMap((boundary, index) => {
    const roles = madeRoles(spec).filter((role) => boundaryOf(spec, role) === boundary);
    const resources = roles.flatMap((role) => resourcesOf(spec, role));
    const bounded = boundary ? { "iam:PermissionsBoundary": boundary } : undefined;
    const sid = index === 0 ? "Roles" : `Boundary${index + 1}Roles`;
    return inParts(sid, resources, (which, arns) => make({ which, arns, roles, bounded }));
  });
}

const makeRoles = ({ which, arns, bounded }: BoundedRoles, names: string): Statement[] =>
  statement(`Make${which}`, actions("iam", names), arns, bounded && { StringEquals: bounded });

export const attachmentPermissions = ([spec]: Specs): Statement[] =>
  forEachBoundary(spec, ({ which, arns, roles, bounded }) =>
    inParts(
      `Give${which}OnlyThese`,
      roles.flatMap((role) => role.policyArns),
      (sid, policyArns) =>
        statement(sid, ["iam:AttachRolePolicy"], arns, { StringEquals: { ...bounded, "iam:PolicyARN": policyArns } }),
    ),
  );

export const inlinePolicyPermissions = ([spec]: Specs): Statement[] =>
  forEachBoundary(spec, (part) =>
    part.roles.some((role) => Object.keys(role.inlinePolicies).length > 0) ? makeRoles(part, "PutRolePolicy") : [],
  );

/** Deleting a role takes its policies off it first, so those actions are here too. */
export function rolePermissions(specs: Specs): Statement[] {
  const [spec, previous] = specs;
  const made = specs.flatMap((it) => madeRoles(it).flatMap((role) => resourcesOf(it, role)));
  const brought = specs
    .flatMap((it) => it.iam.roles)
    .flatMap((role) => (role.brought ? literal(role.brought.arn) : []));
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
    ...forEachBoundary(spec, (part) =>
      makeRoles(part, part.bounded ? "CreateRole PutRolePermissionsBoundary" : "CreateRole"),
    ),
    ...inParts("KeepRoles", made, (sid, arns) => statement(sid, keep, arns)),
    ...inParts("LiftBoundary", unbound, (sid, arns) => statement(sid, ["iam:DeleteRolePermissionsBoundary"], arns)),
    ...inParts("PassRoles", [...made, ...brought], (sid, arns) =>
      statement(sid, ["iam:PassRole"], arns, { StringEqualsIfExists: { "iam:PassedToService": passed } }),
    ),
  ];
}
