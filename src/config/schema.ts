import { z } from "zod";

const text = z.string();
const texts = z.array(text);
const count = z.int();
const stringMap = z.record(text, text);
const freeMap = z.record(text, z.unknown());

const taint = z.strictObject({
  key: text,
  value: text.optional(),
  effect: z.enum(["NoSchedule", "PreferNoSchedule", "NoExecute"]),
});

const instanceGroup = {
  name: text,
  instanceTypes: texts.optional(),
  min: count.optional(),
  max: count.optional(),
  /** The size at creation; afterwards the live size is kept. */
  desired: count.optional(),
  spot: z.boolean().default(false),
  os: z
    .enum([
      "al2023",
      "bottlerocket",
      "windows-core-2022",
      "windows-full-2022",
      "windows-core-2025",
      "windows-full-2025",
    ])
    .default("al2023"),
  ami: text.optional(),
  disk: z
    .strictObject({
      size: count.optional(),
      type: z.enum(["gp3", "gp2", "io1", "io2"]).default("gp3"),
      iops: count.optional(),
      throughput: count.optional(),
      kmsKeyArn: text.optional(),
    })
    .prefault({}),
  labels: stringMap.default({}),
  taints: z.array(taint).default([]),
  tags: stringMap.default({}),
  zones: texts.optional(),
  subnetIds: texts.optional(),
  securityGroupIds: texts.default([]),
  ssm: z.boolean().default(false),
  imdsHopLimit: count.default(1),
  preBootstrapCommands: texts.default([]),
  kubeletExtraArgs: text.optional(),
  bootstrapExtraArgs: text.optional(),
  /** The `spec` of a nodeadm NodeConfig. */
  nodeadm: freeMap.optional(),
  /** Bottlerocket's `settings` table. */
  bottlerocket: freeMap.optional(),
  nodeRoleArn: text.optional(),
};

const managedGroup = z.strictObject({
  ...instanceGroup,
  type: z.literal("managed").default("managed"),
  launchTemplate: z.strictObject({ id: text, version: text.optional() }).optional(),
  update: z.strictObject({ maxUnavailable: count.optional(), maxUnavailablePercentage: count.optional() }).prefault({}),
  repair: z.boolean().default(true),
});

const selfManagedGroup = z.strictObject({
  ...instanceGroup,
  type: z.literal("self-managed"),
  instanceProfileName: text.optional(),
});

const fargateGroup = z.strictObject({
  name: text,
  type: z.literal("fargate"),
  namespaces: texts.optional(),
  selectors: z.array(z.strictObject({ namespace: text, labels: stringMap.default({}) })).optional(),
  zones: texts.optional(),
  subnetIds: texts.optional(),
  tags: stringMap.default({}),
  roleArn: text.optional(),
});

const addon = z.strictObject({
  name: text,
  /** False leaves out one of the default add-ons. */
  enabled: z.boolean().default(true),
  version: text.optional(),
  values: freeMap.default({}),
  roleArn: text.optional(),
  /** In place of the policies that EKS recommends. */
  policyArns: texts.optional(),
});

const podIdentity = z.strictObject({
  preset: z.enum(["aws-load-balancer-controller", "karpenter", "cluster-autoscaler"]).optional(),
  namespace: text.optional(),
  serviceAccount: text.optional(),
  policyArns: texts.default([]),
  policy: freeMap.optional(),
  roleArn: text.optional(),
  /** Trust the cluster's OIDC provider in place of EKS Pod Identity. Unset: only where the pod runs on Fargate. */
  irsa: z.boolean().optional(),
});

const access = z.strictObject({
  principal: text.optional(),
  permissionSet: text.optional(),
  /** admin, edit, view, or an EKS access policy's name or ARN. */
  policy: text.optional(),
  namespaces: texts.optional(),
  groups: texts.default([]),
  username: text.optional(),
});

export const configSchema = z.strictObject({
  name: text,
  region: text.optional(),
  account: text.optional(),
  state: text.optional(),
  version: text.optional(),
  tags: stringMap.default({}),
  authenticationMode: z.enum(["API", "API_AND_CONFIG_MAP"]).default("API"),
  creatorAdmin: z.boolean().default(true),
  deletionProtection: z.boolean().default(false),
  supportPolicy: z.enum(["STANDARD", "EXTENDED"]).default("EXTENDED"),
  zonalShift: z.boolean().default(false),
  /** True makes a customer key; a map brings one. */
  encryption: z.union([z.boolean(), z.strictObject({ kmsKeyArn: text })]).default(false),
  logs: z
    .strictObject({
      types: z
        .array(z.enum(["api", "audit", "authenticator", "controllerManager", "scheduler"]))
        .default(["api", "audit", "authenticator"]),
      retentionDays: count.default(90),
    })
    .prefault({}),
  endpoint: z
    .strictObject({
      public: z.boolean().default(true),
      allowedCidrs: texts.optional(),
      privateCidrs: texts.default([]),
    })
    .prefault({}),
  iam: z
    .strictObject({
      create: z.boolean().default(true),
      clusterRoleArn: text.optional(),
      nodeRoleArn: text.optional(),
      instanceProfileName: text.optional(),
      fargateRoleArn: text.optional(),
      autoModeNodeRoleArn: text.optional(),
      karpenterNodeRoleArn: text.optional(),
      oidc: z.boolean().optional(),
      oidcProviderArn: text.optional(),
      permissionsBoundary: text.optional(),
      path: text.default("/"),
      nodePolicyArns: texts.default([]),
    })
    .prefault({}),
  network: z
    .strictObject({
      cidr: text.optional(),
      zones: z.union([count, texts]).optional(),
      nat: z.enum(["single", "per-zone", "none"]).optional(),
      /** Interface endpoints beyond those that nodes need, such as `logs`. */
      endpoints: texts.default([]),
      serviceCidr: text.optional(),
      ipFamily: z.enum(["ipv4", "ipv6"]).default("ipv4"),
      prefixDelegation: z.boolean().default(false),
      vpcId: text.optional(),
      privateSubnetIds: texts.optional(),
      publicSubnetIds: texts.optional(),
      controlPlaneSubnetIds: texts.optional(),
      controlPlaneSecurityGroupIds: texts.default([]),
    })
    .prefault({}),
  access: z.array(access).default([]),
  autoMode: z
    .union([z.boolean(), z.strictObject({ nodePools: z.array(z.enum(["general-purpose", "system"])) })])
    .default(false),
  /** Unset: one managed group, or none under Auto Mode. */
  nodeGroups: z.array(z.union([managedGroup, selfManagedGroup, fargateGroup])).optional(),
  /** A bare name in a file stands for `{ name }`. */
  addons: z.array(addon).default([]),
  podIdentities: z.array(podIdentity).default([]),
});

type Parsed = z.output<typeof configSchema>;
export type ManagedGroupConfig = z.output<typeof managedGroup>;
export type SelfManagedGroupConfig = z.output<typeof selfManagedGroup>;
export type FargateGroupConfig = z.output<typeof fargateGroup>;
export type GroupConfig = ManagedGroupConfig | SelfManagedGroupConfig | FargateGroupConfig;
/** What the user said, with the defaults that need no look at AWS. */
export type Config = Parsed & { nodeGroups: GroupConfig[] };
