import { stateBucket } from "../../model/names.ts";
import { actions } from "../../model/policy-documents.ts";
import type { Spec } from "../../model/spec.ts";
import { boundaryOf, madeRoles } from "../../model/spec-queries.ts";
import { type Specs, type Statement, statement } from "../../model/statements.ts";
import { ec2Writes } from "../../resources/ec2-shared.ts";
import { ROWS } from "../../resources/index.ts";
import { joinStatements } from "./documents.ts";
import { leftoverProfileStatements, leftoverStatements } from "./leftovers.ts";
import { linkedRoleStatements } from "./linked-roles.ts";
import { readStatements, stateResources } from "./read.ts";

function stateStatements(spec: Spec): Statement[] {
  const state = stateResources(spec);
  if (!state) return [];
  return [
    ...statement("WriteState", actions("s3", "DeleteObject PutObject"), [state.own, state.archive]),
    ...statement(
      "MakeStateBucket",
      actions(
        "s3",
        `CreateBucket GetBucketVersioning PutBucketPublicAccessBlock PutBucketVersioning PutEncryptionConfiguration PutLifecycleConfiguration`,
      ),
      state.name === stateBucket(spec.account, spec.region) ? [state.bucket] : [],
    ),
  ];
}

/** For `up`, `upgrade`, `destroy` and `release`. With `previous`, it also covers taking away what that has. */
export function deployerStatements(spec: Spec, options: { previous?: Spec; linkedRoles: boolean }): Statement[] {
  const specs: Specs = options.previous ? [spec, options.previous] : [spec];
  return joinStatements([
    ...readStatements(spec),
    ...stateStatements(spec),
    ...ROWS.flatMap((row) => row.writePermissions(specs)),
    ...(options.linkedRoles ? linkedRoleStatements(spec) : []),
    // `release` takes our tags off instances and volumes too.
    ...ec2Writes(spec, { change: "DeleteTags" }),
    ...leftoverProfileStatements(specs),
    ...leftoverStatements(spec),
  ]);
}

/** Where the policy gives more than this cluster, because IAM has no narrower way to say it. */
export function cautionsOf(spec: Spec): string[] {
  const made = madeRoles(spec).filter((role) => !boundaryOf(spec, role));
  const inline = made.filter((role) => Object.keys(role.inlinePolicies).length > 0).map((role) => role.purpose);
  const remedy = "Set iam.permissionsBoundary, or bring the roles (see policy --roles).";
  return [
    made.length > 0 &&
      (inline.length > 0
        ? `The deployer writes inline policies (for ${inline.join(", ")}), so it can give itself any permission. ${remedy}`
        : `The deployer chooses whom its roles trust, so it can gain what their policies allow. ${remedy}`),
    spec.encryption === true &&
      "To tag a new key, the deployer may tag any key, and so claim it. Bring a key with encryption.kmsKeyArn to avoid that.",
  ].filter((caution) => caution !== false);
}
