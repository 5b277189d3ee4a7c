import { clientConfig } from "../aws/session.ts";
import { execCredential, makeToken } from "../kube/token.ts";
import type { Command } from "../ui/invocation.ts";
import { identify } from "./identity.ts";

export const token: Command = async (invocation) => {
  const cluster = await identify(invocation);
  const credentials = await clientConfig(cluster.region, invocation.flags.profile).credentials();
  const json = execCredential(await makeToken(cluster, credentials), invocation.io.env);
  return { json, text: JSON.stringify(json) };
};
