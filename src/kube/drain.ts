import { fewAtOnce } from "../aws/few-at-once.ts";
import { pollUntil } from "../aws/poll.ts";
import type { Problem } from "../model/errors.ts";
import { Failure, Interrupted } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import type { Kube, KubeNode, Pod } from "./client.ts";
import { hasStatus, isPassing, KubeError } from "./client.ts";
import { cordon, excludeFromLoadBalancers, reopenNodes } from "./cordon.ts";
import { controllerOf, isServing, podName, podsBeside, podsOf, podsToMove } from "./pods.ts";
import type { Waiting } from "./replacements.ts";
import { waitForReplacements } from "./replacements.ts";

interface Options extends Waiting {
  host: Host;
  stage: string;
  /** Whether the user has agreed to lose this pod, which no controller will start again. */
  mayLose(pod: string): boolean;
  /** For each round of evictions. The default is what EKS allows a managed node. */
  timeoutSeconds?: number;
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
      hint: `Mend that and run the same command again.`,
      cause: error,
    });
  }
}

/** Evicts these pods within their disruption budgets, and waits until they have gone. */
async function evictAll(kube: Kube, node: string, batch: Pod[], options: Options): Promise<void> {
  const { host, signal, timeoutSeconds = 900, pollSeconds = 2 } = options;
  const uids = new Set(batch.map((pod) => pod.metadata.uid));
  let warned = false;
  let problems: Problem[] | undefined;
  async function haveGone(): Promise<boolean> {
    const pods = problems ? (await podsToMove(kube, node)).filter((pod) => uids.has(pod.metadata.uid)) : batch;
    const blocks = await fewAtOnce(pods, (pod) => evict(kube, pod));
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
  const intervalMs = pollSeconds * 1000;
  if (
    await pollUntil(haveGone, { firstIntervalMs: intervalMs / 8, intervalMs, timeoutMs: timeoutSeconds * 1000, signal })
  )
    return;
  throw new Failure("drain-blocked", `Pods are still on node ${node} after ${timeoutSeconds} seconds.`, {
    problems,
    hint: "Add replicas or loosen the disruption budget, then run the same command again.",
  });
}

/** Of each workload, one pod or a quarter of those that are Ready, as in a rolling update. */
function nextBatch(waiting: Pod[], neighbours: Pod[]): Pod[] {
  const room = new Map<string, number>();
  return waiting.filter((pod) => {
    const owner = controllerOf(pod)?.uid;
    if (!owner || !isServing(pod)) return true;
    const left = room.get(owner) ?? Math.max(1, Math.floor(podsOf(owner, neighbours).filter(isServing).length / 4));
    room.set(owner, left - 1);
    return left > 0;
  });
}

async function drainNode(kube: Kube, node: KubeNode, options: Options): Promise<void> {
  const { host, stage, signal, mayLose } = options;
  const { name } = node.metadata;
  const step = { type: "step", stage, id: name, title: `draining ${name}`, typicalSeconds: 60 } as const;
  host.notify({ ...step, status: "started" });
  // Only these are waited for: a pod that tolerates the cordon may be put back on the node again and again.
  let waiting = await podsToMove(kube, name);
  const unagreed = waiting.filter((pod) => !controllerOf(pod) && !mayLose(podName(pod)));
  if (unagreed.length > 0) {
    throw new Failure("drain-blocked", `Node ${name} has pods that no controller would start again.`, {
      problems: unagreed.map((pod) => ({ message: podName(pod) })),
      hint: "Move or delete them and run the same command again, or add --allow-removals.",
    });
  }

  await excludeFromLoadBalancers(kube, node);
  while (waiting.length > 0) {
    if (signal.aborted) throw new Interrupted();
    const before = await podsBeside(kube, waiting);
    const batch = nextBatch(waiting, before);
    await evictAll(kube, name, batch, options);
    await waitForReplacements(kube, batch, before, options);
    waiting = waiting.filter((pod) => !batch.includes(pod));
  }
  host.notify({ ...step, status: "done" });
}

/**
 * Cordons every node that a selector matches, so that no pod moves twice, and then empties them one at a time. It goes on
 * only while the evicted pods come up elsewhere. If it stops for any reason, it reopens the nodes.
 */
export async function drain(kube: Kube, selectors: string[], options: Options): Promise<void> {
  const drained = new Set<string>();
  try {
    // Listed anew after each node, since an autoscaler may answer the evictions by growing the old group.
    while (true) {
      if (options.signal.aborted) throw new Interrupted();
      const matches = await Promise.all(selectors.map((selector) => kube.listNodes(selector)));
      const nodes = matches.flat().filter((node) => !drained.has(node.metadata.name));
      const [next] = nodes;
      if (!next) return;
      drained.add(next.metadata.name);
      await cordon(kube, nodes);
      await drainNode(kube, next, options);
    }
  } catch (error) {
    const message = await reopenNodes(kube).then(
      () => "The drain has stopped, and its nodes are open again.",
      () => "The drain has stopped, and its nodes could not be reopened. The next up does that.",
    );
    options.host.notify({ type: "note", level: "warning", message });
    throw error;
  }
}
