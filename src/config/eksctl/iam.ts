import { isDeepStrictEqual } from "node:util";
import { awsPolicy } from "../../model/policy-documents.ts";
import type { Data, Path } from "../finding.ts";
import { partitionOf } from "../partition.ts";
import { bringsRole, instanceGroups } from "./groups.ts";
import type { ClusterConfig } from "./schema.ts";
import { type Remarks, renamed, Traced } from "./trace.ts";

export function iam(cluster: ClusterConfig, remarks: Remarks): Data {
  return {
    ...renamed(cluster.iam, ["iam"], {
      clusterRoleArn: "serviceRoleARN",
      fargateRoleArn: "fargatePodExecutionRoleARN",
    }),
    ...renamed(cluster.autoModeConfig, ["autoModeConfig"], { autoModeNodeRoleArn: "nodeRoleARN" }),
    oidc: cluster.iam?.withOIDC || undefined,
    permissionsBoundary: boundary(cluster, remarks),
    clusterPolicyArns: clusterPolicies(cluster),
    nodePolicyArns: nodePolicies(cluster, remarks),
  };
}

/** Security groups for pods need this policy, which eksctl attaches unless told not to. */
function clusterPolicies({ iam, metadata }: ClusterConfig): Traced | undefined {
  if (iam?.serviceRoleARN || iam?.vpcResourceControllerPolicy === false) return undefined;
  const arn = awsPolicy({ partition: partitionOf(metadata?.region) }, "AmazonEKSVPCResourceController");
  return new Traced([arn], ["iam", "vpcResourceControllerPolicy"]);
}

/** eksctl takes one for each role, and we take one for all. */
function boundary(cluster: ClusterConfig, remarks: Remarks): Traced | undefined {
  const [first, ...others] = [
    renamed(cluster.iam, ["iam"], {
      service: "serviceRolePermissionsBoundary",
      fargate: "fargatePodExecutionRolePermissionsBoundary",
    }),
    renamed(cluster.autoModeConfig, ["autoModeConfig"], { auto: "permissionsBoundaryARN" }),
    ...instanceGroups(cluster).map(({ group, at }) =>
      renamed(group.iam, [...at, "iam"], { node: "instanceRolePermissionsBoundary" }),
    ),
  ].flatMap((found) => Object.values(found) as Traced[]);
  for (const { from } of others.filter(({ value }) => value !== first?.value)) {
    remarks.refuse(from, "differs from the file's other boundary", "Use one boundary, or bring this role.");
  }
  if (first)
    remarks.notes.add("The permissions boundary goes on every role that is made, not only on those that name it.");
  return first;
}

function nodePolicies(cluster: ClusterConfig, remarks: Remarks): Traced | undefined {
  const groups = instanceGroups(cluster).filter(({ group }) => !bringsRole(group) || group.iam?.attachPolicyARNs);
  const lists = groups.map(
    ({ group, at }) => new Traced(group.iam?.attachPolicyARNs?.toSorted(), [...at, "iam", "attachPolicyARNs"]),
  );
  const given = lists.find(({ value }) => value);
  if (given && lists.some(({ value }) => !isDeepStrictEqual(value, given.value))) {
    remarks.refuse(
      given.from,
      "differs between groups, which share a role here",
      "List the same in each, or bring roles.",
    );
  }
  if (given) remarks.notes.add("The node role has the policies that nodes need, beside those under attachPolicyARNs.");
  return given;
}

/** The groups by which aws-auth tells nodes apart, the most particular first. */
const NODE_TYPES = [
  ["eks:kube-proxy-windows", "EC2_WINDOWS"],
  ["system:node-proxier", "FARGATE_LINUX"],
  ["system:nodes", "EC2_LINUX"],
] as const;

export function access({ accessConfig, iamIdentityMappings = [] }: ClusterConfig, remarks: Remarks): Traced[] {
  const entries = (accessConfig?.accessEntries ?? []).flatMap((entry, index) => {
    const at = ["accessConfig", "accessEntries", index];
    const who = {
      ...renamed(entry, at, { principal: "principalARN", groups: "kubernetesGroups", username: "kubernetesUsername" }),
      type: entry.type === "STANDARD" ? undefined : entry.type,
    };
    const grants = (entry.accessPolicies ?? []).map(({ policyARN, accessScope }, position) => {
      const path = [...at, "accessPolicies", position];
      const namespaces = accessScope.type === "namespace" ? (accessScope.namespaces ?? []) : undefined;
      if (!namespaces && accessScope.namespaces?.length) {
        remarks.refuse([...path, "accessScope", "namespaces"], "needs `type: namespace`", "Set that, or remove them.");
      }
      return {
        policy: new Traced(policyARN, [...path, "policyARN"]),
        namespaces: new Traced(namespaces, [...path, "accessScope", "namespaces"]),
      };
    });
    return (grants.length ? grants : [{}]).map((grant) => new Traced({ ...who, ...grant }, at));
  });

  const mappings = iamIdentityMappings.flatMap((mapping, index) => {
    const { arn, groups = [], username } = mapping;
    if (mapping.noDuplicateARNs && iamIdentityMappings.slice(0, index).some((other) => other.arn === arn)) return [];
    const at = ["iamIdentityMappings", index];
    remarks.notes.add(
      "iamIdentityMappings become access entries, and system:masters the cluster administrator policy.",
    );
    const policy = groups.includes("system:masters") ? "admin" : undefined;
    const principal = new Traced(arn, [...at, "arn"]);
    if (groups.includes("system:nodes")) {
      if (!username?.startsWith("system:node:")) {
        remarks.refuseIdle(mapping, at, ["username"], "for nodes, which EKS names itself", "Remove it.");
      }
      const type = NODE_TYPES.find(([group]) => groups.includes(group))?.[1];
      const others = groups.filter(
        (name) => name !== "system:bootstrappers" && !NODE_TYPES.some(([group]) => group === name),
      );
      return new Traced({ principal, type, groups: others }, at);
    }
    return new Traced({ principal, username, policy, groups: groups.filter((name) => name !== "system:masters") }, at);
  });
  return [...entries, ...mappings];
}

export function identityProvider({ identityProviders = [] }: ClusterConfig, remarks: Remarks): Traced | undefined {
  const [first, second] = identityProviders;
  if (second) remarks.refuse(["identityProviders", 1], "is one too many", "EKS takes one identity provider.");
  if (!first) return undefined;
  const at = ["identityProviders", 0];
  const { type: _, issuerURL: _url, clientID: _id, ...same } = first;
  return new Traced({ ...same, ...renamed(first, at, { issuerUrl: "issuerURL", clientId: "clientID" }) }, at);
}

export const capabilities = ({ capabilities }: ClusterConfig, remarks: Remarks): Traced[] | undefined =>
  capabilities?.map((capability, index) => {
    const at: Path = ["capabilities", index];
    const accessPolicyArns = capability.accessPolicies?.map(({ policyARN, accessScope }, position) => {
      const path = [...at, "accessPolicies", position];
      if (accessScope.type !== "cluster" || accessScope.namespaces?.length) {
        remarks.refuse([...path, "accessScope"], "must be the cluster, with no namespaces", "Use RBAC.");
      }
      return new Traced(policyARN, [...path, "policyARN"]);
    });
    const names = {
      name: "name",
      type: "type",
      roleArn: "roleArn",
      policyArns: "attachPolicyARNs",
      tags: "tags",
    } as const;
    return new Traced({ ...renamed(capability, at, names), accessPolicyArns }, at);
  });
