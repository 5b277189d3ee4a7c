/** The two clusters that are measured, in terms that both tools can take. */
export interface Shape {
  groups: number;
  addons: string[];
  viewers: number;
}

export type Size = keyof typeof SHAPES;

export const BEFORE_COMPUTE = ["vpc-cni", "kube-proxy", "eks-pod-identity-agent"];
const DEFAULT_ADDONS = [...BEFORE_COMPUTE, "coredns", "metrics-server"];
const MORE_ADDONS = [
  "aws-ebs-csi-driver",
  "aws-efs-csi-driver",
  "amazon-cloudwatch-observability",
  "external-dns",
  "snapshot-controller",
  "eks-node-monitoring-agent",
  "cert-manager",
  "kube-state-metrics",
  "prometheus-node-exporter",
  "fluent-bit",
];

export const SHAPES = {
  small: { groups: 1, addons: DEFAULT_ADDONS, viewers: 0 },
  large: { groups: 30, addons: [...DEFAULT_ADDONS, ...MORE_ADDONS], viewers: 200 },
} satisfies Record<string, Shape>;

/** Each `revision` changes one label of the first group. */
export function groupsOf({ groups }: Shape, revision: number) {
  return Array.from({ length: groups }, (_, index) => ({
    name: `group-${index}`,
    instanceTypes: ["m7i.large"],
    min: 1,
    max: 4,
    desired: groups === 1 ? 2 : 1,
    labels: { revision: `r${index === 0 ? revision : 0}` },
  }));
}

export const viewerNames = ({ viewers }: Shape): string[] =>
  Array.from({ length: viewers }, (_, index) => `viewer-${index}`);

export const viewerArns = (shape: Shape, account: string): string[] =>
  viewerNames(shape).map((name) => `arn:aws:iam::${account}:role/${name}`);

/** One tool, set up for one cluster. */
export interface Contender {
  cluster: string;
  /** Where its commands run. */
  cwd: string;
  /** Changes one label in its configuration. */
  relabel(): void;
  countResources(): Promise<number>;
}
