import type { Config } from "../../model/config.ts";
import { INLINE_LIMIT } from "../../model/policy-documents.ts";
import { type Data, isMap, type Path } from "../finding.ts";
import { type Findings, fault, isSet, noRepeats, refuseSet, tagRules } from "./common.ts";

const NEEDS_OIDC = ["needs an OIDC provider", "Remove `oidc: false` from iam."] as const;
const BROUGHT = ["is for a role that we make, but roleArn brings one", "Remove one of them."] as const;

export function* workloadRules(config: Config): Findings {
  yield* addonRules(config);
  yield* podIdentityRules(config);
  const { capabilities = [] } = config;
  yield* noRepeats(capabilities, ["capabilities"], ({ type }) => type, "A cluster has one of each type.");
  yield* noRepeats(capabilities, ["capabilities"], ({ name }) => name, "Rename one.");
  for (const [index, capability] of capabilities.entries()) {
    if (capability.roleArn) yield* refuseSet(capability, ["capabilities", index], ["policyArns"], ...BROUGHT);
    yield* tagRules(capability.tags, ["capabilities", index], config.tags);
  }
}

function* addonRules({ addons, iam, tags }: Config): Findings {
  yield* noRepeats(addons, ["addons"], ({ name }) => name, "List each add-on once.");
  for (const [index, addon] of addons.entries()) {
    const at = ["addons", index];
    if (!addon.enabled) {
      const keys = ["version", "values", "roleArn", "policyArns", "policy", "irsa", "tags"] as const;
      yield* refuseSet(addon, at, [...keys], "has no effect, as enabled is false", "Remove one of them.");
    } else if (addon.roleArn) yield* refuseSet(addon, at, ["policyArns", "policy"], ...BROUGHT);
    if (addon.irsa && iam.oidc === false) yield fault([...at, "irsa"], ...NEEDS_OIDC);
    yield* policyRules(addon.policy, [...at, "policy"]);
    yield* tagRules(addon.tags, at, tags);
  }
}

function* podIdentityRules({ podIdentities, iam }: Config): Findings {
  const list = ["podIdentities"];
  yield* noRepeats(
    podIdentities,
    list,
    ({ namespace, serviceAccount }) => namespace && serviceAccount && `${namespace}/${serviceAccount}`,
    "A service account has one role: put all its policies in one item.",
  );
  yield* noRepeats(podIdentities, list, ({ preset }) => preset, "List each preset once.");
  yield* noRepeats(podIdentities, list, ({ roleName }) => roleName?.toLowerCase(), "Give each its own roleName.");
  for (const [index, identity] of podIdentities.entries()) {
    const at = [...list, index];
    if (!identity.preset) {
      for (const key of ["namespace", "serviceAccount"] as const) {
        if (!identity[key]) yield fault([...at, key], "is missing", "Name it, or choose a preset.");
      }
      if (![identity.policyArns, identity.policy, identity.roleArn, identity.targetRoleArn].some(isSet)) {
        yield fault(at, "grants nothing", "Add policyArns, policy, roleArn or a preset.");
      }
      yield* refuseSet(identity, at, ["chartVersion"], "has no effect without a preset", "Remove it.");
    }
    if (identity.roleArn) {
      yield* refuseSet(identity, at, ["policyArns", "policy", "roleName", "permissionsBoundary"], ...BROUGHT);
    }
    if (identity.irsa) {
      const onlyPodIdentity = ["is for EKS Pod Identity, but irsa is true", "Remove one of them."] as const;
      yield* refuseSet(identity, at, ["targetRoleArn", "disableSessionTags"], ...onlyPodIdentity);
      if (iam.oidc === false) yield fault([...at, "irsa"], ...NEEDS_OIDC);
    }
    yield* policyRules(identity.policy, [...at, "policy"]);
  }
}

/** What IAM would refuse only once the run is under way. */
function* policyRules(policy: Data | undefined, path: Path): Findings {
  if (!policy) return;
  const shape = "Write it as IAM does: `Statement: [{ Effect: Allow, Action: […], Resource: … }]`.";
  for (const key of Object.keys(policy)) {
    if (!["Version", "Id", "Statement"].includes(key)) yield fault([...path, key], "is not part of a policy", shape);
  }
  if (policy.Version !== undefined && !["2012-10-17", "2008-10-17"].includes(policy.Version as string)) {
    yield fault([...path, "Version"], "is not a version of IAM's policy language", "Write 2012-10-17.");
  }
  if (!isSet(policy.Statement)) yield fault(path, "needs a Statement", shape);
  for (const [index, statement] of [policy.Statement ?? []].flat().entries()) {
    const at = [...path, "Statement", ...(Array.isArray(policy.Statement) ? [index] : [])];
    const parts: Data = isMap(statement) ? statement : {};
    const lacks = [
      !["Allow", "Deny"].includes(parts.Effect as string) && "an Effect of Allow or Deny",
      !isSet(parts.Action ?? parts.NotAction ?? undefined) && "an Action",
      !isSet(parts.Resource ?? parts.NotResource ?? undefined) && "a Resource",
    ].filter(Boolean);
    if (lacks.length) yield fault(at, `needs ${lacks.join(" and ")}`, shape);
    yield* refuseSet(parts, at, ["Principal", "NotPrincipal"], "cannot be in a role's own policy", "Remove it.");
  }
  if (JSON.stringify(policy).replace(/\s/g, "").length > INLINE_LIMIT) {
    const hint = "Make it a managed policy, and list that under policyArns.";
    yield fault(path, `is longer than IAM's limit of ${INLINE_LIMIT} characters`, hint);
  }
}
