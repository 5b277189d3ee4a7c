import { unless } from "../aws/errors.ts";
import { fewAtOnce } from "../aws/few-at-once.ts";
import { pollUntil } from "../aws/poll.ts";
import type { Problem } from "../model/errors.ts";
import { Failure } from "../model/errors.ts";
import type { Kube, Pod } from "./client.ts";
import { hasStatus, isReady } from "./client.ts";
import { controllerOf, isServing, podName, podsBeside, podsOf } from "./pods.ts";

export interface Waiting {
  signal: AbortSignal;
  pollSeconds?: number;
  /** How long a pod may wait for a node while nothing is starting one for it. */
  unscheduledSeconds?: number;
  /** How long it may take in all, which covers a new node, a volume's move and a large image. */
  startSeconds?: number;
}

/** The controllers that keep a number of pods running, with their names in the API. */
const REPLICATED = new Map([
  ["ReplicaSet", "replicasets"],
  ["StatefulSet", "statefulsets"],
]);

/** What Cluster Autoscaler, and Karpenter and Auto Mode, report of a pod that they are starting a node for. */
const NODE_IS_COMING = ["TriggeredScaleUp", "Nominated"];

interface Lack extends Problem {
  unscheduled?: Pod;
}

function lackOf(pod: Pod): Lack {
  const where = podName(pod);
  if (!pod.spec?.nodeName) {
    const why = pod.status?.conditions?.find(({ type }) => type === "PodScheduled")?.message ?? "";
    return { where, message: `No node takes it. ${why}`.trim(), unscheduled: pod };
  }
  const reason = pod.status?.containerStatuses?.find(({ state }) => state?.waiting)?.state?.waiting?.reason;
  return { where, message: `It is not Ready on ${pod.spec.nodeName}${reason ? `: ${reason}` : ""}.` };
}

/** What the workload of an evicted pod still lacks of what it had `before`. */
async function workloadLacks(kube: Kube, evicted: Pod, before: Pod[], now: Pod[]): Promise<Lack[]> {
  const { kind = "", name, uid = "" } = controllerOf(evicted) ?? {};
  const [had, has] = [podsOf(uid, before), podsOf(uid, now)];
  const [wasReady, isReadyNow] = [had.filter(isServing).length, has.filter(isServing).length];
  if (isReadyNow >= wasReady) return [];

  const collection = REPLICATED.get(kind);
  // The pod of a job or an operator may finish, or never be Ready, so it only has to start.
  const isUp = (pod: Pod): boolean => (collection ? isReady(pod) : pod.status?.phase !== "Pending");
  const old = new Set(had.map(({ metadata }) => metadata.uid));
  const late = has.filter((pod) => !old.has(pod.metadata.uid) && !pod.metadata.deletionTimestamp && !isUp(pod));
  if (late.length > 0 || !collection) return late.map(lackOf);

  // Either the controller has yet to make a pod, or it has been scaled down or deleted meanwhile.
  const { namespace } = evicted.metadata;
  const reading = kube.send<{ spec: { replicas: number } }>(
    "GET",
    `/apis/apps/v1/namespaces/${namespace}/${collection}/${name}`,
  );
  const wanted = (await unless(reading, (error) => hasStatus(error, 404)))?.spec.replicas ?? 0;
  if (isReadyNow >= wanted) return [];
  return [
    { where: `${namespace}/${name}`, message: `This ${kind} has ${isReadyNow} Ready pods, and had ${wasReady}.` },
  ];
}

async function isNodeComing(kube: Kube, { metadata: { namespace, uid, labels } }: Pod): Promise<boolean> {
  if (labels?.["eks.amazonaws.com/fargate-profile"]) return true;
  const events = await kube.list<{ reason: string }>(`/api/v1/namespaces/${namespace}/events`, {
    fieldSelector: `involvedObject.uid=${uid}`,
  });
  return events.some(({ reason }) => NODE_IS_COMING.includes(reason));
}

/** Waits until the workloads of these evicted pods are as well as they were, and fails if they do not get there. */
export async function waitForReplacements(kube: Kube, evicted: Pod[], before: Pod[], waiting: Waiting): Promise<void> {
  const { signal, pollSeconds = 2, unscheduledSeconds = 60, startSeconds = 600 } = waiting;
  const owned = evicted.filter((pod) => controllerOf(pod) && isServing(pod));
  const onePerWorkload = [...new Map(owned.map((pod) => [controllerOf(pod)?.uid, pod])).values()];
  const patience = Date.now() + unscheduledSeconds * 1000;
  let lacks: Lack[] = [];
  async function isDecided(): Promise<boolean> {
    const now = await podsBeside(kube, onePerWorkload);
    lacks = (await fewAtOnce(onePerWorkload, (pod) => workloadLacks(kube, pod, before, now))).flat();
    if (lacks.length === 0) return true;
    const overdue = Date.now() < patience ? [] : lacks.flatMap(({ unscheduled }) => unscheduled ?? []);
    return (await fewAtOnce(overdue, (pod) => isNodeComing(kube, pod))).includes(false);
  }
  await pollUntil(isDecided, { intervalMs: pollSeconds * 1000, timeoutMs: startSeconds * 1000, signal });
  if (lacks.length === 0) return;
  throw new Failure("pods-stranded", "Evicted pods do not come up on the other nodes, so no more were evicted.", {
    problems: lacks.map(({ where, message }) => ({ where, message })),
    hint: "Check that the nodes that stay have the labels, taints and room that these pods need, and run up again. If the pods are to stop, scale them down first or add --no-drain.",
  });
}
