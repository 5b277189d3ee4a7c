import { partitionOf } from "../../../src/config/partition.ts";
import { ACCOUNT } from "../support/specs.ts";

export const json = (body, status = 200, headers = {}) => ({ status, headers, body: JSON.stringify(body) });
export const awsError = (status, type) => json({ message: type }, status, { "x-amzn-errortype": type });

/** A session whose real SDK clients hand each request to `answer` in place of the network. */
export function fakeAws(answer, region = "eu-west-1") {
  const requests = [];
  const client = (Client, inRegion = region) =>
    new Client({
      region: inRegion,
      credentials: { accessKeyId: "test", secretAccessKey: "test" },
      maxAttempts: 1,
      ignoreConfiguredEndpointUrls: true,
      requestHandler: {
        async handle({ hostname, path, query, headers, body }, { abortSignal } = {}) {
          const request = {
            hostname,
            path,
            query,
            headers,
            region: inRegion,
            body: Buffer.from(body ?? []),
            abortSignal,
          };
          requests.push(request);
          const reply = await answer(request);
          return { response: { statusCode: reply.status, headers: reply.headers, body: Buffer.from(reply.body) } };
        },
      },
    });
  return { region, account: ACCOUNT, partition: partitionOf(region), client, requests };
}
