import { randomUUID } from "node:crypto";
import type {
  AssociateAccessPolicyRequest,
  CreateAccessEntryRequest,
  DescribeAccessEntryRequest,
  DisassociateAccessPolicyRequest,
  ListAccessEntriesRequest,
  ListAssociatedAccessPoliciesRequest,
  UpdateAccessEntryRequest,
} from "@aws-sdk/client-eks";
import { nameOf } from "./account.ts";
import { found, inUse, invalid, invalidRequest, notFound } from "./errors.ts";
import { type Paged, page } from "./model.ts";
import { arnOf, type Call, type Checked, type ClusterState, type Entry, type Handlers } from "./state.ts";
import { checkedTags } from "./tags.ts";
import { liveClusterOf } from "./world.ts";

const POLICIES = [
  "AmazonEKSACKPolicy",
  "AmazonEKSAdminPolicy",
  "AmazonEKSAdminViewPolicy",
  "AmazonEKSArgoCDClusterPolicy",
  "AmazonEKSArgoCDPolicy",
  "AmazonEKSAutoNodePolicy",
  "AmazonEKSClusterAdminPolicy",
  "AmazonEKSClusterInsightsPolicy",
  "AmazonEKSEditPolicy",
  "AmazonEKSKROPolicy",
  "AmazonEKSSecretReaderPolicy",
  "AmazonEKSViewPolicy",
];

const EC2_NAME = "system:node:{{EC2PrivateDNSName}}";
const SESSION_NAME = "system:node:{{SessionName}}";
const NODE_IDENTITIES: Record<string, { username: string; kubernetesGroups: string[] }> = {
  EC2_LINUX: { username: EC2_NAME, kubernetesGroups: ["system:nodes"] },
  EC2_WINDOWS: { username: EC2_NAME, kubernetesGroups: ["eks:kube-proxy-windows", "system:nodes"] },
  EC2: { username: SESSION_NAME, kubernetesGroups: ["system:nodes"] },
  FARGATE_LINUX: { username: SESSION_NAME, kubernetesGroups: ["system:node-proxier", "system:nodes"] },
  HYBRID_LINUX: { username: SESSION_NAME, kubernetesGroups: ["system:nodes"] },
};

const RESERVED = /^(system|eks|aws|amazon|iam):/;
const PRINCIPAL = /^arn:([\w-]+):iam::(\d{12}):(root$|role|user)(\/.+)?$/;

const policyArnOf = (partition: string, name: string): string =>
  `arn:${partition}:eks::aws:cluster-access-policy/${name}`;

const usesEntries = ({ data }: ClusterState): boolean => data.accessConfig?.authenticationMode !== "CONFIG_MAP";

function defaultUsername(principalArn: string): string {
  const [, partition, account, kind] = PRINCIPAL.exec(principalArn) ?? [];
  return kind === "role"
    ? `arn:${partition}:sts::${account}:assumed-role/${nameOf(principalArn)}/{{SessionName}}`
    : principalArn;
}

function addEntry(
  cluster: ClusterState,
  input: Omit<Checked<CreateAccessEntryRequest>, "clusterName">,
  principalId?: string,
): Entry {
  const { principalArn, type = "STANDARD", kubernetesGroups = [] } = input;
  const [, , account, kind] = PRINCIPAL.exec(principalArn) ?? [];
  const clusterName = cluster.data.name;
  const data = {
    clusterName,
    principalArn,
    type,
    accessEntryArn: arnOf(
      cluster,
      `access-entry/${clusterName}/${kind}/${account}/${nameOf(principalArn)}/${randomUUID()}`,
    ),
    createdAt: new Date(),
    modifiedAt: new Date(),
    tags: checkedTags(input.tags),
    ...(NODE_IDENTITIES[type] ?? { username: input.username ?? defaultUsername(principalArn), kubernetesGroups }),
  };
  const entry: Entry = { data, principalId, policies: new Map() };
  cluster.entries.set(principalArn, entry);
  return entry;
}

/** The entry that EKS makes by itself for a principal that has none, and never removes. */
export async function ensureEntry(cluster: ClusterState, arn: string, type: string, policy?: string): Promise<void> {
  const principalArn = (await cluster.account.role(arn))?.Arn ?? arn;
  const principalId = principalArn.endsWith(":root") ? undefined : await cluster.account.principalId(principalArn);
  if (cluster.entries.has(principalArn)) return;
  const { policies } = addEntry(cluster, { principalArn, type }, principalId);
  if (!policy) return;
  const policyArn = policyArnOf(cluster.owner.partition, policy);
  const accessScope = { type: "cluster" as const, namespaces: [] };
  policies.set(policyArn, { policyArn, accessScope, associatedAt: new Date(), modifiedAt: new Date() });
}

/** A principal's entry, unless the principal has been deleted since: EKS goes by its id, not its name. */
export async function workingEntry(cluster: ClusterState, arn: string): Promise<Entry | undefined> {
  const role = await cluster.account.role(arn);
  const entry = cluster.entries.get(role?.Arn ?? arn);
  if (!entry?.principalId) return entry;
  const id = arn.includes(":role/") ? role?.RoleId : await cluster.account.principalId(arn);
  return id === entry.principalId ? entry : undefined;
}

export function clusterWithEntries(call: Call, name: string): ClusterState {
  const cluster = liveClusterOf(call, name);
  if (usesEntries(cluster)) return cluster;
  throw invalidRequest(
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
  );
}

const entryOf = (call: Call, { clusterName, principalArn }: Checked<DescribeAccessEntryRequest>): Entry =>
  found(
    clusterWithEntries(call, clusterName).entries.get(principalArn),
    "The specified principalArn could not be found. You can view your available access entries with 'list-access-entries'.",
  );

function checkIdentity(type: string, { username, kubernetesGroups = [] }: Partial<UpdateAccessEntryRequest>): void {
  if (type !== "STANDARD" && (username || kubernetesGroups.length > 0)) {
    throw invalid(`Setting the username or kubernetesGroups is not allowed when the type is "${type}".`);
  }
  const group = kubernetesGroups.find((name) => name.startsWith("system:"));
  if (group) throw invalid(`The kubernetes group name ${group} is invalid, it cannot start with system:`);
  if (RESERVED.test(username ?? "")) throw invalid(`The username ${username} starts with a reserved prefix.`);
}

export const accessHandlers: Handlers = {
  async CreateAccessEntry(input: Checked<CreateAccessEntryRequest>, call) {
    const cluster = clusterWithEntries(call, input.clusterName);
    const { principalArn, type = "STANDARD" } = input;
    const [, partition, account, kind] = PRINCIPAL.exec(principalArn) ?? [];
    if (partition !== cluster.owner.partition) throw invalid("The principalArn parameter format is not valid");
    if (type !== "STANDARD" && !NODE_IDENTITIES[type]) throw invalid(`The type ${type} is not valid.`);
    const ours = account === cluster.owner.account;
    if (type !== "STANDARD" && (kind !== "role" || !ours)) {
      throw invalid(`An access entry of type ${type} needs an IAM role of the cluster's account.`);
    }
    if (principalArn.includes(":role/aws-service-role/")) {
      throw invalid(
        "The caller is not allowed to modify access entries with a principalArn value of a Service Linked Role",
      );
    }
    checkIdentity(type, input);
    const known = ours && kind !== "root";
    const principalId = known ? await cluster.account.principalId(principalArn) : undefined;
    if (known && !principalId) throw invalid("The specified principalArn is invalid: invalid principal.");
    if (cluster.entries.has(principalArn))
      throw inUse("The specified access entry resource is already in use on this cluster.");
    return { accessEntry: addEntry(cluster, input, principalId).data };
  },

  DescribeAccessEntry: (input: Checked<DescribeAccessEntryRequest>, call) => ({
    accessEntry: entryOf(call, input).data,
  }),

  UpdateAccessEntry(input: Checked<UpdateAccessEntryRequest>, call) {
    const { data } = entryOf(call, input);
    checkIdentity(data.type, input);
    data.username = input.username ?? data.username;
    data.kubernetesGroups = input.kubernetesGroups ?? data.kubernetesGroups;
    data.modifiedAt = new Date();
    return { accessEntry: data };
  },

  DeleteAccessEntry(input: Checked<DescribeAccessEntryRequest>, call) {
    liveClusterOf(call, input.clusterName).entries.delete(entryOf(call, input).data.principalArn);
    return {};
  },

  ListAccessEntries(input: Checked<ListAccessEntriesRequest>, call) {
    const arns = [...clusterWithEntries(call, input.clusterName).entries]
      .filter(([, { policies }]) => !input.associatedPolicyArn || policies.has(input.associatedPolicyArn))
      .map(([arn]) => arn);
    return page("accessEntries", arns.sort(), input);
  },

  ListAccessPolicies: (input: Paged, { caller }) =>
    page(
      "accessPolicies",
      POLICIES.map((name) => ({ name, arn: policyArnOf(caller.partition, name) })),
      input,
    ),

  AssociateAccessPolicy(input: Checked<AssociateAccessPolicyRequest>, call) {
    const { data, policies } = entryOf(call, input);
    const { clusterName, principalArn, policyArn } = input;
    const { type, namespaces = [] } = input.accessScope;
    if (!POLICIES.some((name) => policyArnOf(call.caller.partition, name) === policyArn)) {
      throw notFound("The specified policyArn could not be found.");
    }
    if (data.type !== "STANDARD" && data.type !== "EC2") {
      throw invalid('This operation can only be performed on Access Entries with a type of "STANDARD".');
    }
    if (!type || (type === "namespace") !== namespaces.length > 0) {
      throw invalid("An accessScope of type namespace needs namespaces, and one of type cluster takes none.");
    }
    const associatedAt = policies.get(policyArn)?.associatedAt ?? new Date();
    policies.set(policyArn, { policyArn, accessScope: { type, namespaces }, associatedAt, modifiedAt: new Date() });
    return { clusterName, principalArn, associatedAccessPolicy: policies.get(policyArn) };
  },

  DisassociateAccessPolicy(input: Checked<DisassociateAccessPolicyRequest>, call) {
    if (!entryOf(call, input).policies.delete(input.policyArn))
      throw notFound("The specified policyArn could not be found.");
    return {};
  },

  ListAssociatedAccessPolicies: (input: Checked<ListAssociatedAccessPoliciesRequest>, call) => ({
    clusterName: input.clusterName,
    principalArn: input.principalArn,
    ...page("associatedAccessPolicies", [...entryOf(call, input).policies.values()], input),
  }),
};
