import type { AddonIssue } from "@aws-sdk/client-eks";
import type { KubeClient } from "../kube/client.ts";
import type { Snapshot } from "../kube/controllers.ts";
import type { Labels, Toleration } from "../kube/objects.ts";
import type { AddonOffer } from "./catalogue.ts";

/** The values that decide where an add-on's Deployment runs. */
export interface Placement {
  replicaCount?: number;
  replicas?: number;
  nodeSelector?: Labels;
  tolerations?: Toleration[];
  controller?: Placement;
}

const apps = (namespace: string, kind: string): string => `/apis/apps/v1/namespaces/${namespace}/${kind}`;
const budgets = (namespace: string): string => `/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`;

export async function installWorkloads(
  admin: KubeClient,
  offer: AddonOffer,
  namespace: string,
  version: string,
  values: Placement = {},
): Promise<void> {
  const selectorOf = (name: string) => ({
    matchLabels:
      name === "coredns"
        ? { "k8s-app": "kube-dns", "eks.amazonaws.com/component": name }
        : { "k8s-app": name, "app.kubernetes.io/name": offer.name },
  });
  const specOf = (name: string, pod: object) => ({
    selector: selectorOf(name),
    template: {
      metadata: { labels: selectorOf(name).matchLabels },
      spec: { containers: [{ name, image: `eks/${offer.name}:${version}` }], ...pod },
    },
  });
  await admin.apply("/api/v1/namespaces", { metadata: { name: namespace } });
  if (offer.daemonSet) {
    const spec = specOf(offer.daemonSet, {
      tolerations: [{ operator: "Exists" }],
      nodeSelector: { "kubernetes.io/os": "linux" },
    });
    await admin.apply(apps(namespace, "daemonsets"), { metadata: { name: offer.daemonSet }, spec });
  }
  if (!offer.deployment) return;
  const { name, critical } = offer.deployment;
  const placement = values.controller ?? values;
  const replicas = placement.replicaCount ?? placement.replicas ?? offer.deployment.replicas;
  const tolerations = placement.tolerations ?? (critical ? [{ key: "CriticalAddonsOnly", operator: "Exists" }] : []);
  const spec = specOf(name, { tolerations, nodeSelector: { "kubernetes.io/os": "linux", ...placement.nodeSelector } });
  // Replaced whole, since a merge would keep the node selectors of earlier values.
  await admin.remove(`${apps(namespace, "deployments")}/${name}`);
  await admin.create(apps(namespace, "deployments"), { metadata: { name }, spec: { ...spec, replicas } });
  if (offer.deployment.replicas > 1) {
    await admin.apply(budgets(namespace), { metadata: { name }, spec: { maxUnavailable: 1, selector: spec.selector } });
  }
}

export async function removeWorkloads(
  admin: KubeClient,
  { daemonSet, deployment }: AddonOffer,
  namespace: string,
): Promise<void> {
  if (daemonSet) await admin.remove(`${apps(namespace, "daemonsets")}/${daemonSet}`);
  if (!deployment) return;
  await admin.remove(`${apps(namespace, "deployments")}/${deployment.name}`);
  await admin.remove(`${budgets(namespace)}/${deployment.name}`);
}

export function workloadIssue(
  { deployment }: AddonOffer,
  namespace: string,
  snapshot: Snapshot,
): AddonIssue | undefined {
  if (!deployment) return undefined;
  const live = snapshot.deployments.find(
    ({ metadata }) => metadata.name === deployment.name && metadata.namespace === namespace,
  );
  if (!live) return { code: "K8sResourceNotFound", message: `deployments.apps "${deployment.name}" not found` };
  if (!live.status?.unavailableReplicas) return undefined;
  const { length } = snapshot.nodes;
  const reason = length === 0 ? "no nodes available to schedule pods" : `0/${length} nodes are available`;
  return {
    code: "InsufficientNumberOfReplicas",
    message: live.status.readyReplicas
      ? "The add-on is unhealthy because it doesn't have the desired number of replicas."
      : `The add-on is unhealthy because all deployments have all pods unscheduled ${reason}`,
  };
}
