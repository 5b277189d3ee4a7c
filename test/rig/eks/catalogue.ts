import { KUBERNETES_VERSIONS } from "./versions.ts";

export interface Release {
  version: string;
  /** The Kubernetes versions that it runs on. */
  compatible: string[];
  /** Those for which it is the default. */
  defaultFor: string[];
}

export interface AddonOffer {
  name: string;
  type: string;
  owner: string;
  publisher: string;
  namespace: string;
  computeTypes: string[];
  /** Newest first. */
  releases: Release[];
  /** Service accounts that call AWS, with the names of the recommended policies. */
  identities: Record<string, string[]>;
  deployment?: { name: string; replicas: number; critical: boolean };
  daemonSet?: string;
  commercialOnly?: boolean;
}

const KUBERNETES = KUBERNETES_VERSIONS.map(({ version }) => version);

/** One default for each Kubernetes version, which also runs on the two before it and the next; and a newer release. */
function releasesFrom(major: number, firstMinor: number): Release[] {
  return [...KUBERNETES, undefined]
    .map((kubernetes, index) => ({
      version: `v${major}.${firstMinor + index}.${index % 3}-eksbuild.${1 + (index % 2)}`,
      compatible: KUBERNETES.slice(Math.max(0, index - 2), index + 2),
      defaultFor: kubernetes ? [kubernetes] : [],
    }))
    .reverse();
}

/** kube-proxy carries Kubernetes's own version, and may trail the control plane by three. */
function kubeProxyReleases(): Release[] {
  return KUBERNETES_VERSIONS.flatMap(({ version, patch }, index) => {
    const compatible = KUBERNETES.slice(index, index + 4);
    return [
      { version: `v${version}.0-eksbuild.2`, compatible, defaultFor: [version] },
      { version: `v${patch}-eksbuild.11`, compatible, defaultFor: [] },
    ];
  }).reverse();
}

const ANYWHERE = ["ec2", "fargate", "auto", "hybrid"];
const ANY_HOST = ["ec2", "auto", "hybrid"];
const COMMUNITY = { owner: "community", commercialOnly: true };

const runs = (name: string, replicas: number, critical = true) => ({ deployment: { name, replicas, critical } });

function offer(
  name: string,
  type: string,
  releases: Release[],
  computeTypes: string[],
  rest: Partial<AddonOffer>,
): AddonOffer {
  return {
    name,
    type,
    releases,
    computeTypes,
    owner: "aws",
    publisher: "eks",
    namespace: "kube-system",
    identities: {},
    ...rest,
  };
}

/** Names, namespaces, service accounts and policies are AWS's; the version numbers are only like its own. */
export const catalogue = (): AddonOffer[] => [
  offer("vpc-cni", "networking", releasesFrom(1, 18), ["ec2"], {
    daemonSet: "aws-node",
    identities: { "aws-node": ["AmazonEKS_CNI_Policy"] },
  }),
  offer("kube-proxy", "networking", kubeProxyReleases(), ["ec2", "hybrid"], { daemonSet: "kube-proxy" }),
  offer("coredns", "networking", releasesFrom(1, 10), ANYWHERE, runs("coredns", 2)),
  offer("eks-pod-identity-agent", "security", releasesFrom(1, 0), ["ec2", "hybrid"], {
    daemonSet: "eks-pod-identity-agent",
  }),
  offer("metrics-server", "observability", releasesFrom(0, 5), ANYWHERE, {
    ...COMMUNITY,
    ...runs("metrics-server", 2),
  }),
  offer("aws-ebs-csi-driver", "storage", releasesFrom(1, 56), ["ec2"], {
    ...runs("ebs-csi-controller", 2),
    daemonSet: "ebs-csi-node",
    identities: { "ebs-csi-controller-sa": ["service-role/AmazonEBSCSIDriverPolicy"] },
  }),
  offer("aws-efs-csi-driver", "storage", releasesFrom(2, 1), ["ec2", "auto"], {
    ...runs("efs-csi-controller", 2),
    daemonSet: "efs-csi-node",
    identities: { "efs-csi-controller-sa": ["service-role/AmazonEFSCSIDriverPolicy"] },
  }),
  offer("aws-fsx-csi-driver", "storage", releasesFrom(1, 4), ["ec2", "auto"], {
    ...runs("fsx-csi-controller", 2),
    daemonSet: "fsx-csi-node",
    identities: { "fsx-csi-controller-sa": ["AmazonFSxFullAccess"] },
  }),
  offer("aws-mountpoint-s3-csi-driver", "storage", releasesFrom(2, 0), ["ec2", "auto"], {
    publisher: "s3",
    daemonSet: "s3-csi-node",
    identities: { "s3-csi-driver-sa": ["AmazonS3FullAccess"] },
  }),
  offer("snapshot-controller", "storage", releasesFrom(8, 0), ANYWHERE, runs("snapshot-controller", 2)),
  offer("amazon-cloudwatch-observability", "observability", releasesFrom(5, 0), ANY_HOST, {
    ...runs("amazon-cloudwatch-observability-controller-manager", 1),
    namespace: "amazon-cloudwatch",
    daemonSet: "cloudwatch-agent",
    identities: { "cloudwatch-agent": ["CloudWatchAgentServerPolicy"] },
  }),
  offer("adot", "observability", releasesFrom(0, 141), ANYWHERE, {
    ...runs("opentelemetry-operator", 1, false),
    namespace: "opentelemetry-operator-system",
  }),
  offer("external-dns", "networking", releasesFrom(0, 16), ANYWHERE, {
    ...COMMUNITY,
    ...runs("external-dns", 1, false),
    namespace: "external-dns",
    identities: { "external-dns": ["AmazonRoute53FullAccess"] },
  }),
  offer("cert-manager", "security", releasesFrom(1, 16), ANYWHERE, {
    ...COMMUNITY,
    ...runs("cert-manager", 1, false),
    namespace: "cert-manager",
  }),
  offer("kube-state-metrics", "observability", releasesFrom(2, 14), ANYWHERE, {
    ...COMMUNITY,
    ...runs("kube-state-metrics", 1, false),
    namespace: "kube-state-metrics",
  }),
  offer("prometheus-node-exporter", "observability", releasesFrom(1, 7), ANY_HOST, {
    ...COMMUNITY,
    namespace: "prometheus-node-exporter",
    daemonSet: "prometheus-node-exporter",
  }),
  offer("eks-node-monitoring-agent", "observability", releasesFrom(1, 1), ["ec2", "hybrid"], {
    daemonSet: "eks-node-monitoring-agent",
  }),
  offer("fluent-bit", "observability", releasesFrom(4, 0), ANY_HOST, {
    ...COMMUNITY,
    namespace: "fluent-bit",
    daemonSet: "fluent-bit",
  }),
  offer("aws-guardduty-agent", "security", releasesFrom(1, 9), ["ec2", "auto"], {
    namespace: "amazon-guardduty",
    daemonSet: "aws-guardduty-agent",
  }),
  offer("kubecost_kubecost", "cost-management", releasesFrom(2, 3), ["ec2"], {
    ...runs("cost-analyzer", 1, false),
    owner: "aws-marketplace",
    publisher: "kubecost",
    namespace: "kubecost",
    commercialOnly: true,
  }),
];

export const defaultRelease = ({ releases }: AddonOffer, kubernetes: string): Release | undefined =>
  releases.find(({ defaultFor }) => defaultFor.includes(kubernetes));
