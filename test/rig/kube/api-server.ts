import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync } from "node:fs";
import { mkdir, readFile, rm, writeFile } from "node:fs/promises";
import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import https from "node:https";
import { type AddressInfo, createServer, type Server } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { ServiceContext } from "../types.ts";
import type { Certificates } from "./certificates.ts";
import { KubeClient } from "./client.ts";

export interface User {
  name: string;
  groups: string[];
  /** The access entry's principal, which the authorisation webhook gets back. */
  principal?: string;
}

export interface ApiServer {
  admin: KubeClient;
  /** Starts a request as a user, or anonymously. */
  open(user: User | undefined, method: string, path: string, headers: OutgoingHttpHeaders): ClientRequest;
  stop(): Promise<void>;
}

interface ApiServerOptions {
  context: ServiceContext;
  dir: string;
  certificates: Certificates;
  /** Asked about whatever RBAC does not allow. */
  authorizerUrl: string;
}

const ADMIN: User = { name: "eks:rig", groups: ["system:masters"] };

export async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  await once(server.close(), "close");
  return port;
}

function run({ context, dir }: ApiServerOptions, name: string, flags: Record<string, string | number | boolean>) {
  const log = join(dir, `${name}.log`);
  const output = openSync(log, "w");
  const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
  const child = spawn(join(context.tools.bin, name), args, {
    cwd: dir,
    // Its own process group: a Ctrl-C meant for the command under test must not take the cluster down.
    detached: true,
    env: { GOMAXPROCS: "2", GOGC: "200" },
    stdio: ["ignore", output, output],
  });
  closeSync(output);
  context.supervise(child);
  const exited = once(child, "exit");
  return {
    async assertRunning(): Promise<void> {
      if (child.exitCode === null && child.signalCode === null) return;
      throw new Error(`${name} stopped:\n${(await readFile(log, "utf8")).slice(-2000)}`);
    },
    async stop(): Promise<void> {
      child.kill("SIGKILL");
      await exited;
    },
  };
}

async function writeFiles({ dir, certificates, authorizerUrl }: ApiServerOptions): Promise<void> {
  const webhook = {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name: "eks", cluster: { server: authorizerUrl } }],
    contexts: [{ name: "eks", context: { cluster: "eks" } }],
    "current-context": "eks",
  };
  await mkdir(dir, { recursive: true });
  await writeFile(join(dir, "ca.crt"), certificates.ca);
  await writeFile(join(dir, "server.crt"), certificates.server.cert);
  await writeFile(join(dir, "server.key"), certificates.server.key);
  await writeFile(join(dir, "webhook.json"), JSON.stringify(webhook));
}

export async function startApiServer(options: ApiServerOptions): Promise<ApiServer> {
  await writeFiles(options);
  const port = await freePort();
  // etcd names a socket file host:port, relative to its working folder.
  const etcd = run(options, "etcd", {
    "data-dir": "etcd",
    "listen-client-urls": "unix://client:0",
    "advertise-client-urls": "unix://client:0",
    "listen-peer-urls": "unix://peer:0",
    "unsafe-no-fsync": true,
  });
  const server = run(options, "kube-apiserver", {
    "etcd-servers": "unix://client:0",
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "endpoint-reconciler-type": "none",
    "secure-port": port,
    "tls-cert-file": "server.crt",
    "tls-private-key-file": "server.key",
    "service-account-issuer": "https://kubernetes.default.svc",
    "service-account-key-file": "server.key",
    "service-account-signing-key-file": "server.key",
    "service-cluster-ip-range": "172.20.0.0/16",
    "requestheader-client-ca-file": "ca.crt",
    "requestheader-allowed-names": "front-proxy",
    "requestheader-username-headers": "X-Remote-User",
    "requestheader-group-headers": "X-Remote-Group",
    "requestheader-extra-headers-prefix": "X-Remote-Extra-",
    "authorization-mode": "RBAC,Webhook",
    "authorization-webhook-config-file": "webhook.json",
    "authorization-webhook-version": "v1",
    "authorization-webhook-cache-authorized-ttl": "1ns",
    "authorization-webhook-cache-unauthorized-ttl": "1ns",
    // These two wait on the controller manager, which does not run here.
    "disable-admission-plugins": "ServiceAccount,TaintNodesByCondition",
    "allow-privileged": true,
    "enable-priority-and-fairness": false,
    "watch-cache": false,
    profiling: false,
  });

  const agent = new https.Agent({ keepAlive: true, ca: options.certificates.ca, ...options.certificates.proxy });
  const open: ApiServer["open"] = (user, method, path, headers) => {
    const identity = user && {
      "x-remote-user": user.name,
      "x-remote-group": user.groups,
      "x-remote-extra-arn": user.principal ?? [],
    };
    return https.request({ agent, host: "127.0.0.1", port, method, path, headers: { ...headers, ...identity } });
  };
  const admin = new KubeClient(async (method, path, body) => {
    const type = method === "PATCH" ? "application/merge-patch+json" : "application/json";
    const request = open(ADMIN, method, path, { "content-type": type }).end(body && JSON.stringify(body));
    const [reply] = (await once(request, "response")) as [IncomingMessage];
    return { status: reply.statusCode ?? 500, body: await text(reply) };
  });
  const stop = async (): Promise<void> => {
    agent.destroy();
    await Promise.all([server.stop(), etcd.stop()]);
    await rm(options.dir, { recursive: true, force: true });
  };
  const answers = (path: string): Promise<boolean> =>
    admin.send("GET", path).then(
      ({ status }) => status === 200,
      () => false,
    );

  try {
    while (!((await answers("/readyz")) && (await answers("/api/v1/namespaces/default")))) {
      await Promise.all([etcd.assertRunning(), server.assertRunning(), sleep(100)]);
    }
  } catch (error) {
    await stop();
    throw error;
  }
  return { admin, open, stop };
}
