import * as aws from "@pulumi/aws";
import * as eks from "@pulumi/eks";
import type * as pulumi from "@pulumi/pulumi";
import { logGroupName, TAG } from "../../model/names.ts";
import type { Spec } from "../../model/spec.ts";
import { TYPE } from "../../resources/index.ts";
import type { AutoMode, ClusterInput } from "../inputs.ts";
import type { Scope } from "../scope.ts";
import { roleOf } from "./context.ts";

export function createControlPlane(scope: Scope, input: ClusterInput): eks.Cluster {
  const { spec, iam, network } = input;
  const { provider } = scope;
  // Made first, or EKS makes one that keeps logs for ever. It stays when logging is turned off, and so do the logs.
  const logs = new aws.cloudwatch.LogGroup(
    "logs",
    { name: logGroupName(spec.name), retentionInDays: spec.logs.retentionDays, tags: scope.tags() },
    { provider },
  );

  // Given a key whose ARN a plan cannot know yet, the component makes this whole block unknown, which plans a new cluster.
  const keyArn = secretsKey(scope, spec);
  const encryptionConfig = keyArn ? { provider: { keyArn }, resources: ["secrets"] } : undefined;
  scope.adjust<aws.eks.ClusterArgs>(
    { type: TYPE.cluster, name: "cluster-eksCluster" },
    (props) => ({ ...props, ...ownSettings(input), encryptionConfig }),
    { protect: true },
  );
  // The component always declares a Kubernetes provider, which we never use. With a kubeconfig that names a cluster, it
  // would run `aws eks get-token` and read that cluster's API on every preview and update.
  scope.adjust<{ kubeconfig?: string }>({ type: "pulumi:providers:kubernetes", name: "cluster-eks-k8s" }, (props) => ({
    ...props,
    kubeconfig: JSON.stringify({ apiVersion: "v1", kind: "Config" }),
  }));
  // Unless told all this, the component makes IAM, security groups, add-ons and an aws-auth map of its own.
  const cluster = new eks.Cluster(
    "cluster",
    {
      name: spec.name,
      version: spec.version,
      vpcId: network.vpcId,
      subnetIds: network.controlPlaneSubnetIds,
      serviceRole: { arn: roleOf(iam, "cluster").arn } as unknown as aws.iam.Role,
      authenticationMode: "API",
      skipDefaultNodeGroup: true,
      createInstanceRole: false,
      skipDefaultSecurityGroups: true,
      useDefaultVpcCni: true,
      bootstrapSelfManagedAddons: false,
      kubeProxyAddonOptions: { enabled: false },
      corednsAddonOptions: { enabled: false },
      providerCredentialOpts: {},
      enabledClusterLogTypes: spec.logs.types,
      deletionProtection: spec.deletionProtection,
      upgradePolicy: { supportType: spec.supportPolicy },
      tags: { Name: spec.name, ...scope.tags(), [TAG.state]: spec.state },
    },
    { providers: [provider], dependsOn: logs },
  );

  for (const cidr of spec.endpoint.privateCidrs) {
    const key = `api-from-${cidr.replaceAll(":", "_")}`;
    new aws.vpc.SecurityGroupIngressRule(
      key,
      {
        securityGroupId: cluster.clusterSecurityGroupId,
        description: "Kubernetes API, from endpoint.privateCidrs",
        ipProtocol: "tcp",
        fromPort: 443,
        toPort: 443,
        ...(cidr.includes(":") ? { cidrIpv6: cidr } : { cidrIpv4: cidr }),
        tags: scope.named(key),
      },
      { provider },
    );
  }
  return cluster;
}

function secretsKey({ named, provider }: Scope, { name, encryption }: Spec): pulumi.Input<string> | undefined {
  if (typeof encryption === "object") return encryption.kmsKeyArn;
  if (!encryption) return undefined;
  const args = { description: `Kubernetes API data of ${name}`, enableKeyRotation: true, tags: named("secrets") };
  return new aws.kms.Key("secrets", args, { provider, protect: true }).arn;
}

function autoModeOf({ spec, iam, keepAutoMode }: ClusterInput): AutoMode | undefined {
  if (!spec.autoMode) return keepAutoMode;
  const { nodePools, role } = spec.autoMode;
  // EKS takes a node role only together with a built-in pool.
  return { nodePools, nodeRoleArn: role && nodePools.length > 0 ? roleOf(iam, role).arn : undefined };
}

/**
 * Settings that bypass the component, which would write aws-auth for any mode but API, add the creator as an implicit
 * administrator, and poll a public endpoint that may be closed to us. Most keep their old value if they are left out.
 */
function ownSettings(input: ClusterInput): Partial<aws.eks.ClusterArgs> {
  const { spec, network, sent } = input;
  const autoMode = autoModeOf(input);
  const enabled = autoMode !== undefined;
  const anywhere = spec.ipFamily === "ipv6" ? ["0.0.0.0/0", "::/0"] : ["0.0.0.0/0"];
  return {
    accessConfig: { authenticationMode: spec.authenticationMode, bootstrapClusterCreatorAdminPermissions: false },
    vpcConfig: {
      subnetIds: network.controlPlaneSubnetIds,
      securityGroupIds: spec.controlPlaneSecurityGroupIds,
      endpointPrivateAccess: true,
      endpointPublicAccess: spec.endpoint.public,
      publicAccessCidrs: spec.endpoint.public ? (spec.endpoint.allowedCidrs ?? anywhere) : undefined,
    },
    kubernetesNetworkConfig: {
      ipFamily: spec.ipFamily,
      serviceIpv4Cidr: spec.serviceCidr,
      elasticLoadBalancing: { enabled },
    },
    computeConfig: { enabled, ...autoMode },
    storageConfig: { blockStorage: { enabled } },
    controlPlaneScalingConfig:
      spec.controlPlaneTier || sent.tier ? { tier: spec.controlPlaneTier ?? "standard" } : undefined,
    zonalShiftConfig: spec.zonalShift || sent.zonalShift ? { enabled: spec.zonalShift } : undefined,
  };
}
