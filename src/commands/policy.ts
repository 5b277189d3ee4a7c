import { readLive } from "../aws/live.ts";
import { Refusal } from "../model/errors.ts";
import { POLICY_SIZE_LIMIT, pack, type Statement } from "../model/statements.ts";
import { cautionsOf, deployerStatements } from "../reports/policy/deployer.ts";
import { readStatements } from "../reports/policy/read.ts";
import { handover } from "../reports/policy/roles.ts";
import type { Command, Invocation, Result } from "../ui/invocation.ts";
import { renderRoles } from "../ui/roles.ts";
import { locateTarget, openTarget, resolveTarget } from "./cluster.ts";

const POLICIES_A_ROLE = 10;

/** One JSON document after another, which is plain JSON when one is enough. */
function print({ host }: Invocation, statements: Statement[], cautions: string[] = []): Result {
  const policies = pack(statements);
  if (policies.length > 1) {
    const message = `These are ${policies.length} managed policies, since IAM allows ${POLICY_SIZE_LIMIT} characters in one. Attach them all${policies.length > POLICIES_A_ROLE ? `, after raising the IAM quota of ${POLICIES_A_ROLE} a role` : ""}.`;
    host.notify({ type: "note", level: "info", message });
  }
  for (const message of cautions) host.notify({ type: "note", level: "warning", message });
  return { json: { policies, cautions }, text: policies.map((it) => JSON.stringify(it, null, 2)).join("\n") };
}

export const policy: Command = async (invocation) => {
  const { readOnly, roles } = invocation.flags;
  if (readOnly && roles) {
    throw new Refusal("conflicting-flags", "--read-only and --roles ask for different things.", {
      hint: "Give one of them.",
    });
  }
  if (readOnly) {
    const { name, aws, state } = await locateTarget(invocation);
    return print(invocation, readStatements({ ...aws, name, state: state.url }));
  }

  const target = await openTarget(invocation);
  const { config, spec } = await resolveTarget(invocation, target);
  if (roles) {
    const cluster = spec.iam.oidc && target.record ? (await readLive(target.aws, spec.name)).cluster : undefined;
    const needed = handover(config, spec, cluster?.identity?.oidc?.issuer);
    return { json: needed, text: renderRoles(needed) };
  }
  // The Spec holds the state's URL only as far as a tag can.
  const statements = deployerStatements(
    { ...spec, state: target.state.url },
    { previous: target.record?.spec, linkedRoles: config.iam.create },
  );
  return print(invocation, statements, cautionsOf(spec));
};
