import { pause } from "../aws/poll.ts";
import type { Host } from "../model/host.ts";
import { groupName, LABEL } from "../model/names.ts";
import type { GroupSpec, LiveSizes, Spec } from "../model/spec.ts";
import { sizeOf } from "../model/spec-queries.ts";
import { isReady, type Kube, KubeError, type KubeNode, type Reach } from "./client.ts";

export interface Readiness {
  status: "ready" | "unreachable" | "denied" | "not-ready";
  groups: { name: string; ready: number; wanted: number }[];
}

type Group = Pick<GroupSpec, "id" | "type">;
type Cluster = Pick<Spec, "name" | "region">;

const POLL_MS = 2000;
/** A new access entry, and a new endpoint's name, take a moment to be known everywhere. */
const SETTLE_MS = 20_000;

const nodeLabel = (cluster: Cluster, group: Group): [key: string, value: string] =>
  group.type === "self-managed"
    ? [LABEL.groupId, group.id]
    : ["eks.amazonaws.com/nodegroup", groupName(cluster, group)];

/** Ready against wanted nodes. Fargate and Auto Mode start nodes only for pods, so they have no row. */
export function countNodes(nodes: KubeNode[], spec: Spec, sizes: LiveSizes): Readiness["groups"] {
  const ready = nodes.filter(isReady);
  return spec.nodeGroups
    .filter((group) => group.type !== "fargate")
    .map((group) => {
      const [key, value] = nodeLabel(spec, group);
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
  const started = Date.now();
  const timeout = timeoutSeconds * 1000;
  const isPast = (ms: number) => Date.now() - started >= ms;
  let groups = countNodes([], spec, sizes);

  for (let reach = await kube.reachable(); reach !== "ok"; reach = await kube.reachable()) {
    if (isExpected(reach, spec) || isPast(Math.min(SETTLE_MS, timeout))) return { status: reach, groups };
    await pause(POLL_MS, signal);
  }

  const waiting = new Set<string>();
  for (; ; await pause(POLL_MS, signal)) {
    let status: Readiness["status"] = "not-ready";
    try {
      groups = countNodes(await kube.listNodes(), spec, sizes);
      if (groups.every(({ ready, wanted }) => ready >= wanted)) status = "ready";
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
    if (status === "ready" || isPast(timeout)) return { status, groups };
  }
}
