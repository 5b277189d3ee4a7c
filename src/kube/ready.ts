import { pollUntil } from "../aws/poll.ts";
import type { Host } from "../model/host.ts";
import { LABEL } from "../model/names.ts";
import type { GroupSpec, LiveSizes, Spec } from "../model/spec.ts";
import { sizeOf } from "../model/spec-queries.ts";
import { isReady, type Kube, KubeError, type KubeNode, type Reach } from "./client.ts";

export interface Readiness {
  status: "ready" | "unreachable" | "denied" | "not-ready";
  groups: { name: string; ready: number; wanted: number }[];
}

const POLL_MS = 2000;
/** A new access entry, and a new endpoint's name, take a moment to be known everywhere. */
const SETTLE_MS = 20_000;

const nodeLabel = (group: GroupSpec): [key: string, value: string] =>
  group.type === "self-managed" ? [LABEL.groupId, group.id] : ["eks.amazonaws.com/nodegroup", group.physicalName];

/** Ready against wanted nodes. Fargate and Auto Mode start nodes only for pods, so they have no row. */
export function countNodes(nodes: KubeNode[], spec: Spec, sizes: LiveSizes): Readiness["groups"] {
  const ready = nodes.filter(isReady);
  return spec.nodeGroups
    .filter((group) => group.type !== "fargate")
    .map((group) => {
      const [key, value] = nodeLabel(group);
      return {
        name: group.name,
        ready: ready.filter((node) => node.metadata.labels?.[key] === value).length,
        wanted: sizeOf(group, sizes),
      };
    });
}

/** Whether the config itself explains why we are kept out, so that waiting would change nothing. */
const isExpected = (reach: Reach, { endpoint, access, creator }: Spec): boolean =>
  reach === "denied"
    ? !access.some(({ principal }) => principal === creator)
    : !endpoint.public || endpoint.allowedCidrs !== undefined;

export async function waitForNodes(
  kube: Kube,
  spec: Spec,
  sizes: LiveSizes,
  options: { host: Host; signal: AbortSignal; stage: string; timeoutSeconds?: number },
): Promise<Readiness> {
  const { host, signal, stage, timeoutSeconds = 600 } = options;
  const polling = { intervalMs: POLL_MS, timeoutMs: timeoutSeconds * 1000, signal };
  let groups = countNodes([], spec, sizes);

  let reach = "ok" as Reach;
  async function isReachKnown(): Promise<boolean> {
    reach = await kube.reachable();
    return reach === "ok" || isExpected(reach, spec);
  }
  await pollUntil(isReachKnown, { ...polling, timeoutMs: Math.min(SETTLE_MS, polling.timeoutMs) });
  if (reach !== "ok") return { status: reach, groups };

  let status: Readiness["status"] = "not-ready";
  const waiting = new Set<string>();
  async function areAllReady(): Promise<boolean> {
    try {
      groups = countNodes(await kube.listNodes(), spec, sizes);
      status = groups.every(({ ready, wanted }) => ready >= wanted) ? "ready" : "not-ready";
    } catch (error) {
      if (!(error instanceof KubeError)) throw error;
      status = error.reach;
    }
    for (const { name, ready, wanted } of groups) {
      const step = { type: "step", stage, id: name, title: `nodes of ${name}: ${ready} of ${wanted} Ready` } as const;
      if (ready < wanted) {
        waiting.add(name);
        host.notify({ ...step, status: "started", typicalSeconds: 90 });
      } else if (waiting.delete(name)) {
        host.notify({ ...step, status: "done" });
      }
    }
    return status === "ready";
  }
  await pollUntil(areAllReady, polling);
  return { status, groups };
}
