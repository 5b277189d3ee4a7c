import { unless } from "../aws/errors.ts";
import { fewAtOnce } from "../aws/few-at-once.ts";
import type { Kube, KubeNode } from "./client.ts";
import { hasStatus } from "./client.ts";

// Our own labels tell what a drain did to a node from what someone else meant, and only that is undone.
const CORDONED_BY_US = "eks-install/draining";
const EXCLUDED_BY_US = "eks-install/excluded";
/** Kubernetes' own label, by which load balancer controllers take a node out of their targets. */
const EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers";

function patchNode(
  kube: Kube,
  { metadata }: KubeNode,
  labels: Record<string, string | null>,
  spec = {},
): Promise<unknown> {
  const patching = kube.send("PATCH", `/api/v1/nodes/${metadata.name}`, { metadata: { labels }, spec });
  return unless(patching, (error) => hasStatus(error, 404));
}

export async function cordon(kube: Kube, nodes: KubeNode[]): Promise<void> {
  const open = nodes.filter((node) => !node.spec?.unschedulable);
  await fewAtOnce(open, (node) => patchNode(kube, node, { [CORDONED_BY_US]: "true" }, { unschedulable: true }));
}

export async function excludeFromLoadBalancers(kube: Kube, node: KubeNode): Promise<void> {
  if (node.metadata.labels?.[EXCLUDED] !== undefined) return;
  await patchNode(kube, node, { [EXCLUDED]: "true", [EXCLUDED_BY_US]: "true" });
}

/** Undoes what a drain did to any node. */
export async function reopenNodes(kube: Kube): Promise<void> {
  await fewAtOnce(await kube.listNodes(CORDONED_BY_US), (node) =>
    patchNode(kube, node, { [CORDONED_BY_US]: null }, { unschedulable: false }),
  );
  await fewAtOnce(await kube.listNodes(EXCLUDED_BY_US), (node) =>
    patchNode(kube, node, { [EXCLUDED]: null, [EXCLUDED_BY_US]: null }),
  );
}
