import type { GroupSpec, Spec } from "../../model/spec.ts";
import { hasGroupOfType } from "../../model/spec-queries.ts";
import { arnIn, type Statement, statement } from "../../model/statements.ts";

/** The services whose linked roles AWS makes on first use, as the caller. */
export function linkedServices(spec: Spec): string[] {
  const has = (type: GroupSpec["type"]): boolean => hasGroupOfType(type)(spec);
  const spot = spec.nodeGroups.some((group) => group.type !== "fargate" && group.spot);
  return [
    "eks",
    has("managed") && "eks-nodegroup",
    has("fargate") && "eks-fargate",
    (has("managed") || has("self-managed")) && "autoscaling",
    (spot || spec.karpenter !== undefined) && "spot",
  ].flatMap((service) => (service ? `${service}.amazonaws.com` : []));
}

export const linkedRoleStatements = (spec: Spec): Statement[] =>
  statement(
    "MakeServiceLinkedRoles",
    ["iam:CreateServiceLinkedRole"],
    [arnIn(spec, "iam")("role/aws-service-role/*")],
    {
      StringEquals: { "iam:AWSServiceName": linkedServices(spec) },
    },
  );
