import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { Moto } from "../moto/index.ts";
import type { AwsRequest, AwsResponse, EmulatedService } from "../types.ts";
import type { Callers, Signer } from "./callers.ts";
import { type Call, describeCall } from "./calls.ts";
import { errorCodeOf, errorResponse, expiredToken, unknownKey, xmlResponse } from "./errors.ts";
import { Faults, type Outcome } from "./faults.ts";

export interface Gateway {
  endpoint: string;
  /** By signing name. What is not here goes to moto. */
  services: Map<string, EmulatedService>;
  faults: Faults;
  /** Emits `changed` after a write to what nodes depend on, unless an emulated service made it. */
  events: EventEmitter;
  /** In the order in which they were answered. */
  calls: Call[];
  stop(): void;
}

const NODE_SERVICES = ["ec2", "autoscaling", "iam"];

function callerIdentity({ arn, userId, account }: Signer): AwsResponse {
  return xmlResponse({
    GetCallerIdentityResponse: {
      GetCallerIdentityResult: { Arn: arn, UserId: userId, Account: account },
      ResponseMetadata: { RequestId: randomUUID() },
    },
  });
}

/** Not a 5xx, which clients would retry for minutes. */
function rigError(service: string, cause: unknown): AwsResponse {
  const message = `The rig failed: ${cause instanceof Error ? cause.stack : cause}`;
  return errorResponse(service, { status: 400, code: "RigError", message });
}

/** The one endpoint in `AWS_ENDPOINT_URL`: it tells who calls what, applies faults, routes and logs. */
export async function startGateway(moto: Moto, callers: Callers, logPath: string): Promise<Gateway> {
  const services = new Map<string, EmulatedService>();
  const faults = new Faults();
  const events = new EventEmitter();
  const calls: Call[] = [];
  let stopped = false;
  writeFileSync(logPath, "");

  async function route(request: AwsRequest, call: Call, signer: Signer): Promise<AwsResponse> {
    if (call.permission === "sts:GetCallerIdentity") return callerIdentity(signer);
    const response = await (services.get(request.service) ?? moto).handle(request);
    if (call.write && signer.unrecorded !== "service" && NODE_SERVICES.includes(call.service)) events.emit("changed");
    return response.headers["x-rig-crash"] ? rigError(call.service, response.body) : response;
  }

  async function serve(incoming: IncomingMessage, url: URL, scope: string[]): Promise<Outcome> {
    const [accessKeyId = "", , region = "", service = ""] = scope;
    const body = await buffer(incoming);
    const signer = await callers.signerOf(accessKeyId, region);
    if (!signer) return errorResponse(service, unknownKey(service));
    const { account, partition, arn } = signer;
    const { method = "GET", headers } = incoming;
    const request: AwsRequest = { service, region, caller: { account, partition, arn }, method, url, headers, body };
    const call = describeCall(request, services.get(service)?.actionOf(request));
    const handle = () => route(request, call, signer).catch((error) => rigError(service, error));
    if (signer.unrecorded) return handle();

    const outcome = signer.expired ? errorResponse(service, expiredToken(service)) : await faults.apply(call, handle);
    if (outcome) Object.assign(call, { status: outcome.status, error: errorCodeOf(outcome) });
    calls.push(call);
    if (!stopped) appendFileSync(logPath, `${JSON.stringify(call)}\n`);
    return outcome;
  }

  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 120_000 }, async (incoming, response) => {
    const url = new URL(`http://${incoming.headers.host}${incoming.url}`);
    const signed = /Credential=([^,\s]+)/.exec(incoming.headers.authorization ?? "")?.[1];
    const scope = (signed ?? url.searchParams.get("X-Amz-Credential") ?? "").split("/");
    const outcome = await serve(incoming, url, scope).catch((error) => rigError(scope[3] ?? "", error));
    if (!outcome) return void response.destroy();
    const length = incoming.method === "HEAD" ? {} : { "content-length": Buffer.byteLength(outcome.body) };
    response.writeHead(outcome.status, { "x-amzn-requestid": randomUUID(), ...outcome.headers, ...length });
    response.end(outcome.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  return {
    endpoint: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    services,
    faults,
    events,
    calls,
    stop() {
      stopped = true;
      server.close();
      server.closeAllConnections();
    },
  };
}
