import { randomUUID } from "node:crypto";
import type {
  AssociateIdentityProviderConfigRequest,
  DescribeIdentityProviderConfigRequest,
  ListIdentityProviderConfigsRequest,
} from "@aws-sdk/client-eks";
import { updateCluster } from "./cluster-updates.ts";
import { found, inUse, invalid } from "./errors.ts";
import { page } from "./model.ts";
import { arnOf, type Checked, type ClusterState, type Handlers } from "./state.ts";
import { checkedTags } from "./tags.ts";
import { clusterOf, liveClusterOf } from "./world.ts";

type Named = Checked<DescribeIdentityProviderConfigRequest>;

function providerOf({ identityProvider }: ClusterState, { identityProviderConfig: { name } }: Named) {
  const named = identityProvider?.identityProviderConfigName === name ? identityProvider : undefined;
  return found(named, `No identity provider config found for name: ${name}.`);
}

/** The configuration is only kept: the issuer is never contacted, and its tokens are not accepted. */
export const identityProviderHandlers: Handlers = {
  async AssociateIdentityProviderConfig(
    { clusterName, oidc, tags }: Checked<AssociateIdentityProviderConfigRequest>,
    call,
  ) {
    const cluster = liveClusterOf(call, clusterName);
    if (cluster.identityProvider) throw inUse("A cluster can have one OIDC identity provider.");
    if (!oidc.issuerUrl?.startsWith("https://")) throw invalid("The issuerUrl must begin with https://");
    if ([oidc.usernamePrefix, oidc.groupsPrefix].some((prefix) => prefix?.startsWith("system:"))) {
      throw invalid("A prefix cannot start with system:");
    }
    const resource = `identityproviderconfig/${clusterName}/oidc/${oidc.identityProviderConfigName}/${randomUUID()}`;
    const provider = {
      ...oidc,
      clusterName,
      identityProviderConfigArn: arnOf(cluster, resource),
      tags: checkedTags(tags),
    };
    const reply = await updateCluster(call, cluster, "AssociateIdentityProviderConfig", {
      type: "AssociateIdentityProviderConfig",
      params: { IdentityProviderConfig: oidc },
      apply() {
        cluster.identityProvider = { ...provider, status: "ACTIVE" };
      },
    });
    cluster.identityProvider ??= { ...provider, status: "CREATING" };
    return { ...reply, tags: provider.tags };
  },

  DescribeIdentityProviderConfig: (input: Named, call) => ({
    identityProviderConfig: { oidc: providerOf(clusterOf(call, input.clusterName), input) },
  }),

  ListIdentityProviderConfigs(input: Checked<ListIdentityProviderConfigsRequest>, call) {
    const name = clusterOf(call, input.clusterName).identityProvider?.identityProviderConfigName;
    return page("identityProviderConfigs", name ? [{ type: "oidc", name }] : [], input);
  },

  async DisassociateIdentityProviderConfig(input: Named, call) {
    const cluster = liveClusterOf(call, input.clusterName);
    const provider = providerOf(cluster, input);
    const reply = await updateCluster(call, cluster, "DisassociateIdentityProviderConfig", {
      type: "DisassociateIdentityProviderConfig",
      params: { IdentityProviderConfig: input.identityProviderConfig },
      apply() {
        cluster.identityProvider = undefined;
      },
    });
    provider.status = "DELETING";
    return reply;
  },
};
