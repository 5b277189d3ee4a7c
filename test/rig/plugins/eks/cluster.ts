import * as pulumi from "@pulumi/pulumi";
import { requireAwsCli } from "./aws-cli.ts";
import { type Component, refuse } from "./component.ts";
import { awsInvoke, type EksCluster, eksCluster } from "./resources.ts";

const KUBERNETES_VERSION = "4.19.0";

export const cluster: Component = {
  required: ["name", "serviceRole", "vpcId"],
  optional: [
    "autoMode",
    "clusterTags",
    "deletionProtection",
    "enabledClusterLogTypes",
    "encryptionConfigKeyArn",
    "endpointPrivateAccess",
    "endpointPublicAccess",
    "ipFamily",
    "kubernetesServiceIpAddressRange",
    "privateSubnetIds",
    "publicAccessCidrs",
    "publicSubnetIds",
    "subnetIds",
    "tags",
    "upgradePolicy",
    "version",
  ],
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
    checkCombinations(name, args);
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

function checkCombinations(name: string, args: pulumi.Inputs): void {
  if (args.subnetIds && (args.publicSubnetIds || args.privateSubnetIds)) {
    throw new Error("The eks plugin takes either subnetIds or the public and private lists.");
  }
  if (args.publicAccessCidrs && args.endpointPublicAccess === false) {
    throw new Error("The eks plugin takes no publicAccessCidrs when the public endpoint is off.");
  }
  if (args.endpointPublicAccess) refuse(name, ["endpointPublicAccess: true makes the real plugin poll the endpoint"]);
  if (args.autoMode?.enabled && args.autoMode.createNodeRole !== false) {
    refuse(name, ["Auto Mode makes an IAM role unless createNodeRole is false"]);
  }
}

function controlPlaneProps(name: string, args: pulumi.Inputs): pulumi.Inputs {
  const { autoMode, encryptionConfigKeyArn: keyArn } = args;
  const auto = Boolean(autoMode?.enabled);
  return {
    name: args.name,
    version: args.version,
    roleArn: pulumi.output(args.serviceRole).apply((role) => role.arn),
    accessConfig: { authenticationMode: "API", bootstrapClusterCreatorAdminPermissions: true },
    bootstrapSelfManagedAddons: false,
    deletionProtection: args.deletionProtection,
    enabledClusterLogTypes: args.enabledClusterLogTypes,
    encryptionConfig: keyArn ? { provider: { keyArn }, resources: ["secrets"] } : undefined,
    upgradePolicy: args.upgradePolicy,
    tags: pulumi
      .all([args.clusterTags, args.tags])
      .apply(([own, shared]) => ({ Name: `${name}-eksCluster`, ...own, ...shared })),
    vpcConfig: {
      subnetIds:
        args.subnetIds ??
        pulumi.all([args.publicSubnetIds ?? [], args.privateSubnetIds ?? []]).apply((lists) => lists.flat()),
      endpointPrivateAccess: args.endpointPrivateAccess,
      endpointPublicAccess: args.endpointPublicAccess,
      publicAccessCidrs: args.publicAccessCidrs,
    },
    kubernetesNetworkConfig: networkConfig(args, auto),
    ...(auto && {
      storageConfig: { blockStorage: { enabled: true } },
      computeConfig: pulumi
        .output(autoMode.computeConfig)
        .apply((given) => ({ enabled: true, nodePools: ["general-purpose", "system"], ...given })),
    }),
  };
}

function networkConfig({ ipFamily, kubernetesServiceIpAddressRange: range }: pulumi.Inputs, auto: boolean) {
  if (!ipFamily && !range && !auto) return undefined;
  return pulumi.all([ipFamily ?? "ipv4", range]).apply(([family, cidr]) => ({
    ipFamily: family,
    serviceIpv4Cidr: family === "ipv4" ? cidr : undefined,
    elasticLoadBalancing: auto ? { enabled: true } : undefined,
  }));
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
