import { once } from "node:events";
import http, { type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import { buffer, json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import type { ServiceContext } from "../types.ts";
import { type ApiServer, listenOnLoopback, startApiServer, type User } from "./api-server.ts";
import { makeCertificates } from "./certificates.ts";
import type { KubeClient } from "./client.ts";
import { aggregateRoles, type ResourceAttributes, type Roles } from "./roles.ts";

/** What EKS adds to a plain API server. */
export interface Hooks {
  reachable(): boolean;
  gitVersion(): string;
  authenticate(token: string): Promise<User | undefined>;
  authorize(principal: string, attributes: ResourceAttributes, roles: Roles): boolean;
  /** The controllers run around requests instead of watching, so an idle cluster costs nothing. */
  beforeRequest(): Promise<void>;
  afterWrite(): Promise<void>;
}

export interface ControlPlane {
  endpoint: string;
  /** In PEM form. */
  ca: string;
  /** Reaches the API server directly, without the hooks. */
  admin: KubeClient;
  stop(): Promise<void>;
}

interface AccessReview {
  spec: {
    extra?: { arn?: string[] };
    resourceAttributes?: ResourceAttributes;
    nonResourceAttributes?: { verb: string };
  };
}

function sendJson(response: ServerResponse, status: number, body: object): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
}

function sendFailure(response: ServerResponse, code: number, reason: string, message: string): void {
  sendJson(response, code, {
    kind: "Status",
    apiVersion: "v1",
    metadata: {},
    status: "Failure",
    message,
    reason,
    code,
  });
}

async function serve(api: ApiServer, hooks: Hooks, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { method = "GET", url = "/" } = request;
  const token = request.headers.authorization?.match(/^Bearer (.+)/i)?.[1];
  const user = token ? await hooks.authenticate(token) : undefined;
  if (token && !user) return sendFailure(response, 401, "Unauthorized", "Unauthorized");
  if (/^\/version\/?(\?|$)/.test(url)) {
    const gitVersion = hooks.gitVersion();
    return sendJson(response, 200, {
      major: "1",
      minor: gitVersion.split(".")[1],
      gitVersion,
      platform: "linux/amd64",
    });
  }

  await hooks.beforeRequest();
  const headers = Object.entries(request.headers).filter(([name]) => !/^(x-remote-|authorization$|host$)/.test(name));
  // Read first: a request that is open while nothing listens for its errors would crash the rig when it stops.
  const body = await buffer(request);
  const upstream = api.open(user, method, url, Object.fromEntries(headers)).end(body);
  const [reply] = (await once(upstream, "response")) as [IncomingMessage];
  if (method !== "GET") await hooks.afterWrite();
  response.writeHead(reply.statusCode ?? 500, reply.headers).flushHeaders();
  await pipeline(reply, response);
}

/** A real API server and etcd behind an endpoint that authenticates as EKS does. */
export async function startControlPlane(context: ServiceContext, dir: string, hooks: Hooks): Promise<ControlPlane> {
  const certificates = await makeCertificates();
  let roles: Roles | undefined;
  const authorizer = http.createServer((request, response) => {
    json(request).then(
      (review) => {
        const { extra, resourceAttributes, nonResourceAttributes } = (review as AccessReview).spec;
        const principal = extra?.arn?.[0];
        const attributes = resourceAttributes ?? nonResourceAttributes;
        const allowed = Boolean(roles && principal && attributes && hooks.authorize(principal, attributes, roles));
        sendJson(response, 200, { ...(review as object), status: { allowed } });
      },
      () => response.destroy(),
    );
  });
  const authorizerUrl = `http://127.0.0.1:${await listenOnLoopback(authorizer.unref())}`;
  const api = await startApiServer({ context, dir, certificates, authorizerUrl });
  roles = await aggregateRoles(api.admin);

  const front = https.createServer(certificates.server, (request, response) => {
    if (!hooks.reachable()) return void request.socket.destroy();
    serve(api, hooks, request, response).catch((error) => {
      if (response.headersSent) response.destroy();
      else sendFailure(response, 500, "InternalError", String(error));
    });
  });
  front.prependListener("connection", (socket) => hooks.reachable() || socket.destroy());
  return {
    endpoint: `https://127.0.0.1:${await listenOnLoopback(front)}`,
    ca: certificates.ca,
    admin: api.admin,
    async stop() {
      for (const server of [front, authorizer]) server.close().closeAllConnections();
      await api.stop();
    },
  };
}
