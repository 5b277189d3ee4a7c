import { issuerHost, oidcProviderArn } from "../model/arns.ts";
import type { PolicyDocument } from "../model/spec.ts";

/** Lets one service account, and no other, assume a role through the cluster's OIDC provider. */
export function irsaTrust(
  cluster: { partition: string; account: string; issuer: string; broughtArn?: string },
  pod: { namespace: string; serviceAccount: string },
): PolicyDocument {
  const host = issuerHost(cluster.issuer);
  const provider = cluster.broughtArn ?? oidcProviderArn(cluster, cluster.issuer);
  return {
    Version: "2012-10-17",
    Statement: [
      {
        Effect: "Allow",
        Principal: { Federated: provider },
        Action: "sts:AssumeRoleWithWebIdentity",
        Condition: {
          StringEquals: {
            [`${host}:aud`]: "sts.amazonaws.com",
            [`${host}:sub`]: `system:serviceaccount:${pod.namespace}:${pod.serviceAccount}`,
          },
        },
      },
    ],
  };
}
