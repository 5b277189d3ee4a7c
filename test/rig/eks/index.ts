import type { AwsRequest, AwsResponse, EmulatedService, ServiceContext } from "../types.ts";
import { accessHandlers } from "./access.ts";
import { addonHandlers } from "./addons.ts";
import { capabilityHandlers } from "./capabilities.ts";
import { clusterUpdateHandlers } from "./cluster-updates.ts";
import { clusterHandlers } from "./clusters.ts";
import { controlsOf } from "./controls.ts";
import { EksError, invalid } from "./errors.ts";
import { fargateHandlers } from "./fargate.ts";
import { identityProviderHandlers } from "./identity-providers.ts";
import { insightHandlers } from "./insights.ts";
import { ApiModel } from "./model.ts";
import { nodegroupUpdateHandlers } from "./nodegroup-updates.ts";
import { nodegroupHandlers } from "./nodegroups.ts";
import { podIdentityHandlers } from "./pod-identity.ts";
import type { Handlers } from "./state.ts";
import { resourcesOf, tagHandlers } from "./tags.ts";
import { updateHandlers } from "./updates.ts";
import { World } from "./world.ts";

export type Eks = EmulatedService & ReturnType<typeof controlsOf>;

const HANDLERS: Handlers = {
  ...clusterHandlers,
  ...clusterUpdateHandlers,
  ...nodegroupHandlers,
  ...nodegroupUpdateHandlers,
  ...fargateHandlers,
  ...addonHandlers,
  ...accessHandlers,
  ...podIdentityHandlers,
  ...identityProviderHandlers,
  ...capabilityHandlers,
  ...updateHandlers,
  ...insightHandlers,
  ...tagHandlers,
};

/** EKS sends times as seconds since the epoch. */
function withTimestamps(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / 1000 : value;
}

const reply = (status: number, body: object, errorType?: string): AwsResponse => ({
  status,
  headers: { "content-type": "application/json", ...(errorType && { "x-amzn-errortype": errorType }) },
  body: JSON.stringify(body, withTimestamps),
});

/** Clients do not retry a 501, so a gap or a fault in the emulator shows at once. */
const failure = (error: unknown): AwsResponse =>
  error instanceof EksError
    ? reply(error.status, { message: error.message, ...error.fields }, error.type)
    : reply(501, { message: `The EKS emulator failed: ${(error as Error).stack}` }, "RigError");

export async function startEks(context: ServiceContext): Promise<Eks> {
  const model = new ApiModel(context.tools.bin);
  const world = new World(context);
  const answered = new Map<string, { request: string; response: Promise<AwsResponse> }>();

  /** A request that repeats a client token gets the first one's reply, unless that one was refused. */
  function idempotent(key: string, request: string, run: () => Promise<AwsResponse>): Promise<AwsResponse> {
    const first = answered.get(key);
    if (first && first.request !== request)
      throw invalid("The clientRequestToken was already used with different parameters.");
    if (first) return first.response;
    const response = run();
    answered.set(key, { request, response });
    response.catch(() => answered.delete(key));
    return response;
  }

  async function answer(request: AwsRequest): Promise<AwsResponse> {
    const { caller, region, method, url } = request;
    const action = model.actionOf(request);
    const handler = HANDLERS[action];
    if (!handler) throw new Error(`${action} (${method} ${url.pathname}) is not emulated`);
    const input = model.inputOf(request);
    const run = async (): Promise<AwsResponse> => {
      const response = reply(200, await handler(input as never, { world, caller, region }));
      if (method !== "GET") world.revision++;
      return response;
    };
    const token = input.clientRequestToken;
    return token
      ? idempotent(`${caller.account} ${region} ${url.pathname} ${token}`, JSON.stringify(input), run)
      : run();
  }

  return {
    ...controlsOf(world),
    actionOf: (request) => model.actionOf(request),
    handle: (request) => answer(request).catch(failure),
    inventory: () => [...resourcesOf(world).keys()],
    stop: () => world.stop(),
  };
}
