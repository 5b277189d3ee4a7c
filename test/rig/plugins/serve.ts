import { Metadata, Server, ServerCredentials, type sendUnaryData, status } from "@grpc/grpc-js";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb.js";
import { type IResourceProviderServer, ResourceProviderService } from "@pulumi/pulumi/proto/provider_grpc_pb.js";
import { Empty } from "google-protobuf/google/protobuf/empty_pb.js";

type Handler<Method> = Method extends (call: infer Call, done: sendUnaryData<infer Response>) => void
  ? (request: Call extends { request: infer Request } ? Request : never) => Promise<Response>
  : never;

export type Handlers = { [Name in keyof IResourceProviderServer]?: Handler<IResourceProviderServer[Name]> };

/** An error with a serialised `google.rpc.Status`, from which the engine reads more than the message. */
export class DetailedError extends Error {
  readonly metadata = new Metadata();

  constructor(message: string, details: Uint8Array) {
    super(message);
    this.metadata.set("grpc-status-details-bin", Buffer.from(details));
  }
}

/** Runs a resource plugin. As in the real ones, neither Cancel nor SIGINT stops an operation that is under way. */
export function serve(version: string, handlers: Handlers): void {
  const all: Handlers = {
    getPluginInfo: async () => new PluginInfo().setVersion(version),
    cancel: async () => new Empty(),
    ...handlers,
  };
  let inFlight = 0;
  const methods = Object.entries(all).map(([name, handler]) => [
    name,
    (call: { request: unknown }, done: sendUnaryData<unknown>) => {
      inFlight++;
      (handler as (request: unknown) => Promise<unknown>)(call.request)
        .then(
          (response) => done(null, response),
          (error: DetailedError) => done({ code: status.UNKNOWN, details: error.message, metadata: error.metadata }),
        )
        .finally(() => inFlight--);
    },
  ]);
  const server = new Server({ "grpc.max_receive_message_length": -1, "grpc.enable_channelz": 0 });
  server.addService(ResourceProviderService, Object.fromEntries(methods));
  server.bindAsync("127.0.0.1:0", ServerCredentials.createInsecure(), (error, port) => {
    if (error) throw error;
    console.log(port);
  });
  // Node can wait for ever to close a session whose peer has just gone.
  process.on("SIGINT", () => (inFlight === 0 ? process.exit() : server.tryShutdown(() => process.exit())));
}
