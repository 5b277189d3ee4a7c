/** The few fields of Kubernetes objects that the rig's controllers read. */

export type Labels = Record<string, string>;

export interface Metadata {
  name: string;
  namespace?: string;
  uid?: string;
  generation?: number;
  labels?: Labels;
  annotations?: Labels;
  deletionTimestamp?: string;
  finalizers?: string[];
  ownerReferences?: { kind: string; name: string; uid: string }[];
}

export interface KubeObject {
  metadata: Metadata;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

interface Conditions {
  conditions?: { type: string; status: string }[];
}

export interface Node extends KubeObject {
  spec: { taints?: Taint[]; unschedulable?: boolean; providerID?: string };
  status?: Conditions & { nodeInfo?: { kubeletVersion: string } };
}

interface PodSpec {
  nodeName?: string;
  nodeSelector?: Labels;
  tolerations?: Toleration[];
  containers: { name: string; image: string }[];
}

export interface Pod extends KubeObject {
  spec: PodSpec;
  status?: Conditions & { phase?: string };
}

interface Selector {
  matchLabels?: Labels;
  matchExpressions?: { key: string; operator: string; values?: string[] }[];
}

/** A Deployment or a DaemonSet. */
export interface Workload extends KubeObject {
  spec: { replicas?: number; template: { metadata: Partial<Metadata>; spec: PodSpec } };
  status?: Record<string, unknown>;
}

export interface Budget extends KubeObject {
  spec: { selector?: Selector; minAvailable?: number | string; maxUnavailable?: number | string };
  status?: Record<string, unknown>;
}

export const COMPUTE_TYPE = "eks.amazonaws.com/compute-type";

export const isReady = (object: Node | Pod): boolean =>
  object.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

export const isDaemon = (pod: Pod): boolean => pod.metadata.ownerReferences?.[0]?.kind === "DaemonSet";

export const podPath = ({ metadata }: KubeObject): string =>
  `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;

const hasLabels = (labels: Labels | undefined, wanted: Labels = {}): boolean =>
  Object.entries(wanted).every(([key, value]) => labels?.[key] === value);

export function selects(selector: Selector | undefined, labels: Labels = {}): boolean {
  if (!selector || !hasLabels(labels, selector.matchLabels)) return false;
  return (selector.matchExpressions ?? []).every(({ key, operator, values }) => {
    const found = key in labels && (!operator.endsWith("In") || values?.includes(labels[key] ?? ""));
    return Boolean(found) === (operator === "In" || operator === "Exists");
  });
}

/** Whether a pod's node selector and tolerations let it on a node. Affinity and resources are not modelled. */
export function fits(pod: PodSpec, labels: Labels | undefined, taints: Taint[] = []): boolean {
  const tolerated = (taint: Taint): boolean =>
    taint.effect === "PreferNoSchedule" ||
    (pod.tolerations ?? []).some(
      ({ key, operator, value, effect }) =>
        (!key || key === taint.key) &&
        (!effect || effect === taint.effect) &&
        (operator === "Exists" || (value ?? "") === (taint.value ?? "")),
    );
  return hasLabels(labels, pod.nodeSelector) && taints.every(tolerated);
}
