import type { Spec } from "../spec/types.ts";
import { type Kube, KubeError, type Pod } from "./client.ts";

/** Pods whose Fargate node is older than the cluster; only a restart moves them. Undefined if the API does not say. */
export async function laggingFargatePods(kube: Kube, { nodeGroups, version }: Spec): Promise<string[] | undefined> {
  if (!nodeGroups.some(({ type }) => type === "fargate")) return [];
  try {
    const [nodes, pods] = await Promise.all([
      kube.listNodes("eks.amazonaws.com/compute-type=fargate"),
      kube.list<Pod>("/api/v1/pods", { labelSelector: "eks.amazonaws.com/fargate-profile" }),
    ]);
    const old = nodes.filter(({ status }) => !status?.nodeInfo?.kubeletVersion.startsWith(`v${version}.`));
    const names = new Set(old.map(({ metadata }) => metadata.name));
    return pods
      .filter(({ spec }) => names.has(spec?.nodeName ?? ""))
      .map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
  } catch (error) {
    if (error instanceof KubeError) return undefined;
    throw error;
  }
}
