import type { Spec } from "../model/spec.ts";
import { type Kube, KubeError, type Pod, selectorOf } from "./client.ts";

export interface FargateLag {
  /** A label selector for each node that is older than the cluster. */
  nodes: string[];
  /** `namespace/name` of the pods on them. Only a restart moves one to the new version. */
  pods: string[];
}

/** Undefined if the API does not say. */
export async function fargateLag(kube: Kube, { nodeGroups }: Spec, version: string): Promise<FargateLag | undefined> {
  if (!nodeGroups.some(({ type }) => type === "fargate")) return { nodes: [], pods: [] };
  try {
    const [nodes, pods] = await Promise.all([
      kube.listNodes("eks.amazonaws.com/compute-type=fargate"),
      kube.list<Pod>("/api/v1/pods", { labelSelector: "eks.amazonaws.com/fargate-profile" }),
    ]);
    const old = nodes.filter(({ status }) => !status?.nodeInfo?.kubeletVersion.startsWith(`v${version}.`));
    const names = new Set(old.map(({ metadata }) => metadata.name));
    return {
      nodes: old.map(selectorOf),
      pods: pods
        .filter(({ spec }) => names.has(spec?.nodeName ?? ""))
        .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`),
    };
  } catch (error) {
    if (error instanceof KubeError) return undefined;
    throw error;
  }
}
