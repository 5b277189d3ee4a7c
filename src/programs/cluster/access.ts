import * as aws from "@pulumi/aws";
import { nameInArn } from "../../model/arns.ts";
import { digest, TAG } from "../../model/names.ts";
import type { AccessSpec } from "../../model/spec.ts";
import { type ClusterContext, roleOf } from "./context.ts";

type EntryArgs = Omit<aws.eks.AccessEntryArgs, "clusterName" | "tags"> & { principalArn: string };

/** A change of `revision` remakes the entry. A principal has one entry at most, so the old one goes first. */
function createEntry(context: ClusterContext, args: EntryArgs, revision: string): aws.eks.AccessEntry {
  const name = `access-${digest(args.principalArn, 12)}`;
  // An entry that was made by hand gets its first revision in place, and so keeps the policies that it has.
  const replaceOnChanges = context.sent.entriesWithoutRevision?.includes(name) ? [] : [`tags["${TAG.revision}"]`];
  return new aws.eks.AccessEntry(
    name,
    { ...args, clusterName: context.cluster.eksCluster.name, tags: context.tags({ [TAG.revision]: revision }) },
    { provider: context.provider, deleteBeforeReplace: true, replaceOnChanges },
  );
}

export function grantAccess(context: ClusterContext): void {
  for (const { principal, type, username, groups, policies } of context.spec.access) {
    // The provider keeps a user name or groups that are no longer given, so taking them away needs a new entry.
    const revision = `${username ? "named" : "unnamed"} ${groups.length > 0 ? "grouped" : "ungrouped"}`;
    const entry = createEntry(
      context,
      {
        principalArn: principal,
        ...(type ? { type } : { type: "STANDARD", userName: username, kubernetesGroups: groups }),
      },
      revision,
    );
    for (const policy of policies) associatePolicy(context, `access-${digest(principal, 12)}`, entry, policy);
  }
}

export function associatePolicy(
  { provider }: ClusterContext,
  owner: string,
  { clusterName, principalArn }: Pick<aws.eks.AccessEntry, "clusterName" | "principalArn">,
  { arn, namespaces }: AccessSpec["policies"][number],
): void {
  new aws.eks.AccessPolicyAssociation(
    `${owner}/${nameInArn(arn)}`,
    {
      clusterName,
      principalArn,
      policyArn: arn,
      accessScope: namespaces ? { type: "namespace", namespaces } : { type: "cluster" },
    },
    // Old and new are the same association to EKS: deleting second would take the new one away.
    { provider, deleteBeforeReplace: true },
  );
}

/** Declares each node role's entry, and returns a way to find it by the role's key. */
export function admitNodeRoles(context: ClusterContext): (role: string) => aws.eks.AccessEntry[] {
  const entries = new Map<string, aws.eks.AccessEntry[]>();
  for (const { key, accessEntry } of context.spec.iam.roles) {
    if (!accessEntry) continue;
    // An entry stops working when its role is deleted and made again under the same name.
    const { arn, id = "brought" } = roleOf(context.iam, key);
    entries.set(key, [createEntry(context, { principalArn: arn, type: accessEntry }, id)]);
  }
  return (role) => entries.get(role) ?? [];
}
