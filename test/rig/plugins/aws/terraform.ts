import { rmSync } from "node:fs";
import { Client, credentials } from "@grpc/grpc-js";
import { type Diagnostic, type Methods, providerService } from "./protocol.ts";

type Reply<Name extends keyof Methods> = Methods[Name][1] & { diagnostics: Diagnostic[] };

export interface Terraform {
  call<Name extends keyof Methods>(name: Name, request: Methods[Name][0]): Promise<Reply<Name>>;
}

/** A client whose calls wait until the provider listens. */
export function terraformAt(socket: Promise<string>): Terraform {
  const service = providerService();
  const connected = socket.then(connect);
  return {
    async call(name, request) {
      const client = await connected;
      const { path, requestSerialize, responseDeserialize } = service[name] as NonNullable<(typeof service)[string]>;
      return new Promise((resolve, reject) => {
        client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, (error, reply) =>
          error ? reject(error) : resolve(reply as Reply<typeof name>),
        );
      });
    },
  };
}

function connect(socket: string): Client {
  const client = new Client(`unix:${socket}`, credentials.createInsecure(), {
    "grpc.max_receive_message_length": -1,
    "grpc.client_idle_timeout_ms": 2 ** 31 - 1,
    "grpc.enable_channelz": 0,
    "grpc.enable_retries": 0,
    "grpc.enable_http_proxy": 0,
  });
  // A killed provider cannot remove its socket, and one connection is all that it will get.
  client.waitForReady(Number.POSITIVE_INFINITY, () => rmSync(socket, { force: true }));
  return client;
}

export const describe = ({ summary, detail }: Diagnostic): string => (detail ? `${summary}: ${detail}` : summary);

export const errorsOf = (reply: { diagnostics: Diagnostic[] }): Diagnostic[] =>
  reply.diagnostics.filter(({ severity }) => severity === 1);

/** The reply's errors in the words of the bridge, or undefined if it has none. */
export function failureOf(reply: { diagnostics: Diagnostic[] }, context: string): string | undefined {
  const errors = errorsOf(reply).map((error) => `\t* ${describe(error)}\n`);
  if (errors.length === 0) return undefined;
  return `${context}: ${errors.length} error${errors.length > 1 ? "s" : ""} occurred:\n${errors.join("")}\n`;
}

export function succeeded<R extends { diagnostics: Diagnostic[] }>(reply: R, context: string): R {
  const failure = failureOf(reply, context);
  if (failure) throw new Error(failure);
  return reply;
}
