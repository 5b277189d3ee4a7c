import type { KubeClient } from "./client.ts";
import type { Labels, Node, Taint } from "./objects.ts";

/** Ready, running without a network plugin, or cut off from the control plane. */
type NodeState = "ready" | "no-cni" | "lost";

/** What a kubelet would register. */
export interface Machine {
  name: string;
  providerID: string;
  address?: string;
  labels: Labels;
  taints: Taint[];
  kubeletVersion: string;
  osImage: string;
  state: NodeState;
}

const READY_CONDITION: Record<NodeState, object> = {
  ready: { status: "True", reason: "KubeletReady", message: "kubelet is posting ready status" },
  "no-cni": {
    status: "False",
    reason: "KubeletNotReady",
    message:
      "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
      "message:Network plugin returns error: cni plugin not initialized",
  },
  lost: { status: "Unknown", reason: "NodeStatusUnknown", message: "Kubelet stopped posting node status." },
};

export const NODES = "/api/v1/nodes";

function statusOf({ state, address, name, kubeletVersion, osImage, labels }: Machine): object {
  const now = new Date().toISOString();
  return {
    conditions: [{ type: "Ready", lastHeartbeatTime: now, lastTransitionTime: now, ...READY_CONDITION[state] }],
    addresses: [...(address ? [{ type: "InternalIP", address }] : []), { type: "Hostname", address: name }],
    nodeInfo: {
      kubeletVersion,
      osImage,
      architecture: labels["kubernetes.io/arch"],
      operatingSystem: labels["kubernetes.io/os"],
      containerRuntimeVersion: "containerd://2.1.5",
    },
  };
}

export function registerNode(admin: KubeClient, machine: Machine): Promise<Node> {
  const { name, labels, taints, providerID } = machine;
  return admin.create(NODES, {
    metadata: { name, labels: { "kubernetes.io/hostname": name, ...labels } },
    spec: { providerID, taints },
    status: statusOf(machine),
  });
}

/**
 * Moves the Node objects from `known` to `wanted`, and records the result in `known`.
 * A Node that someone deleted stays deleted, since a kubelet registers only when it starts.
 */
export async function syncNodes(admin: KubeClient, known: Map<string, Machine>, wanted: Machine[]): Promise<void> {
  const ids = new Set(wanted.map(({ providerID }) => providerID));
  for (const [id, { name }] of known) {
    if (ids.has(id)) continue;
    await admin.remove(`${NODES}/${name}`);
    known.delete(id);
  }
  for (const machine of wanted) {
    const before = known.get(machine.providerID);
    if (!before) await registerNode(admin, machine);
    else if (JSON.stringify(before) !== JSON.stringify(machine)) {
      const dropped = Object.fromEntries(Object.keys(before.labels).map((key) => [key, null]));
      await admin.patch(`${NODES}/${machine.name}`, {
        metadata: { labels: { ...dropped, ...machine.labels } },
        spec: { taints: machine.taints },
      });
      await admin.patch(`${NODES}/${machine.name}/status`, { status: statusOf(machine) });
    }
    known.set(machine.providerID, machine);
  }
}
