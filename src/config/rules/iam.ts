import type { Config } from "../../model/config.ts";
import { isMap, type Path } from "../finding.ts";
import { partitionOf } from "../partition.ts";
import { builtInPools, usesPreset } from "../query.ts";
import { type Findings, fault, instanceGroups, refuseSet } from "./common.ts";

export function* iamRules(config: Config): Findings {
  yield* unused(config);
  yield* arnRules(config, config, []);
  if (!config.iam.create) yield* allBrought(config);
  if (config.iam.oidc === false) {
    yield* refuseSet(config.iam, ["iam"], ["oidcProviderArn"], "is given, but oidc is false", "Remove one of them.");
  }
}

/** Whether some group's nodes get a role that we make. */
function makesNodeRole(config: Config): boolean {
  const { iam } = config;
  return instanceGroups(config).some(
    (group) =>
      !(group.nodeRoleArn ?? iam.nodeRoleArn) &&
      !(group.type === "self-managed" && (group.instanceProfileName ?? iam.instanceProfileName)),
  );
}

function* unused(config: Config): Findings {
  const { iam, nodeGroups } = config;
  const has = (type: string) => nodeGroups.some((group) => group.type === type);
  const makesOthers =
    (builtInPools(config).length > 0 && !iam.autoModeNodeRoleArn) ||
    (usesPreset(config, "karpenter") && !iam.karpenterNodeRoleArn);
  const needs = [
    ["nodeRoleArn", instanceGroups(config).length > 0, "a managed or self-managed group"],
    ["instanceProfileName", has("self-managed"), "a self-managed group"],
    ["fargateRoleArn", has("fargate"), "a Fargate group"],
    ["autoModeNodeRoleArn", builtInPools(config).length > 0, "autoMode with a built-in node pool"],
    ["karpenterNodeRoleArn", usesPreset(config, "karpenter"), "the karpenter preset under podIdentities"],
    ["clusterPolicyArns", !iam.clusterRoleArn, "a cluster role that we make"],
    ["nodePolicyArns", makesNodeRole(config) || makesOthers, "a node role that we make"],
  ] as const;
  for (const [key, isUsed, user] of needs) {
    if (!isUsed) yield* refuseSet(iam, ["iam"], [key], `has no effect without ${user}`, "Remove it.");
  }
}

/** Add-ons are left to the checks, since only EKS knows which of them need a role. */
function* allBrought(config: Config): Findings {
  const { iam } = config;
  const lacks = (path: Path, setting: string) =>
    fault(
      path,
      `needs ${setting}, as iam.create is false`,
      "Bring it: `eks-install policy --roles` describes each role.",
    );

  if (!iam.clusterRoleArn) yield lacks(["iam"], "clusterRoleArn");
  if (builtInPools(config).length > 0 && !iam.autoModeNodeRoleArn) yield lacks(["autoMode"], "iam.autoModeNodeRoleArn");
  if (usesPreset(config, "karpenter") && !iam.karpenterNodeRoleArn) yield lacks(["iam"], "karpenterNodeRoleArn");
  if (iam.oidc && !iam.oidcProviderArn) yield lacks(["iam", "oidc"], "oidcProviderArn");
  for (const [index, group] of config.nodeGroups.entries()) {
    const at = ["nodeGroups", index];
    if (group.type === "fargate") {
      if (!(group.roleArn ?? iam.fargateRoleArn)) yield lacks(at, "roleArn or iam.fargateRoleArn");
    } else if (group.type === "self-managed") {
      if (!(group.instanceProfileName ?? iam.instanceProfileName)) yield lacks(at, "instanceProfileName");
    } else if (!(group.nodeRoleArn ?? iam.nodeRoleArn)) yield lacks(at, "nodeRoleArn, here or under iam");
  }
  for (const list of ["podIdentities", "capabilities"] as const) {
    for (const [index, { roleArn }] of (config[list] ?? []).entries())
      if (!roleArn) yield lacks([list, index], "roleArn");
  }
  const idle = ["applies to roles that we make, but iam.create is false", "Remove it."] as const;
  yield* refuseSet({ ...iam, path: iam.path !== "/" }, ["iam"], ["permissionsBoundary", "path"], ...idle);
  for (const [index, addon] of config.addons.entries()) {
    yield* refuseSet(addon, ["addons", index], ["policyArns", "policy"], ...idle);
  }
}

const FREE_TEXT = ["tags", "labels", "values", "nodeadm", "bottlerocket", "preBootstrapCommands", "requiredClaims"];
/** What may belong to another account. */
const FOREIGN = ["principal", "targetRoleArn", "kmsKeyArn"];

function* arnRules(config: Config, value: unknown, path: Path): Findings {
  if (isMap(value) || Array.isArray(value)) {
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const isFree = FREE_TEXT.includes(String(key)) || (key === "policy" && isMap(item));
      if (!isFree) yield* arnRules(config, item, [...path, key]);
    }
  }
  if (typeof value !== "string" || !value.startsWith("arn:")) return;
  const [, partition, , region, account = ""] = value.split(":");
  const expected = partitionOf(config.region);
  if (config.region && partition !== expected) {
    yield fault(path, `is in the partition ${partition}`, `In ${config.region}, an ARN starts with arn:${expected}:`);
  } else if (config.region && region && region !== config.region) {
    yield fault(path, `is in ${region}`, `Use one in the cluster's region, ${config.region}.`);
  } else if (
    config.account &&
    /^\d/.test(account) &&
    account !== config.account &&
    !FOREIGN.includes(`${path.at(-1)}`)
  ) {
    yield fault(path, `belongs to ${account}`, `Use one of the cluster's account, ${config.account}.`);
  }
}
