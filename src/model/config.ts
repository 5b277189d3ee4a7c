import * as z from "zod";
import * as is from "./config/formats.ts";
import { fargateGroup, managedGroup, selfManagedGroup } from "./config/groups.ts";
import { access, addon, capability, identityProvider, podIdentity } from "./config/workloads.ts";

const RETENTION_DAYS = [
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const logs = z.strictObject({
  types: is
    .setOf(z.enum(["api", "audit", "authenticator", "controllerManager", "scheduler"]))
    .default(["api", "audit", "authenticator"])
    .describe("The logs to keep. `[]` keeps none."),
  retentionDays: z.literal(RETENTION_DAYS).default(90).describe("How long they are kept. 0 is for ever."),
});

const endpoint = z.strictObject({
  public: z.boolean().default(true).describe("Serves the API on the internet too. The private endpoint is always on."),
  allowedCidrs: is
    .setOf(is.cidr("203.0.113.0/24", { ipv6: true }))
    .min(1)
    .max(40)
    .optional()
    .describe("The public ranges that may reach the public endpoint. Unset: all."),
  privateCidrs: is
    .setOf(is.cidr("10.8.0.0/16"))
    .default([])
    .describe("Ranges, such as a VPN's or CI runners', that may reach the private endpoint."),
});

const brought = (what: string) => is.roleArn.optional().describe(`A brought role for ${what}.`);

const iam = z.strictObject({
  create: z.boolean().default(true).describe("False makes no IAM write, and refuses whatever is not brought."),
  clusterRoleArn: brought("the control plane"),
  nodeRoleArn: brought("the nodes of every group that names none"),
  instanceProfileName: is.instanceProfileName
    .optional()
    .describe("A brought instance profile for every self-managed group that names none."),
  fargateRoleArn: brought("every Fargate group that names none"),
  autoModeNodeRoleArn: brought("Auto Mode's nodes"),
  karpenterNodeRoleArn: brought("the nodes that Karpenter starts"),
  oidc: z.boolean().optional().describe("Makes an OIDC provider, for IRSA. Unset: only when a role needs it."),
  oidcProviderArn: is.oidcProviderArn.optional().describe("A brought OIDC provider for this cluster's issuer."),
  permissionsBoundary: z
    .union([is.policyArn, z.literal("none")])
    .optional()
    .describe("The permissions boundary of the roles that we make. `none` takes one off."),
  path: is
    .format(/^\/([!-~]{1,510}\/)?$/, "an IAM path, with / at each end", "/eks/")
    .default("/")
    .describe("The path of the roles that we make."),
  clusterPolicyArns: is.setOf(is.policyArn).optional().describe("More policies for the cluster role that we make."),
  nodePolicyArns: is.setOf(is.policyArn).default([]).describe("More policies for the node roles that we make."),
});

const network = z.strictObject({
  cidr: is.cidr("10.0.0.0/16").optional().describe("The range of the VPC that we make. Unset: 10.0.0.0/16."),
  zones: z
    .union([is.between(2, 6), is.setOf(is.zone).min(2).max(6)])
    .optional()
    .describe("How many zones the VPC that we make spans, or which. Unset: 3."),
  nat: z
    .enum(["single", "per-zone", "none"])
    .optional()
    .describe("NAT gateways. `none` makes the VPC endpoints that nodes need. Unset: single."),
  endpoints: is
    .setOf(is.format(/^(?!com\.)[a-z0-9][a-z0-9.-]*$/, "a service's short name", "logs"))
    .default([])
    .describe("Interface endpoints beyond those that nodes need, such as `logs`."),
  serviceCidr: is.cidr("172.20.0.0/16").optional().describe("The range for Kubernetes Services. Unset: EKS chooses."),
  ipFamily: z.enum(["ipv4", "ipv6"]).default("ipv4").describe("The kind of address that pods and Services get."),
  dualStack: z
    .boolean()
    .optional()
    .describe("Gives the VPC and subnets that we make IPv6 ranges, though pods use IPv4."),
  hostnameType: z
    .enum(["ip-name", "resource-name"])
    .optional()
    .describe("How instances are named in the subnets that we make. Unset: as they are, at first ip-name."),
  prefixDelegation: z.boolean().default(false).describe("Gives nodes address prefixes, so that each holds more pods."),
  vpcId: is.ec2Id("vpc", "a VPC").optional().describe("A brought VPC. It is never changed or deleted."),
  privateSubnetIds: is.subnetIds
    .optional()
    .describe("The brought VPC's subnets for nodes. Unset: found by their tags or routes, then pinned."),
  publicSubnetIds: is.subnetIds.optional().describe("The brought VPC's subnets for public load balancers."),
  controlPlaneSubnetIds: is.subnetIds.optional().describe("The brought VPC's subnets for the control plane."),
  controlPlaneSecurityGroupIds: is.securityGroupIds
    .max(4)
    .default([])
    .describe("More security groups for the control plane."),
});

export const configSchema = z.strictObject({
  name: is.awsName(100, "prod").describe("The cluster's name."),
  region: is.region.optional().describe("Unset: from `--region` or the AWS profile."),
  account: is
    .format(/^\d{12}$/, "an AWS account id of 12 digits", "111122223333")
    .optional()
    .describe("Refuses credentials for any other account."),
  state: is
    .format(
      /^(s3:\/\/[a-z0-9][a-z0-9.-]{1,61}[a-z0-9](\/.*)?|file:\/\/.+)$/,
      "an s3:// or file:// URL",
      "s3://my-bucket/eks",
    )
    .optional()
    .describe("Where the state is kept. Unset: the bucket `eks-install-ACCOUNT-REGION`."),
  version: is.version.optional().describe("The Kubernetes version. Unset: EKS's default at creation, then pinned."),
  tags: is.tags.default({}).describe("AWS tags on everything that we make."),
  authenticationMode: z
    .enum(["API", "API_AND_CONFIG_MAP"])
    .default("API")
    .describe("Whether the aws-auth ConfigMap counts too. It can only move towards API."),
  creatorAdmin: z.boolean().default(true).describe("Makes the role or user that creates the cluster an administrator."),
  deletionProtection: z.boolean().default(false).describe("While it is on, `destroy` refuses, and so does EKS."),
  supportPolicy: z
    .enum(["STANDARD", "EXTENDED"])
    .default("EXTENDED")
    .describe("At the end of standard support, EKS upgrades the cluster (STANDARD) or charges more (EXTENDED)."),
  zonalShift: z.boolean().default(false).describe("Lets AWS shift traffic away from an impaired zone."),
  controlPlaneTier: z
    .enum(["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"])
    .optional()
    .describe("Provisioned capacity for the control plane, at an hourly price. Unset: standard."),
  encryption: z
    .union([z.boolean(), z.strictObject({ kmsKeyArn: is.kmsKeyArn.describe("A brought key.") })])
    .default(false)
    .describe("True makes a customer key for the Kubernetes API's data; false leaves it to a key of AWS's."),
  logs: logs.prefault({}).describe("Control plane logs in CloudWatch."),
  endpoint: endpoint.prefault({}).describe("Who can reach the Kubernetes API."),
  iam: iam.prefault({}).describe("Roles that you bring, and how the rest are made."),
  network: network.prefault({}).describe("The VPC that we make, or the one that you bring."),
  access: z.array(access).default([]).describe("Who may use the cluster. A principal may be listed several times."),
  identityProvider: identityProvider.optional().describe("An OpenID Connect provider whose users may sign in too."),
  autoMode: z
    .union([
      z.boolean(),
      z.strictObject({
        nodePools: is.setOf(z.enum(["general-purpose", "system"])).describe("The built-in node pools to turn on."),
      }),
    ])
    .default(false)
    .describe("Lets EKS run nodes, storage and load balancing, alone or beside `nodeGroups`."),
  nodeGroups: z
    .array(z.union([managedGroup, selfManagedGroup, fargateGroup]))
    .max(100)
    .optional()
    .describe("Where pods run. Unset: one managed group named `default`, or none under Auto Mode."),
  addons: z.array(addon).default([]).describe("EKS add-ons beside the default ones, each a name or a map."),
  capabilities: z.array(capability).optional().describe("Controllers that EKS runs for you, at an hourly price."),
  podIdentities: z.array(podIdentity).default([]).describe("AWS roles for Kubernetes service accounts."),
});

type Parsed = z.output<typeof configSchema>;
export type ManagedGroupConfig = z.output<typeof managedGroup>;
export type SelfManagedGroupConfig = z.output<typeof selfManagedGroup>;
export type FargateGroupConfig = z.output<typeof fargateGroup>;
export type InstanceGroupConfig = ManagedGroupConfig | SelfManagedGroupConfig;
export type GroupConfig = InstanceGroupConfig | FargateGroupConfig;
/** What the user said, with the defaults that need no look at AWS. */
export type Config = Omit<Parsed, "nodeGroups"> & { nodeGroups: GroupConfig[] };
