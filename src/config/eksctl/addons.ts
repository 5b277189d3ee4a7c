import { cniPermissions } from "../../model/cni-permissions.ts";
import type { Data } from "../finding.ts";
import { partitionOf } from "../partition.ts";
import { instanceGroups } from "./groups.ts";
import { controllersIn, permissions } from "./policies.ts";
import type { ClusterConfig } from "./schema.ts";
import { type Remarks, renamed, Traced } from "./trace.ts";

const NEED_NODES = ["coredns", "metrics-server"];
const CNI = "vpc-cni";
const DEFAULT_ADDONS = [CNI, "kube-proxy", ...NEED_NODES];

/**
 * The settings that give vpc-cni a role of its own, unless the file gives its service account one. Every other add-on
 * gets its recommended role without being asked.
 */
function cniPodIdentity({ iam, metadata, kubernetesNetworkConfig }: ClusterConfig): Data | undefined {
  const accounts = [
    ...(iam?.serviceAccounts ?? []).map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
    ...(iam?.podIdentityAssociations ?? []).map((entry) => `${entry.namespace}/${entry.serviceAccountName}`),
  ];
  if (accounts.includes("kube-system/aws-node")) return undefined;
  const ipFamily = kubernetesNetworkConfig?.ipFamily?.toLowerCase() ?? "ipv4";
  const { policyArns, inlinePolicies } = cniPermissions({ partition: partitionOf(metadata?.region) }, ipFamily);
  const [policy] = Object.values(inlinePolicies);
  return policy ? { policy } : { policyArns };
}

export function addons(cluster: ClusterConfig, hasCompute: boolean, remarks: Remarks): unknown[] {
  const { addons = [], addonsConfig, metadata } = cluster;
  const autoApplies = Boolean(addonsConfig?.autoApplyPodIdentityAssociations) && instanceGroups(cluster).length > 0;
  const cniRole = cniPodIdentity(cluster);
  const listed = addons.map((addon, index) => {
    const at = ["addons", index];
    if (addon.resolveConflicts?.toLowerCase() === "overwrite") {
      remarks.notes.add(
        "An add-on overwrites what is in the cluster when it is installed. Its updates keep what was edited there.",
      );
    }
    const controllers = controllersIn(addon.wellKnownPolicies);
    if (controllers.some(({ preset }) => preset)) {
      remarks.refuse([...at, "wellKnownPolicies"], "names a controller that is not an add-on", "Use attachPolicyARNs.");
    }
    const { policyArns, policy } = permissions(
      metadata?.region,
      controllers,
      addon.attachPolicyARNs,
      addon.attachPolicy,
    );
    const name = addon.name.toLowerCase();
    const namesRole = Boolean(addon.serviceAccountRoleARN ?? policyArns ?? policy);
    if (namesRole) {
      const why = "beside a role or policies of the add-on's own";
      remarks.refuseIdle(addon, at, ["useDefaultPodIdentityAssociations"], why, "Keep one of them.");
    }
    const usesDefault = !namesRole && (autoApplies || addon.useDefaultPodIdentityAssociations);
    const path = [...at, "configurationValues"];
    const settings = {
      name,
      ...renamed(addon, at, { version: "version", tags: "tags", roleArn: "serviceAccountRoleARN" }),
      irsa: new Traced(addon.serviceAccountRoleARN ? true : undefined, [...at, "serviceAccountRoleARN"]),
      values: new Traced(addon.configurationValues && remarks.embedded(addon.configurationValues, path), path),
      policyArns: new Traced(policyArns, [...at, "attachPolicyARNs"]),
      policy: new Traced(policy, [...at, "attachPolicy"]),
      ...(name === CNI && usesDefault && cniRole),
    };
    return new Traced(settings, at);
  });

  if (!hasCompute) remarks.notes.add(`The file has no nodes, so ${NEED_NODES.join(" and ")} wait until it has some.`);
  const leftOut = addonsConfig?.disableDefaultAddons ? DEFAULT_ADDONS : hasCompute ? [] : NEED_NODES;
  const implied = [
    ...leftOut.map((name) => ({ name, enabled: false })),
    ...(autoApplies && cniRole && !leftOut.includes(CNI) ? [{ name: CNI, ...cniRole }] : []),
  ];
  return [...listed, ...implied.filter(({ name }) => !addons.some((addon) => addon.name.toLowerCase() === name))];
}
