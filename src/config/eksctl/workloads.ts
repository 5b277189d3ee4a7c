import { quote } from "shlex";
import { type Data, type Path, pathText } from "../finding.ts";
import { instanceGroups } from "./groups.ts";
import { controllersIn, permissions } from "./policies.ts";
import type { ClusterConfig } from "./schema.ts";
import { type Remarks, renamed, Traced } from "./trace.ts";

interface Identity {
  at: Path;
  namespace?: string;
  serviceAccount?: string;
  wellKnown?: Record<string, boolean | undefined>;
  arns: Traced;
  policy: Traced;
  rest: Data;
}

function declared({ iam }: ClusterConfig, { notes }: Remarks): Identity[] {
  const create = (at: Path, namespace = "", name = "") =>
    notes.add(
      `${pathText(at)}: create the service account once the cluster is up: kubectl create serviceaccount -n ${quote(namespace)} ${quote(name)}`,
    );
  const accounts = (iam?.serviceAccounts ?? []).map((account, index): Identity => {
    const at = ["iam", "serviceAccounts", index];
    const { name, namespace = "default" } = account.metadata;
    if (!account.roleOnly) create(at, namespace, name);
    const names = {
      roleArn: "attachRoleARN",
      roleName: "roleName",
      permissionsBoundary: "permissionsBoundary",
    } as const;
    return {
      at,
      namespace,
      serviceAccount: name,
      wellKnown: account.wellKnownPolicies,
      arns: new Traced(account.attachPolicyARNs, [...at, "attachPolicyARNs"]),
      policy: new Traced(account.attachPolicy, [...at, "attachPolicy"]),
      rest: { irsa: true, ...renamed(account, at, names) },
    };
  });
  const associations = (iam?.podIdentityAssociations ?? []).map((association, index): Identity => {
    const at = ["iam", "podIdentityAssociations", index];
    const { namespace, serviceAccountName: serviceAccount } = association;
    if (association.createServiceAccount) create(at, namespace, serviceAccount);
    return {
      at,
      namespace,
      serviceAccount,
      wellKnown: association.wellKnownPolicies,
      arns: new Traced(association.permissionPolicyARNs, [...at, "permissionPolicyARNs"]),
      policy: new Traced(association.permissionPolicy, [...at, "permissionPolicy"]),
      rest: {
        irsa: false,
        ...renamed(association, at, {
          roleArn: "roleARN",
          roleName: "roleName",
          permissionsBoundary: "permissionsBoundaryARN",
          targetRoleArn: "targetRoleARN",
          disableSessionTags: "disableSessionTags",
        }),
      },
    };
  });
  return [...accounts, ...associations];
}

/** What eksctl would put on the node role, for every pod to use, goes to the one controller that needs it. */
function fromNodePolicies(cluster: ClusterConfig, identities: Identity[], { notes }: Remarks): Data[] {
  const served = controllersIn(...identities.map(({ wellKnown }) => wellKnown));
  return controllersIn(...instanceGroups(cluster).map(({ group }) => group.iam?.withAddonPolicies))
    .filter((controller) => !served.includes(controller))
    .filter(({ addon }) => !cluster.addons?.some(({ name }) => name.toLowerCase() === addon))
    .map((controller) => {
      const { preset, account } = controller;
      const holder = account ? `the service account ${account.namespace}/${account.serviceAccount}` : preset;
      notes.add(`withAddonPolicies: ${holder} gets a role of its own; eksctl would give its permissions to every pod.`);
      return { preset, ...account, ...permissions(cluster.metadata?.region, [controller]) };
    });
}

export function podIdentities(cluster: ClusterConfig, remarks: Remarks): unknown[] {
  const identities = declared(cluster, remarks);
  const own = identities.map(({ at, namespace, serviceAccount, wellKnown, arns, policy, rest }) => {
    const controllers = controllersIn(wellKnown);
    const [preset, second] = controllers.flatMap((controller) => controller.preset ?? []);
    if (second)
      remarks.refuse([...at, "wellKnownPolicies"], `has both ${preset} and ${second}`, "Give each an account.");
    const all = permissions(cluster.metadata?.region, controllers, arns.value as string[], policy.value as Data);
    const granted = { policyArns: new Traced(all.policyArns, arns.from), policy: new Traced(all.policy, policy.from) };
    return new Traced({ preset, namespace, serviceAccount, ...granted, ...rest }, at);
  });
  return [...own, ...fromNodePolicies(cluster, identities, remarks), ...karpenter(cluster, remarks)];
}

function karpenter({ karpenter }: ClusterConfig, { notes }: Remarks): Traced[] {
  if (!karpenter) return [];
  notes.add(
    "karpenter: its roles and queue are made; install it with the Helm command printed at the end, for 1.0 or later.",
  );
  const chartVersion = new Traced(karpenter.version?.replace(/^v/, ""), ["karpenter", "version"]);
  return [new Traced({ preset: "karpenter", namespace: "karpenter", chartVersion }, ["karpenter"])];
}
