import { createHash, randomBytes } from "node:crypto";
import type { KubeClient } from "./client.ts";
import { type Machine, NODES, registerNode } from "./nodes.ts";
import {
  type Budget,
  COMPUTE_TYPE,
  fits,
  isDaemon,
  isReady,
  type KubeObject,
  type Node,
  type Pod,
  podPath,
  selects,
  type Workload,
} from "./objects.ts";

export const FARGATE_PROFILE = "eks.amazonaws.com/fargate-profile";

/** Compute that comes into being for a pod. */
export interface OnDemand {
  /** The Fargate profile that takes a pod. Asked once, when the pod is new, as EKS's admission webhook is. */
  profileOf(pod: Pod): string | undefined;
  /** A new Fargate or Auto Mode node for a pod that has no other. */
  machineFor(pod: Pod): Promise<Machine | undefined>;
}

export interface Snapshot {
  nodes: Node[];
  pods: Pod[];
  deployments: Workload[];
  daemonSets: Workload[];
  budgets: Budget[];
}

const ownedBy = (owner: KubeObject) => (pod: Pod) => pod.metadata.ownerReferences?.[0]?.uid === owner.metadata.uid;
const isOnDemand = (node: Node): boolean => ["fargate", "auto"].includes(node.metadata.labels?.[COMPUTE_TYPE] ?? "");
const hashOf = ({ spec }: Workload): string =>
  createHash("sha256").update(JSON.stringify(spec.template)).digest("hex").slice(0, 10);

/** Enough of the controller manager, scheduler and kubelets for Deployments, DaemonSets, budgets and eviction. */
export class Controllers {
  private readonly admitted = new Set<string | undefined>();
  private readonly owners = new Set<string | undefined>();
  /** Node uids by name: a new instance can get the address, and so the name, of the one it replaces. */
  private seenNodes = new Map<string, string | undefined>();

  constructor(
    private readonly admin: KubeClient,
    private readonly onDemand: OnDemand,
  ) {}

  /** Brings pods and statuses to rest, and returns what then exists. */
  async settle(): Promise<Snapshot> {
    const { admin } = this;
    const [nodes, pods, deployments, daemonSets, budgets] = await Promise.all([
      admin.list<Node>(NODES),
      admin.list<Pod>("/api/v1/pods"),
      admin.list<Workload>("/apis/apps/v1/deployments"),
      admin.list<Workload>("/apis/apps/v1/daemonsets"),
      admin.list<Budget>("/apis/policy/v1/poddisruptionbudgets"),
    ]);
    const now: Snapshot = { nodes, pods, deployments, daemonSets, budgets };
    await this.collect(now);
    for (const deployment of deployments) await this.scale(now, deployment);
    for (const daemonSet of daemonSets) await this.spread(now, daemonSet);
    for (const pod of now.pods) await this.run(now, pod);
    for (const node of now.nodes.filter(isOnDemand)) {
      if (now.pods.some((pod) => pod.spec.nodeName === node.metadata.name)) continue;
      await admin.remove(`${NODES}/${node.metadata.name}`);
      now.nodes = now.nodes.filter((other) => other !== node);
    }
    await this.report(now);
    return now;
  }

  private async drop(now: Snapshot, doomed: Pod[]): Promise<void> {
    await Promise.all(doomed.map((pod) => this.admin.remove(podPath(pod))));
    now.pods = now.pods.filter((pod) => !doomed.includes(pod));
  }

  /** Removes pods that were deleted or evicted, or whose node or owner has gone. */
  private async collect(now: Snapshot): Promise<void> {
    const nodes = new Map(now.nodes.map(({ metadata }) => [metadata.name, metadata.uid]));
    const uids = new Set([...now.deployments, ...now.daemonSets].map(({ metadata }) => metadata.uid));
    const doomed = now.pods.filter(({ metadata, spec: { nodeName = "" } }) => {
      const owner = metadata.ownerReferences?.[0]?.uid;
      const orphaned = this.owners.has(owner) && !uids.has(owner);
      return (
        metadata.deletionTimestamp ||
        orphaned ||
        (this.seenNodes.has(nodeName) && this.seenNodes.get(nodeName) !== nodes.get(nodeName))
      );
    });
    await this.drop(now, doomed);
    for (const uid of uids) this.owners.add(uid);
    this.seenNodes = nodes;
  }

  private async addPod(now: Snapshot, owner: Workload, kind: string, nodeName?: string): Promise<void> {
    const { name, namespace, uid } = owner.metadata;
    const { metadata, spec } = owner.spec.template;
    const ownerName = kind === "ReplicaSet" ? `${name}-${hashOf(owner)}` : name;
    const pod = await this.admin.create<Pod>(`/api/v1/namespaces/${namespace}/pods`, {
      metadata: {
        ...metadata,
        name: `${ownerName}-${randomBytes(3).toString("hex")}`,
        labels: { ...metadata.labels, "pod-template-hash": hashOf(owner) },
        ownerReferences: [{ apiVersion: "apps/v1", kind, name: ownerName, uid, controller: true }],
      },
      spec: { ...spec, nodeName: nodeName ?? spec.nodeName },
    });
    now.pods.push(pod);
  }

  private async scale(now: Snapshot, deployment: Workload): Promise<void> {
    const { replicas = 1 } = deployment.spec;
    const own = now.pods.filter(ownedBy(deployment));
    const kept = own
      .filter((pod) => pod.metadata.labels?.["pod-template-hash"] === hashOf(deployment))
      .slice(0, replicas);
    await this.drop(
      now,
      own.filter((pod) => !kept.includes(pod)),
    );
    for (let count = kept.length; count < replicas; count++) await this.addPod(now, deployment, "ReplicaSet");
  }

  private async spread(now: Snapshot, daemonSet: Workload): Promise<void> {
    const taken = new Set(now.pods.filter(ownedBy(daemonSet)).map(({ spec }) => spec.nodeName));
    for (const node of now.nodes) {
      const { name, labels } = node.metadata;
      if (taken.has(name) || isOnDemand(node) || !fits(daemonSet.spec.template.spec, labels, node.spec.taints))
        continue;
      await this.addPod(now, daemonSet, "DaemonSet", name);
    }
  }

  private async schedule(now: Snapshot, pod: Pod): Promise<void> {
    const { metadata } = pod;
    const profile = this.admitted.has(metadata.uid) ? undefined : this.onDemand.profileOf(pod);
    this.admitted.add(metadata.uid);
    if (profile) {
      metadata.labels = { ...metadata.labels, [FARGATE_PROFILE]: profile };
      await this.admin.patch(podPath(pod), { metadata: { labels: metadata.labels } });
    }
    const load = (node: Node): number =>
      now.pods.filter((other) => other.spec.nodeName === node.metadata.name && !isDaemon(other)).length;
    const candidates = metadata.labels?.[FARGATE_PROFILE] ? [] : now.nodes;
    let node = candidates
      .filter((one) => isReady(one) && !one.spec.unschedulable && fits(pod.spec, one.metadata.labels, one.spec.taints))
      .sort((a, b) => load(a) - load(b))[0];
    if (!node) {
      const machine = await this.onDemand.machineFor(pod);
      if (!machine) return;
      node = await registerNode(this.admin, machine);
      now.nodes.push(node);
      this.seenNodes.set(machine.name, node.metadata.uid);
    }
    const { name } = node.metadata;
    await this.admin.send("POST", `${podPath(pod)}/binding`, { metadata: { name: metadata.name }, target: { name } });
    pod.spec.nodeName = name;
  }

  /** A pod is ready while its node is. One that a test marked as finished stays so. */
  private async run(now: Snapshot, pod: Pod): Promise<void> {
    if (["Succeeded", "Failed"].includes(pod.status?.phase ?? "")) return;
    if (!pod.spec.nodeName) await this.schedule(now, pod);
    const node = now.nodes.find(({ metadata }) => metadata.name === pod.spec.nodeName);
    if (!node || isReady(node) === isReady(pod)) return;
    const ready = isReady(node);
    const status = {
      phase: "Running",
      conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
      containerStatuses: pod.spec.containers.map(({ name, image }) => ({ name, image, ready, state: { running: {} } })),
    };
    await this.admin.patch(`${podPath(pod)}/status`, { status });
    pod.status = status;
  }

  private async setStatus(group: string, kind: string, object: Workload | Budget, fields: object): Promise<void> {
    const { name, namespace, generation } = object.metadata;
    const status = { ...fields, observedGeneration: generation };
    const current = Object.entries(status).every(([key, value]) => (object.status?.[key] ?? 0) === value);
    if (current && !object.status?.disruptedPods) return;
    const cleared = group === "policy" ? { disruptedPods: null } : {};
    const path = `/apis/${group}/v1/namespaces/${namespace}/${kind}/${name}/status`;
    await this.admin.patch(path, { status: { ...status, ...cleared } });
    object.status = status;
  }

  private async report({ pods, deployments, daemonSets, budgets }: Snapshot): Promise<void> {
    const count = (some: Pod[]): [number, number] => [some.length, some.filter(isReady).length];
    for (const deployment of deployments) {
      const [replicas, ready] = count(pods.filter(ownedBy(deployment)));
      const status = { replicas, updatedReplicas: replicas, readyReplicas: ready, availableReplicas: ready };
      await this.setStatus("apps", "deployments", deployment, { ...status, unavailableReplicas: replicas - ready });
    }
    for (const daemonSet of daemonSets) {
      const [all, ready] = count(pods.filter(ownedBy(daemonSet)));
      const status = { desiredNumberScheduled: all, currentNumberScheduled: all, updatedNumberScheduled: all };
      await this.setStatus("apps", "daemonsets", daemonSet, { ...status, numberReady: ready, numberAvailable: ready });
    }
    for (const budget of budgets) {
      const { selector, minAvailable = 0, maxUnavailable } = budget.spec;
      const [expectedPods, currentHealthy] = count(
        pods.filter(
          ({ metadata }) => metadata.namespace === budget.metadata.namespace && selects(selector, metadata.labels),
        ),
      );
      const amount = (value: number | string): number =>
        typeof value === "number" ? value : Math.ceil((Number.parseInt(value, 10) * expectedPods) / 100);
      const desiredHealthy =
        maxUnavailable === undefined ? amount(minAvailable) : Math.max(0, expectedPods - amount(maxUnavailable));
      const disruptionsAllowed = Math.max(0, currentHealthy - desiredHealthy);
      const status = { expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed };
      await this.setStatus("policy", "poddisruptionbudgets", budget, status);
    }
  }
}
