import { partition } from "@aws-sdk/core/client";
import { Sha256 } from "@smithy/core/checksum";
import { SignatureV4 } from "@smithy/signature-v4";
import type { AwsCredentialIdentity } from "@smithy/types";

export interface Token {
  token: string;
  /** When to make a new one. */
  expires: Date;
}

const MINUTE = 60_000;
/** EKS accepts a token for 15 minutes from its signing, whatever X-Amz-Expires says. */
const LIFETIME = 14 * MINUTE;

export const EXEC_API_VERSION = "client.authentication.k8s.io/v1beta1";

/** A presigned GetCallerIdentity URL, which EKS calls to learn who is asking. Making one calls nothing. */
export async function makeToken(
  cluster: { name: string; region: string },
  credentials: AwsCredentialIdentity,
  now = new Date(),
): Promise<Token> {
  const hostname = `sts.${cluster.region}.${partition(cluster.region).dnsSuffix}`;
  const signer = new SignatureV4({ service: "sts", region: cluster.region, credentials, sha256: Sha256 });
  const signed = await signer.presign(
    {
      method: "GET",
      protocol: "https:",
      hostname,
      path: "/",
      query: { Action: "GetCallerIdentity", Version: "2011-06-15" },
      headers: { host: hostname, "x-k8s-aws-id": cluster.name },
    },
    { expiresIn: 60, signingDate: now },
  );
  const url = `https://${hostname}/?${new URLSearchParams(signed.query as Record<string, string>)}`;
  // A token dies with the credentials that signed it.
  const credentialsEnd = (credentials.expiration?.getTime() ?? Number.POSITIVE_INFINITY) - MINUTE;
  return {
    token: `k8s-aws-v1.${Buffer.from(url).toString("base64url")}`,
    expires: new Date(Math.min(now.getTime() + LIFETIME, credentialsEnd)),
  };
}

/** The reply to kubectl, which refuses one in any API version but that of its question. */
export function execCredential({ token, expires }: Token, env: NodeJS.ProcessEnv) {
  const asked: { apiVersion?: string } = JSON.parse(env.KUBERNETES_EXEC_INFO || "{}");
  return {
    kind: "ExecCredential",
    apiVersion: asked.apiVersion ?? EXEC_API_VERSION,
    spec: {},
    status: { expirationTimestamp: expires.toISOString().replace(/\.\d+Z$/, "Z"), token },
  };
}
