import { factsOf } from "../aws/facts.ts";
import type { Aws } from "../aws/session.ts";
import type { KubernetesVersion } from "../model/facts.ts";
import { defaultAddons, pickRelease } from "./addons.ts";
import { DEFAULT_TYPES, FREE_PLAN_TYPES } from "./machines.ts";

/** What the wizard offers. */

export interface OfferedAddon {
  name: string;
  description?: string;
  needsRole: boolean;
  isDefault: boolean;
}

export interface SuggestedType {
  name: string;
  vcpus: number;
  memoryGiB: number;
  note: string;
}

/** Oldest first. */
export const kubernetesVersions = (aws: Aws): Promise<KubernetesVersion[]> => factsOf(aws).kubernetesVersions();

const NODE_AGENTS = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent", "eks-node-monitoring-agent"];

/** Built into the compute type, or unable to work on it. */
const POINTLESS: Record<string, string[]> = {
  auto: [...NODE_AGENTS, "coredns", "aws-ebs-csi-driver"],
  fargate: [...NODE_AGENTS, "aws-ebs-csi-driver", "aws-guardduty-agent"],
};

/** EKS gives only a category, such as `storage`. */
const DESCRIPTIONS = new Map([
  ["vpc-cni", "pod networking"],
  ["kube-proxy", "routes traffic to Services"],
  ["coredns", "DNS inside the cluster"],
  ["eks-pod-identity-agent", "gives pods IAM roles"],
  ["metrics-server", "kubectl top and pod autoscaling"],
  ["aws-ebs-csi-driver", "EBS volumes"],
  ["aws-efs-csi-driver", "EFS shared file systems"],
  ["aws-mountpoint-s3-csi-driver", "S3 buckets as volumes"],
  ["snapshot-controller", "volume snapshots"],
  ["amazon-cloudwatch-observability", "container logs and metrics in CloudWatch"],
  ["eks-node-monitoring-agent", "finds node faults for auto repair"],
  ["external-dns", "Route 53 records for Services and Ingresses"],
  ["cert-manager", "TLS certificates"],
]);

/** The defaults first. Marketplace add-ons need a subscription and some need values, so those are left to the file. */
export async function offeredAddons(
  aws: Aws,
  { version, nodegroupType }: { version?: string; nodegroupType: string },
): Promise<OfferedAddon[]> {
  const kubernetes = version ?? (await kubernetesVersions(aws)).find((offer) => offer.isDefault)?.version ?? "";
  const [fargate, autoPools] = [nodegroupType === "fargate", nodegroupType === "auto"];
  const defaults = defaultAddons({ ownNodes: !fargate && !autoPools, fargate, autoPools });
  return (await factsOf(aws).addons(kubernetes))
    .filter((offer) => offer.owner !== "aws-marketplace" && !pickRelease(offer)?.needsValues)
    .filter(({ name }) => !POINTLESS[nodegroupType]?.includes(name))
    .map((offer) => ({
      name: offer.name,
      description: DESCRIPTIONS.get(offer.name) ?? offer.type,
      needsRole: offer.name !== "vpc-cni" && (pickRelease(offer)?.needsRole ?? false),
      isDefault: defaults.includes(offer.name),
    }))
    .sort((a, b) => Number(b.isDefault) - Number(a.isDefault) || a.name.localeCompare(b.name));
}

const SUGGESTIONS: [note: string, bestFirst: string[]][] = [
  ["general purpose", DEFAULT_TYPES.x86_64],
  ["Graviton: cheaper, needs arm64 images", DEFAULT_TYPES.arm64],
  ["burstable, for trying things out", ["t3.medium"]],
  ["general purpose, larger", ["m7i.xlarge", "m6i.xlarge", "m5.xlarge"]],
  ["more CPU", ["c7i.xlarge", "c6i.xlarge", "c5.xlarge"]],
  ["more memory", ["r7i.large", "r6i.large", "r5.large"]],
  ["NVIDIA GPU", ["g6.xlarge", "g5.xlarge", "g4dn.xlarge"]],
];

const FREE_PLAN_SUGGESTIONS = FREE_PLAN_TYPES.x86_64.map((name): (typeof SUGGESTIONS)[number] => [
  "on AWS's free plan",
  [name],
]);

/** For each kind of use the best type that the region has, with the usual default first. */
export async function suggestedInstanceTypes(aws: Aws): Promise<SuggestedType[]> {
  const facts = factsOf(aws);
  const kinds = (await facts.freePlanTypes()) ? FREE_PLAN_SUGGESTIONS : SUGGESTIONS;
  const suggestions = await Promise.all(
    kinds.map(async ([note, names]) => {
      for (const name of names) {
        const type = await facts.instanceType(name);
        if (type) return [{ name, vcpus: type.vcpus, memoryGiB: type.memoryGiB, note }];
      }
      return [];
    }),
  );
  return suggestions.flat();
}
