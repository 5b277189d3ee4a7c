import { quote } from "shlex";
import { renderConfig } from "../config/render.ts";
import { type RolesToMake, UNKNOWN_ISSUER } from "../reports/policy/roles.ts";
import { paragraphs } from "./text.ts";

function iam(command: string, options: Record<string, string | object | undefined>): string {
  const words = Object.entries(options).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name} ${quote(typeof value === "string" ? value : JSON.stringify(value, null, 2))}`,
  );
  return [`aws iam ${command}`, ...words].join(" \\\n  ");
}

const block = (title: string, commands: string[]): string | false =>
  commands.length > 0 && [`# ${title}`, ...commands].join("\n");

/** A shell script, so that it can be reviewed and then run as it is. */
export function renderRoles(handover: RolesToMake): string {
  const { roles, instanceProfiles, serviceLinkedRoles, oidcProvider, config, changed } = handover;
  const provider = iam("create-open-id-connect-provider", { url: oidcProvider, "client-id-list": "sts.amazonaws.com" });
  const lines = renderConfig(Object.fromEntries(changed.map((key) => [key, config[key]])));
  return paragraphs(
    `# The IAM that cluster ${config.name} needs.\nset -e\nexport AWS_PAGER=`,
    block(
      "Service-linked roles. IAM refuses those that the account already has.",
      serviceLinkedRoles.map((service) => `aws iam create-service-linked-role --aws-service-name ${service} || true`),
    ),
    oidcProvider &&
      (oidcProvider.includes(UNKNOWN_ISSUER)
        ? `# ${UNKNOWN_ISSUER} stands for the cluster's issuer, which EKS chooses when it makes the cluster.\n` +
          "# After the first up, run policy --roles again for the OIDC provider and the true trust policies."
        : block("The OIDC provider, for IRSA", [provider])),
    ...roles.map(({ name, path, purpose, permissionsBoundary, trust, policyArns, inlinePolicies }) =>
      block(`For ${purpose}`, [
        iam("create-role", {
          "role-name": name,
          path,
          "permissions-boundary": permissionsBoundary,
          "assume-role-policy-document": trust,
        }),
        ...policyArns.map((arn) => iam("attach-role-policy", { "role-name": name, "policy-arn": arn })),
        ...Object.entries(inlinePolicies).map(([policy, document]) =>
          iam("put-role-policy", { "role-name": name, "policy-name": policy, "policy-document": document }),
        ),
      ]),
    ),
    block(
      "Instance profiles",
      instanceProfiles.flatMap(({ name, path, role }) => [
        iam("create-instance-profile", { "instance-profile-name": name, path }),
        iam("add-role-to-instance-profile", { "instance-profile-name": name, "role-name": role }),
      ]),
    ),
    changed.length > 0 &&
      block("Put these in the config, in place of the same keys.", [`cat <<'CONFIG'\n${lines}CONFIG`]),
  );
}
