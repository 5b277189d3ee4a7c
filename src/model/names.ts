import { createHash } from "node:crypto";

/** Names are stored in users' state and accounts: nothing in this file may change its result. */
interface ClusterId {
  name: string;
  region: string;
}

export const TAG = {
  /** On everything that we make; the value is the cluster's name. */
  cluster: "eks-install:cluster",
  /** Beside it, since IAM is global. */
  region: "eks-install:region",
  /** On the cluster: where its state is. */
  state: "eks-install:state",
  /** On a node group and its auto scaling group: the group's name in the config. */
  group: "eks-install:group",
  /** On a self-managed group's auto scaling group: the Kubernetes version of its nodes. */
  version: "eks-install:version",
  /** On an access entry: a change remakes the entry. */
  revision: "eks-install:revision",
} as const;

/** On a self-managed group's nodes, which EKS does not label. */
export const LABEL = { group: "eks-install/group", groupId: "eks-install/group-id" } as const;

export const ownershipTags = ({ name, region }: ClusterId): Record<string, string> => ({
  [TAG.cluster]: name,
  [TAG.region]: region,
});

/** Kubernetes' own tag, `owned` or `shared`. EKS, the cloud provider, the EBS driver and Karpenter set it. */
export const clusterTag = (name: string): string => `kubernetes.io/cluster/${name}`;

/** Tags whose value is the name of the cluster that a resource was made for. */
export const CLUSTER_NAME_TAG = {
  loadBalancerController: "elbv2.k8s.aws/cluster",
  /** Set by Karpenter too. */
  autoMode: "eks:eks-cluster-name",
  eks: "aws:eks:cluster-name",
  nodeGroup: "eks:cluster-name",
  cni: "cluster.k8s.amazonaws.com/name",
  ebsCsi: "ebs.csi.aws.com/cluster-name",
  legacy: "KubernetesCluster",
} as const;

export const GUARDDUTY_TAG = "GuardDutyManaged";

/** Karpenter starts nodes in the subnets, and with the security groups, that have this tag. */
export const KARPENTER_DISCOVERY_TAG = "karpenter.sh/discovery";

export const KARPENTER_POOL_TAG = "karpenter.sh/nodepool";

export const digest = (text: string, length = 6): string =>
  createHash("sha256").update(text).digest("hex").slice(0, length);

/** Cuts a name to `limit` characters, keeping different names different. */
export const shorten = (name: string, limit: number): string =>
  name.length <= limit ? name : `${name.slice(0, limit - 7)}-${digest(name)}`;

/** Starts every physical name that we choose, so that a policy can scope to it. At most 40 characters. */
export const namePrefix = ({ name, region }: ClusterId): string =>
  `eks-install-${name.slice(0, 20)}-${digest(`${region}/${name}`)}-`;

export const physicalName = (cluster: ClusterId, key: string, limit = 64): string =>
  shorten(`${namePrefix(cluster)}${key}`, limit);

/** The physical name of a new group. */
export const groupName = (cluster: ClusterId, group: { id: string; type: string }): string =>
  group.type === "self-managed" ? physicalName(cluster, group.id, 128) : shorten(group.id, 63);

export const stateBucket = (account: string, region: string): string => `eks-install-${account}-${region}`;

export const logGroupName = (name: string): string => `/aws/eks/${name}/cluster`;
