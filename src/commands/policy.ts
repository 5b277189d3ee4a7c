import { readLive } from "../aws/live.ts";
import { Refusal } from "../model/errors.ts";
import { POLICY_SIZE_LIMIT, type Statement } from "../model/statements.ts";
import { resolveRevision } from "../operations/revisions.ts";
import { cautionsOf, deployerStatements } from "../reports/policy/deployer.ts";
import { pack } from "../reports/policy/documents.ts";
import { readStatements } from "../reports/policy/read.ts";
import { rolesToMake } from "../reports/policy/roles.ts";
import { latestRevision } from "../state/record.ts";
import type { Command, Invocation, Result } from "../ui/invocation.ts";
import { renderRoles } from "../ui/roles.ts";
import { configOf, locateCluster, openNamedCluster } from "./cluster.ts";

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
    const { name, aws, state } = await locateCluster(invocation);
    return print(invocation, readStatements({ ...aws, name, state: state.url }));
  }

  const cluster = await openNamedCluster(invocation);
  const previous = cluster.record && latestRevision(cluster.record).spec;
  const { config, spec } = await resolveRevision(cluster, configOf(invocation, cluster), previous);
  if (roles) {
    const live = spec.iam.oidc && cluster.record ? (await readLive(cluster.aws, spec.name)).cluster : undefined;
    const needed = rolesToMake(config, spec, live?.identity?.oidc?.issuer);
    return { json: needed, text: renderRoles(needed) };
  }
  // The Spec holds the state's URL only as far as a tag can.
  const statements = deployerStatements(
    { ...spec, state: cluster.state.url },
    { previous, linkedRoles: config.iam.create },
  );
  return print(invocation, statements, cautionsOf(spec));
};
