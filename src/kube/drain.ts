import pLimit from "p-limit";
import { pollUntil } from "../aws/poll.ts";
import { Failure, Interrupted, type Problem } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { hasStatus, isPassing, type Kube, KubeError, type Pod } from "./client.ts";

interface Options {
  host: Host;
  signal: AbortSignal;
  stage: string;
  /** For each node. The default is what EKS allows a managed node. */
  timeoutSeconds?: number;
  pollSeconds?: number;
}

const DRAINING = "eks-install/draining";
const CORDONED = "The nodes stay cordoned, so they take no new pods (kubectl uncordon NODE undoes that).";
/** A pod that outlives its grace period by this much has a dead kubelet or a finalizer, and is serving nobody. */
const STUCK_MS = 60_000;

function eachOf<T, R>(items: T[], work: (item: T) => Promise<R>): Promise<R[]> {
  const limit = pLimit(10);
  return Promise.all(items.map((item) => limit(work, item)));
}

const podName = ({ metadata }: Pod): string => `${metadata.namespace}/${metadata.name}`;
const controllerOf = (pod: Pod) => pod.metadata.ownerReferences?.find((owner) => owner.controller);

/** DaemonSet and mirror pods belong to the node and go with it. */
function mustMove(pod: Pod): boolean {
  const { annotations, deletionTimestamp } = pod.metadata;
  if (controllerOf(pod)?.kind === "DaemonSet" || annotations?.["kubernetes.io/config.mirror"] !== undefined)
    return false;
  if (deletionTimestamp && Date.now() > Date.parse(deletionTimestamp) + STUCK_MS) return false;
  return pod.status?.phase !== "Succeeded" && pod.status?.phase !== "Failed";
}

/** Asks once for a pod's eviction. Returns what keeps it, if the answer was "not now". */
async function evict(kube: Kube, pod: Pod): Promise<string | undefined> {
  const { name, namespace, uid, deletionTimestamp } = pod.metadata;
  if (deletionTimestamp) return undefined;
  try {
    await kube.send("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, {
      apiVersion: "policy/v1",
      kind: "Eviction",
      metadata: { name, namespace },
      // A StatefulSet's next pod has the same name, and is already on another node.
      deleteOptions: { preconditions: { uid } },
    });
    return undefined;
  } catch (error) {
    if (!(error instanceof KubeError)) throw error;
    if (hasStatus(error, 404, 409) || /is being terminated/.test(error.message)) return undefined;
    // A pod under two budgets is answered 500 for ever.
    if (isPassing(error) || (error.status === 500 && !/more than one/.test(error.message))) return error.message;
    throw new Failure("drain-failed", `Cannot evict pod ${podName(pod)}. ${error.message}`, {
      hint: `Mend that and run the same command again. ${CORDONED}`,
      cause: error,
    });
  }
}

async function drainNode(kube: Kube, node: string, options: Options): Promise<void> {
  const { host, signal, stage, timeoutSeconds = 900, pollSeconds = 2 } = options;
  const step = { type: "step", stage, id: node, title: `draining ${node}`, typicalSeconds: 60 } as const;
  const onNode = async () =>
    (await kube.list<Pod>("/api/v1/pods", { fieldSelector: `spec.nodeName=${node}` })).filter(mustMove);

  host.notify({ ...step, status: "started" });
  const found = await onNode();
  // Only these are waited for: a pod that tolerates the cordon may be put back on the node again and again.
  const first = new Set(found.map((pod) => pod.metadata.uid));
  const unowned = found.filter((pod) => !controllerOf(pod)).map(podName);
  if (unowned.length > 0) {
    const message = `No controller will start these pods again after they leave ${node}: ${unowned.join(", ")}`;
    host.notify({ type: "note", level: "warning", message });
  }

  let warned = false;
  let problems: Problem[] | undefined;
  async function evictAll(): Promise<boolean> {
    const pods = problems ? (await onNode()).filter((pod) => first.has(pod.metadata.uid)) : found;
    const blocks = await eachOf(pods, (pod) => evict(kube, pod));
    problems = pods.map((pod, index) => ({
      where: podName(pod),
      message: blocks[index] ?? "It was evicted and is still shutting down.",
    }));
    const held = problems.find(({ message }) => /disruption budget/.test(message));
    if (held && !warned) {
      warned = true;
      const budget = /The disruption budget .*/.exec(held.message)?.[0] ?? held.message;
      host.notify({ type: "note", level: "info", message: `Waiting to evict ${held.where}. ${budget}` });
    }
    return pods.length === 0;
  }
  if (!(await pollUntil(evictAll, { intervalMs: pollSeconds * 1000, timeoutMs: timeoutSeconds * 1000, signal }))) {
    throw new Failure("drain-blocked", `Pods are still on node ${node} after ${timeoutSeconds} seconds.`, {
      problems,
      hint: `Add replicas or loosen the disruption budget, then run the same command again. ${CORDONED}`,
    });
  }
  host.notify({ ...step, status: "done" });
}

/** The label tells our cordons from those that someone else meant. */
function setCordon(kube: Kube, node: string, on: boolean): Promise<unknown> {
  const patch = { metadata: { labels: { [DRAINING]: on ? "true" : null } }, spec: { unschedulable: on } };
  return kube.send("PATCH", `/api/v1/nodes/${node}`, patch).catch((error: unknown) => {
    if (!hasStatus(error, 404)) throw error;
  });
}

/** Reopens nodes that an unfinished drain cordoned and that are to stay after all, so that pods have somewhere to go. */
export async function uncordonOthers(kube: Kube, leaving: string[]): Promise<void> {
  const [cordoned = [], ...going] = await Promise.all(
    [DRAINING, ...leaving].map((selector) => kube.listNodes(selector)),
  );
  const names = new Set(going.flat().map(({ metadata }) => metadata.name));
  await eachOf(
    cordoned.filter(({ metadata }) => !names.has(metadata.name)),
    ({ metadata }) => setCordon(kube, metadata.name, false),
  );
}

/**
 * Cordons every node that a selector matches, so that no pod moves twice, and then empties them one at a time, so that
 * a workload without a disruption budget does not lose all its replicas at once.
 */
export async function drain(kube: Kube, selectors: string[], options: Options): Promise<void> {
  const drained = new Set<string>();
  const cordon = (name: string) => setCordon(kube, name, true);
  try {
    // Listed anew after each node, since an autoscaler may answer the evictions by growing the old group.
    while (true) {
      if (options.signal.aborted) throw new Interrupted();
      const matches = await Promise.all(selectors.map((selector) => kube.listNodes(selector)));
      const nodes = matches.flat().filter((node) => !drained.has(node.metadata.name));
      const next = nodes[0]?.metadata.name;
      if (!next) return;
      const open = nodes.filter((node) => !node.spec?.unschedulable).map((node) => node.metadata.name);
      await eachOf(open, cordon);
      drained.add(next);
      await drainNode(kube, next, options);
    }
  } catch (error) {
    const said = error instanceof Failure && error.hint.includes(CORDONED);
    if (drained.size > 0 && !said) options.host.notify({ type: "note", level: "warning", message: CORDONED });
    throw error;
  }
}
