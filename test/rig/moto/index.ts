import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { request as httpRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { BOTTLEROCKET_RELEASE, IMAGE_RELEASE, KUBERNETES_VERSIONS } from "../eks/versions.ts";
import type { AwsRequest, AwsResponse, ServiceContext } from "../types.ts";

export interface Moto {
  handle(request: AwsRequest): Promise<AwsResponse>;
  /** Calls a function that the Python side marks with `@control`. */
  control<T = void>(name: string, input?: object): Promise<T>;
}

const HOP_BY_HOP = ["connection", "transfer-encoding", "expect", "keep-alive"];

function endToEnd<T>(headers: Record<string, T>): Record<string, T> {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.includes(name)));
}

/** Starts moto with the corrections in this folder. Requests wait until it is ready. */
export function startMoto(context: Pick<ServiceContext, "tools" | "dir" | "latency" | "supervise">): Moto {
  const logPath = join(context.dir, "moto.log");
  const log = openSync(logPath, "a");
  const child = spawn(join(context.tools.bin, "python"), ["-s", fileURLToPath(new URL("server.py", import.meta.url))], {
    detached: true,
    stdio: ["ignore", "pipe", log],
    env: {
      HOME: context.dir,
      AWS_EC2_METADATA_DISABLED: "true",
      MOTO_IAM_LOAD_MANAGED_POLICIES: "true",
      MOTO_EC2_LOAD_DEFAULT_AMIS: "false",
      MOTO_DISABLE_GLOBAL_CORS: "true",
      RIG_LATENCY: String(context.latency),
      RIG_IMAGES: JSON.stringify({
        kubernetes: KUBERNETES_VERSIONS.map(({ patch }) => patch),
        date: IMAGE_RELEASE,
        bottlerocket: BOTTLEROCKET_RELEASE,
      }),
    },
  });
  closeSync(log);
  context.supervise(child);
  const announced = text(child.stdout as NodeJS.ReadableStream);

  async function send(method: string, path: string, headers: OutgoingHttpHeaders, body: Buffer): Promise<AwsResponse> {
    const port = Number(await announced);
    if (!port) throw new Error(`moto did not start:\n${readFileSync(logPath, "utf8")}`);
    const outgoing = { ...endToEnd(headers), "content-length": body.length };
    const request = httpRequest({ host: "127.0.0.1", port, method, path, headers: outgoing, agent: false }).end(body);
    const [response] = (await once(request, "response")) as [IncomingMessage];
    return {
      status: response.statusCode as number,
      headers: endToEnd(response.headers as Record<string, string>),
      body: await buffer(response),
    };
  }

  return {
    handle: ({ method, url, headers, body, caller }) =>
      send(method, url.pathname + url.search, { ...headers, "x-moto-account-id": caller.account }, body),
    async control(name, input = {}) {
      const { status, body } = await send("POST", `/_rig/${name}`, {}, Buffer.from(JSON.stringify(input)));
      if (status !== 200) throw new Error(`The rig's ${name} failed: ${body}`);
      return JSON.parse(String(body));
    },
  };
}
