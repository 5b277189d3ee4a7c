import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { associatePolicy } from "./access.ts";
import { type ClusterContext, roleOf } from "./context.ts";

/** Each keeps the cluster busy for minutes, so they come after `compute`, and one kind after the other. */
export function createIntegrations(context: ClusterContext, compute: pulumi.Resource[]): void {
  const { spec, iam, tags, provider } = context;
  const clusterName = context.cluster.eksCluster.name;
  const capabilities = (spec.capabilities ?? []).map(({ name, type, role, accessPolicyArns, tags: own }) => {
    const capability = new aws.eks.Capability(
      name,
      {
        clusterName,
        capabilityName: name,
        type,
        roleArn: roleOf(iam, role).arn,
        deletePropagationPolicy: "RETAIN",
        tags: tags(own),
      },
      { provider, dependsOn: compute, deleteBeforeReplace: true },
    );
    // EKS makes the role's access entry itself.
    const entry = { clusterName, principalArn: capability.roleArn };
    for (const arn of accessPolicyArns) associatePolicy(context, `capability-${name}`, entry, { arn });
    return capability;
  });

  if (!spec.identityProvider) return;
  const { name, ...oidc } = spec.identityProvider;
  new aws.eks.IdentityProviderConfig(
    "identity-provider",
    { clusterName, oidc: { ...oidc, identityProviderConfigName: name }, tags: tags() },
    // A cluster has one at most.
    { provider, dependsOn: [...compute, ...capabilities], deleteBeforeReplace: true },
  );
}
