import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { request } from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { TLSSocket } from "node:tls";
import { proxyAgentFor } from "../aws/proxy.ts";
import type { Aws } from "../aws/session.ts";
import { Failure, messageOf } from "../model/errors.ts";
import { makeToken } from "./token.ts";

interface Metadata {
  name: string;
  uid: string;
  namespace?: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  ownerReferences?: { kind: string; name: string; uid: string; controller?: boolean }[];
  deletionTimestamp?: string;
}

export interface KubeNode {
  metadata: Metadata;
  spec?: { unschedulable?: boolean; providerID?: string };
  status?: {
    conditions?: { type: string; status: string; reason?: string; message?: string }[];
    nodeInfo?: { kubeletVersion: string };
  };
}

export interface Pod {
  metadata: Metadata;
  spec?: { nodeName?: string };
  status?: {
    phase?: string;
    conditions?: { type: string; status: string; message?: string }[];
    containerStatuses?: { state?: { waiting?: { reason?: string } } }[];
  };
}

export type Reach = "ok" | "unreachable" | "denied";

export interface Kube {
  /** Passing faults are retried, except for a POST. Rejects with a KubeError for any reply but a success. */
  send<T>(method: "GET" | "POST" | "PATCH", path: string, body?: unknown): Promise<T>;
  /** Every page of a collection, with passing faults retried. */
  list<T>(path: string, query?: Record<string, string>): Promise<T[]>;
  listNodes(labelSelector?: string): Promise<KubeNode[]>;
  /** Whether we can list nodes. */
  reachable(): Promise<Reach>;
}

/** A failed call. `status` is absent when no reply came. */
export class KubeError extends Failure {
  readonly status?: number;
  readonly reach: Exclude<Reach, "ok">;

  constructor(message: string, status?: number, cause?: unknown) {
    const denied = status === 401 || status === 403;
    super("kubernetes-api", `The Kubernetes API ${status ? `answered ${status}` : "did not answer"}: ${message}`, {
      hint: denied
        ? "Use a principal that has an admin access entry on the cluster."
        : "Check that this machine can reach the cluster's endpoint, and run the same command again.",
      cause,
    });
    this.status = status;
    this.reach = denied ? "denied" : "unreachable";
  }
}

export const hasStatus = (error: unknown, ...statuses: (number | undefined)[]): boolean =>
  error instanceof KubeError && statuses.includes(error.status);

/** No reply, a busy server, or one that EKS is replacing. */
export const isPassing = (error: unknown): boolean => hasStatus(error, undefined, 429, 502, 503, 504);

export const isReady = (nodeOrPod: KubeNode | Pod): boolean =>
  nodeOrPod.status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false;

const PROBE_TIMEOUT_MS = 8000;
const TIMEOUT_MS = 30_000;
const PAGE_SIZE = "500";

/** The message of a Status reply with its causes, which are what name a disruption budget. */
function statusMessage(body: string, type = ""): string {
  if (!type.startsWith("application/json")) return body.trim().slice(0, 200);
  const status: { message?: string; details?: { causes?: { message?: string }[] } } = JSON.parse(body);
  return [status.message, ...(status.details?.causes ?? []).map((cause) => cause.message)].join(" ");
}

export function kubeClient(aws: Aws, cluster: { name: string; endpoint: string; certificateAuthority: string }): Kube {
  const ca = Buffer.from(cluster.certificateAuthority, "base64");
  const agent = proxyAgentFor(cluster.endpoint);

  async function send<T>(method: string, path: string, body?: unknown, timeout = TIMEOUT_MS): Promise<T> {
    // Signing is cheap, and a new token for each call cannot expire during a long drain.
    const { token } = await makeToken({ name: cluster.name, region: aws.region }, await aws.config.credentials());
    const headers = {
      authorization: `Bearer ${token}`,
      accept: "application/json",
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "user-agent": "eks-install",
    };
    const signal = AbortSignal.timeout(timeout);
    try {
      const call = request(new URL(path, cluster.endpoint), { method, headers, ca, agent, signal });
      const [reply] = (await once(call.end(JSON.stringify(body)), "response")) as [IncomingMessage];
      // A proxy's refusal of the tunnel arrives as a reply too, and says nothing about our access.
      if (!(reply.socket instanceof TLSSocket)) throw new Error(`the proxy answered ${reply.statusCode}`);
      const content = await text(reply);
      if (Number(reply.statusCode) < 300) return JSON.parse(content);
      throw new KubeError(statusMessage(content, reply.headers["content-type"]), reply.statusCode);
    } catch (error) {
      if (error instanceof KubeError) throw error;
      throw new KubeError(signal.aborted ? `no reply in ${timeout / 1000} s` : messageOf(error), undefined, error);
    }
  }

  async function repeatable<T>(method: string, path: string, body?: unknown, retries = 2): Promise<T> {
    try {
      return await send(method, path, body);
    } catch (error) {
      if (retries === 0 || !(isPassing(error) || hasStatus(error, 500))) throw error;
      await sleep(1000);
      return repeatable(method, path, body, retries - 1);
    }
  }

  async function list<T>(path: string, query: Record<string, string> = {}): Promise<T[]> {
    const items: T[] = [];
    let next: string | undefined;
    do {
      const search = new URLSearchParams({ ...query, limit: PAGE_SIZE, ...(next && { continue: next }) });
      const page = await repeatable<{ items?: T[] | null; metadata?: { continue?: string } }>(
        "GET",
        `${path}?${search}`,
      );
      items.push(...(page.items ?? []));
      next = page.metadata?.continue;
    } while (next);
    return items;
  }

  return {
    send: (method, path, body) => (method === "POST" ? send : repeatable)(method, path, body),
    list,
    listNodes: (labelSelector) => list("/api/v1/nodes", labelSelector ? { labelSelector } : {}),
    async reachable() {
      try {
        await send("GET", "/api/v1/nodes?limit=1", undefined, PROBE_TIMEOUT_MS);
        return "ok";
      } catch (error) {
        if (!(error instanceof KubeError)) throw error;
        return hasStatus(error, 429, 500) ? "ok" : error.reach;
      }
    },
  };
}

/** A label selector for just this node. */
export const selectorOf = ({ metadata }: KubeNode): string =>
  `kubernetes.io/hostname=${metadata.labels?.["kubernetes.io/hostname"]}`;
