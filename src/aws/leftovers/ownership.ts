export type Tags = Record<string, string | undefined>;

/** Tags whose value is the name of the cluster that a resource was made for. */
export const CLUSTER_NAME_TAG = {
  loadBalancerController: "elbv2.k8s.aws/cluster",
  /** Set by Karpenter too. */
  autoMode: "eks:eks-cluster-name",
  eks: "aws:eks:cluster-name",
  nodeGroup: "eks:cluster-name",
  cni: "cluster.k8s.amazonaws.com/name",
  karpenter: "karpenter.k8s.aws/cluster",
  ebsCsi: "ebs.csi.aws.com/cluster-name",
  legacy: "KubernetesCluster",
} as const;

export const GUARDDUTY_TAG = "GuardDutyManaged";

const LIFECYCLE_PREFIX = "kubernetes.io/cluster/";

/** Its value is `owned` or `shared`. The cloud provider, the EBS driver, Karpenter and EKS set it. */
export const lifecycleTag = (name: string): string => `${LIFECYCLE_PREFIX}${name}`;

/** Whether the tags give a resource to this cluster and to no other. */
export function isOwned(tags: Tags, name: string): boolean {
  const claims = [
    ...Object.values(CLUSTER_NAME_TAG).flatMap((key) => (key in tags ? [tags[key] === name] : [])),
    ...Object.keys(tags)
      .filter((key) => key.startsWith(LIFECYCLE_PREFIX))
      .map((key) => key === lifecycleTag(name) && tags[key] === "owned"),
  ];
  return claims.length > 0 && claims.every(Boolean);
}
