import { fewAtOnce } from "../aws/few-at-once.ts";
import { unique } from "../model/values.ts";
import type { Kube, Pod } from "./client.ts";
import { isReady } from "./client.ts";

/** A pod that outlives its grace period by this much has a dead kubelet or a finalizer, and is serving nobody. */
const STUCK_MS = 60_000;

export const podName = ({ metadata }: Pod): string => `${metadata.namespace}/${metadata.name}`;

export const controllerOf = (pod: Pod) => pod.metadata.ownerReferences?.find((owner) => owner.controller);

export const isServing = (pod: Pod): boolean => isReady(pod) && !pod.metadata.deletionTimestamp;

export const podsOf = (controllerUid: string, pods: Pod[]): Pod[] =>
  pods.filter((pod) => controllerOf(pod)?.uid === controllerUid);

/** DaemonSet and mirror pods belong to the node and go with it. */
function mustMove(pod: Pod): boolean {
  const { annotations, deletionTimestamp } = pod.metadata;
  if (controllerOf(pod)?.kind === "DaemonSet" || annotations?.["kubernetes.io/config.mirror"] !== undefined)
    return false;
  if (deletionTimestamp && Date.now() > Date.parse(deletionTimestamp) + STUCK_MS) return false;
  return pod.status?.phase !== "Succeeded" && pod.status?.phase !== "Failed";
}

export const podsToMove = async (kube: Kube, node: string): Promise<Pod[]> =>
  (await kube.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${node}` })).filter(mustMove);

/** All the pods in the namespaces of these. */
export async function podsBeside(kube: Kube, pods: Pod[]): Promise<Pod[]> {
  const namespaces = unique(pods.map(({ metadata }) => metadata.namespace));
  return (await fewAtOnce(namespaces, (name) => kube.list<Pod>(`/api/v1/namespaces/${name}/pods`))).flat();
}

/** The names of the pods on these nodes that no controller would start again. */
export async function podsWithoutController(kube: Kube, selectors: string[]): Promise<string[]> {
  const nodes = (await fewAtOnce(selectors, (selector) => kube.listNodes(selector))).flat();
  const pods = (await fewAtOnce(nodes, ({ metadata }) => podsToMove(kube, metadata.name))).flat();
  return pods.filter((pod) => !controllerOf(pod)).map(podName);
}
