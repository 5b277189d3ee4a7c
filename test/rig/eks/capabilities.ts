import { randomUUID } from "node:crypto";
import type {
  ArgoCdConfigRequest,
  Capability,
  CreateCapabilityRequest,
  DescribeCapabilityRequest,
  ListCapabilitiesRequest,
  UpdateCapabilityRequest,
} from "@aws-sdk/client-eks";
import { clusterWithEntries, ensureEntry } from "./access.ts";
import { trusts } from "./account.ts";
import { checkName } from "./cluster-checks.ts";
import { found, inUse, invalid } from "./errors.ts";
import { page } from "./model.ts";
import { arnOf, type Checked, type ClusterState, type Handlers } from "./state.ts";
import { checkedTags } from "./tags.ts";
import { startUpdate } from "./updates.ts";
import { clusterOf } from "./world.ts";

const BASELINE_POLICY: Record<string, string> = {
  ACK: "AmazonEKSACKPolicy",
  ARGOCD: "AmazonEKSArgoCDClusterPolicy",
  KRO: "AmazonEKSKROPolicy",
};

const capabilityOf = (cluster: ClusterState, name: string): Capability =>
  found(cluster.capabilities.get(name), `No capability found for name: ${name}.`);

async function checkRole({ account }: ClusterState, roleArn: string): Promise<void> {
  if (trusts(await account.role(roleArn), "capabilities.eks.amazonaws.com", "sts:TagSession")) return;
  throw invalid(
    "The trust policy for the provided role is invalid. It must grant sts:AssumeRole and sts:TagSession to capabilities.eks.amazonaws.com",
  );
}

function describeArgoCd({ region, owner }: ClusterState, argoCd: ArgoCdConfigRequest) {
  const idcManagedApplicationArn = `arn:${owner.partition}:sso::${owner.account}:application/apl-${randomUUID()}`;
  const awsIdc = { idcRegion: region, ...argoCd.awsIdc, idcManagedApplicationArn };
  return { argoCd: { namespace: "argocd", ...argoCd, awsIdc, serverUrl: "https://argocd.invalid" } };
}

/** Capabilities run outside the cluster, so only their records and access entries exist here. */
export const capabilityHandlers: Handlers = {
  async CreateCapability(input: Checked<CreateCapabilityRequest>, call) {
    const { clusterName, capabilityName, type, roleArn, deletePropagationPolicy } = input;
    const argoCd = input.configuration?.argoCd;
    const cluster = clusterWithEntries(call, clusterName);
    checkName("capabilityName", capabilityName, 100);
    if ((type === "ARGOCD") !== Boolean(argoCd))
      throw invalid("An argoCd configuration goes with the type ARGOCD, and no other.");
    await checkRole(cluster, roleArn);
    if ([...cluster.capabilities].some(([name, other]) => name === capabilityName || other.type === type)) {
      throw inUse(`The cluster already has a capability of type ${type} or named ${capabilityName}.`);
    }
    const capability: Capability = {
      clusterName,
      capabilityName,
      type,
      roleArn,
      deletePropagationPolicy,
      arn: arnOf(cluster, `capability/${clusterName}/${type.toLowerCase()}/${capabilityName}/${randomUUID()}`),
      status: "CREATING",
      version: "1.0.0-eks-1",
      configuration: argoCd && describeArgoCd(cluster, argoCd),
      health: { issues: [] },
      tags: checkedTags(input.tags),
      createdAt: new Date(),
      modifiedAt: new Date(),
    };
    cluster.capabilities.set(capabilityName, capability);
    const reply = structuredClone({ capability });
    await call.world.later("CreateCapability", async (fails) => {
      await ensureEntry(cluster, roleArn, "STANDARD", BASELINE_POLICY[type]);
      capability.status = fails ? "CREATE_FAILED" : "ACTIVE";
    });
    return reply;
  },

  DescribeCapability: (input: Checked<DescribeCapabilityRequest>, call) => ({
    capability: capabilityOf(clusterOf(call, input.clusterName), input.capabilityName),
  }),

  ListCapabilities(input: Checked<ListCapabilitiesRequest>, call) {
    const summaries = [...clusterOf(call, input.clusterName).capabilities.values()].map(
      ({ clusterName, roleArn, configuration, tags, health, deletePropagationPolicy, ...summary }) => summary,
    );
    return page("capabilities", summaries, input);
  },

  async UpdateCapability(input: Checked<UpdateCapabilityRequest>, call) {
    const cluster = clusterWithEntries(call, input.clusterName);
    const capability = capabilityOf(cluster, input.capabilityName);
    const { capabilityName, roleArn = capability.roleArn ?? "" } = input;
    const { rbacRoleMappings: mappings, networkAccess } = input.configuration?.argoCd ?? {};
    await checkRole(cluster, roleArn);
    return startUpdate(call.world, cluster, {
      action: "UpdateCapability",
      type: "CapabilityUpdate",
      subject: capability,
      capabilityName,
      params: { RoleArn: input.roleArn, NetworkAccess: networkAccess },
      async apply() {
        await ensureEntry(cluster, roleArn, "STANDARD", BASELINE_POLICY[capability.type ?? ""]);
        Object.assign(capability, { roleArn, modifiedAt: new Date() });
        const argoCd = capability.configuration?.argoCd;
        if (!argoCd) return;
        const { addOrUpdateRoleMappings: added = [], removeRoleMappings: removed = [] } = mappings ?? {};
        const kept = (argoCd.rbacRoleMappings ?? []).filter(
          ({ role }) => ![...added, ...removed].some((one) => one.role === role),
        );
        Object.assign(
          argoCd,
          mappings && { rbacRoleMappings: [...kept, ...added] },
          networkAccess && { networkAccess },
        );
      },
    });
  },

  async DeleteCapability({ clusterName, capabilityName }: Checked<DescribeCapabilityRequest>, call) {
    const cluster = clusterOf(call, clusterName);
    const capability = capabilityOf(cluster, capabilityName);
    capability.status = "DELETING";
    await call.world.later("DeleteCapability", async (fails) => {
      if (fails) capability.status = "DELETE_FAILED";
      else cluster.capabilities.delete(capabilityName);
    });
    return { capability };
  },
};
