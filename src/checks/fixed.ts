import type { Problem } from "../model/errors.ts";
import type { Spec } from "../model/spec.ts";
import { roleArnOf, zonesOf } from "../model/spec-queries.ts";
import type { GuardInput } from "./types.ts";

/** A setting whose change would replace what it belongs to. Where `read` gives nothing, it does not apply. */
type Fixed = [setting: string, read: (spec: Spec) => string | undefined];

const made = ({ network }: Spec) => (network.kind === "made" ? network : undefined);
const brought = ({ network }: Spec) => (network.kind === "brought" ? network : undefined);

const OF_THE_VPC: Fixed[] = [
  ["network.vpcId", (spec) => brought(spec)?.vpcId ?? "a VPC made by eks-install"],
  ["network.cidr", (spec) => made(spec)?.cidr],
];

const OF_THE_CLUSTER: Fixed[] = [
  ...OF_THE_VPC,
  ["network.zones", (spec) => made(spec) && zonesOf(spec.network).sort().join(", ")],
  [
    "network.controlPlaneSubnetIds",
    (spec) => brought(spec) && `subnets in ${brought(spec)?.controlPlaneZones.join(", ")}`,
  ],
  ["network.ipFamily", (spec) => spec.ipFamily],
  ["network.dualStack", (spec) => made(spec) && String(made(spec)?.dualStack ?? false)],
  [
    "iam.clusterRoleArn",
    ({ iam }) => iam.roles.find(({ key }) => key === "cluster")?.brought?.arn ?? "a role made by eks-install",
  ],
  // A key can be added to a cluster, and then never changed or taken away.
  [
    "encryption",
    ({ encryption }) =>
      encryption === true ? "a key made by eks-install" : encryption ? encryption.kmsKeyArn : undefined,
  ],
];

const problem = (setting: string, from: string, to: string, hint?: string): Problem => ({
  code: "fixed-setting",
  where: setting,
  message: `${setting} cannot change from ${from} to ${to}: it is fixed at creation.`,
  hint: hint ?? "Put it back, or make a new cluster under another name and move the workloads there.",
});

function* differences(settings: Fixed[], previous: Spec, spec: Spec, hint?: string): Iterable<Problem> {
  for (const [setting, read] of settings) {
    const [from, to] = [read(previous), read(spec)];
    if (from !== undefined && to !== undefined && from !== to) yield problem(setting, from, to, hint);
  }
}

/** For a VPC of ours that a failed first install left behind. */
export const fixedInVpc = (previous: Spec, spec: Spec): Problem[] => [
  ...differences(
    OF_THE_VPC,
    previous,
    spec,
    "Put it back, or run destroy to remove the VPC that was made, and start again.",
  ),
];

/** Nothing binds before the control plane exists. Where EKS reports a setting, it is trusted over the record. */
export function* fixedSettings({ spec, previous, live: { cluster } }: GuardInput): Iterable<Problem> {
  if (!cluster || !previous) return;
  const liveKey = cluster.encryptionConfig?.[0]?.provider?.keyArn;
  const settings = OF_THE_CLUSTER.filter(([setting]) => setting !== "encryption" || liveKey);
  yield* differences(settings, previous, spec);
  if (liveKey && !spec.encryption) {
    yield problem(
      "encryption",
      liveKey,
      "none",
      previous.encryption ? undefined : `Set encryption.kmsKeyArn to ${liveKey}.`,
    );
  } else if (
    liveKey &&
    !previous.encryption &&
    (spec.encryption === true || (spec.encryption && spec.encryption.kmsKeyArn !== liveKey))
  ) {
    yield problem("encryption", liveKey, "another key", `Set encryption.kmsKeyArn to ${liveKey}.`);
  }

  const range = cluster.kubernetesNetworkConfig?.serviceIpv4Cidr;
  if (range && spec.serviceCidr && range !== spec.serviceCidr)
    yield problem("network.serviceCidr", range, spec.serviceCidr);

  // A role's path is part of its ARN, so every role that we made would be replaced under what uses it.
  const madeKeys = ({ iam }: Spec) => iam.roles.filter((role) => !role.brought).map((role) => role.key);
  if (previous.iam.path !== spec.iam.path && madeKeys(spec).some((key) => madeKeys(previous).includes(key))) {
    yield problem("iam.path", previous.iam.path, spec.iam.path);
    return;
  }
  for (const role of spec.iam.roles) {
    const old = previous.iam.roles.find(({ key }) => key === role.key);
    if (old && !old.brought && !role.brought && old.name !== role.name) {
      const hint = "Put it back. To rename the role, remove the entry, run up, and add it again.";
      yield problem(role.setting.replace(/roleArn$/, "roleName"), old.name, role.name, hint);
    }
  }
  const [liveRole, role] = [cluster.computeConfig?.nodeRoleArn, roleArnOf(spec, spec.autoMode?.role)];
  if (liveRole && role && liveRole !== role) yield problem("iam.autoModeNodeRoleArn", liveRole, role);
}
