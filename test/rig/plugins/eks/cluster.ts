import * as pulumi from "@pulumi/pulumi";
import { requireAwsCli } from "./aws-cli.ts";
import type { Component } from "./component.ts";
import { awsInvoke, type EksCluster, eksCluster } from "./resources.ts";

const KUBERNETES_VERSION = "4.19.0";

export const cluster: Component = {
  required: ["name", "serviceRole", "subnetIds", "version", "vpcId"],
  optional: ["deletionProtection", "enabledClusterLogTypes", "tags", "upgradePolicy"],
  fixed: {
    authenticationMode: "API",
    bootstrapSelfManagedAddons: false,
    "corednsAddonOptions.enabled": false,
    "corednsAddonOptions.configurationValues": undefined,
    createInstanceRole: false,
    "kubeProxyAddonOptions.enabled": false,
    providerCredentialOpts: {},
    skipDefaultNodeGroup: true,
    skipDefaultSecurityGroups: true,
    useDefaultVpcCni: true,
  },

  declare(name, args, parent) {
    requireAwsCli();
    // The answer is unused, but the call needs a provider that can serve it.
    pulumi.output(awsInvoke("aws:index/getPartition:getPartition", {}, parent));

    const controlPlane = eksCluster(`${name}-eksCluster`, controlPlaneProps(name, args), {
      parent,
      ignoreChanges: ["accessConfig.bootstrapClusterCreatorAdminPermissions", "bootstrapSelfManagedAddons"],
    });
    const kubeconfig = kubeconfigOf(controlPlane);
    const kubeconfigJson = pulumi.jsonStringify(kubeconfig);
    const options = { parent, version: KUBERNETES_VERSION };
    new KubernetesProvider("kubernetes", `${name}-eks-k8s`, { kubeconfig: kubeconfigJson }, options);

    const securityGroupId = controlPlane.vpcConfig.clusterSecurityGroupId;
    const issuer = controlPlane.identities.apply((identities) => identities?.[0]?.oidcs?.[0]?.issuer ?? "");
    return {
      core: { cluster: controlPlane },
      eksCluster: controlPlane,
      kubeconfig,
      kubeconfigJson,
      clusterSecurityGroupId: securityGroupId,
      nodeSecurityGroupId: securityGroupId,
      clusterIngressRuleId: "",
      oidcProviderUrl: issuer,
      oidcIssuer: issuer.apply((url) => url.replace("https://", "")),
    };
  },
};

class KubernetesProvider extends pulumi.ProviderResource {}

function controlPlaneProps(name: string, args: pulumi.Inputs): pulumi.Inputs {
  return {
    name: args.name,
    version: args.version,
    roleArn: pulumi.output(args.serviceRole).apply((role) => role.arn),
    accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
    bootstrapSelfManagedAddons: false,
    deletionProtection: args.deletionProtection,
    enabledClusterLogTypes: args.enabledClusterLogTypes,
    upgradePolicy: args.upgradePolicy,
    tags: pulumi.output(args.tags).apply((tags) => ({ Name: `${name}-eksCluster`, ...tags })),
    vpcConfig: { subnetIds: args.subnetIds },
  };
}

/** Its JSON is an input of the Kubernetes provider, so the order of the keys matters too. */
function kubeconfigOf({ name, arn, endpoint, certificateAuthority }: EksCluster) {
  const apiVersion = "client.authentication.k8s.io/v1beta1";
  const region = arn.apply((text) => text.split(":")[3]);
  const exec = {
    apiVersion,
    command: "aws",
    args: ["--region", region, "eks", "get-token", "--cluster-name", name, "--output", "json"],
    env: [{ name: "KUBERNETES_EXEC_INFO", value: `{"apiVersion": "${apiVersion}"}` }],
  };
  const server = { server: endpoint, "certificate-authority-data": certificateAuthority.data };
  return pulumi.output({
    apiVersion: "v1",
    clusters: [{ cluster: server, name: "kubernetes" }],
    contexts: [{ context: { cluster: "kubernetes", user: "aws" }, name: "aws" }],
    "current-context": "aws",
    kind: "Config",
    users: [{ name: "aws", user: { exec } }],
  });
}
