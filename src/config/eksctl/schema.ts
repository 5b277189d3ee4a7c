import * as z from "zod";
import { freeMap } from "../../model/config/formats.ts";
import { nearest } from "../finding.ts";
import type { UnknownKey } from "../issues.ts";

/** The fields of a ClusterConfig that we honour. Their values are judged by our own schema, once converted. */
const text = z.string().optional();
const texts = z.array(z.string()).optional();
const whole = z.int().optional();
const flag = z.boolean().optional();
const strings = z.record(z.string(), z.string()).optional();
const free = freeMap.optional();
const section = <T extends z.ZodRawShape>(shape: T) => z.strictObject(shape).optional();
const listOf = <T extends z.ZodRawShape>(shape: T) => z.array(z.strictObject(shape)).optional();

/** A switch that we can honour in one position. */
const only = (value: boolean, hint: string) =>
  z
    .boolean()
    .refine((given) => given === value, { error: `cannot be ${!value}`, params: { hint } })
    .optional();
const off = only(false, "Remove it: eks-install has no such setting.");
const notOnNodes = only(false, "Give the pods that need it a role, under iam.podIdentityAssociations.");

const wellKnownPolicies = section({
  autoScaler: flag,
  awsLoadBalancerController: flag,
  certManager: flag,
  ebsCSIController: flag,
  efsCSIController: flag,
  externalDNS: flag,
  imageBuilder: flag,
});

const group = {
  name: z.string(),
  amiFamily: text,
  ami: text,
  instanceType: text,
  instanceSelector: section({ vCPUs: whole, memory: text, gpus: whole, cpuArchitecture: text }),
  instanceName: text,
  instancePrefix: text,
  desiredCapacity: whole,
  minSize: whole,
  maxSize: whole,
  availabilityZones: texts,
  subnets: texts,
  privateNetworking: only(true, "Remove it: nodes are always in private subnets."),
  labels: strings,
  tags: strings,
  taints: z
    .union([z.array(z.strictObject({ key: text, value: text, effect: text })), z.record(z.string(), z.string())])
    .optional(),
  volumeSize: whole,
  volumeType: text,
  volumeIOPS: whole,
  volumeThroughput: whole,
  volumeKmsKeyID: text,
  volumeEncrypted: only(true, "Remove it: volumes are always encrypted."),
  disableIMDSv1: only(true, "Remove it: nodes always require IMDSv2."),
  disablePodIMDS: flag,
  efaEnabled: off,
  enableDetailedMonitoring: off,
  propagateASGTags: off,
  maxPodsPerNode: whole,
  preBootstrapCommands: texts,
  overrideBootstrapCommand: text,
  bottlerocket: section({ enableAdminContainer: flag, settings: free }),
  securityGroups: section({
    attachIDs: texts,
    withShared: only(true, "Remove it: nodes always have the cluster's security group."),
    withLocal: only(true, "Remove it: nodes always have the cluster's security group."),
  }),
  ssh: section({
    allow: flag,
    publicKeyPath: text,
    publicKey: text,
    publicKeyName: text,
    sourceSecurityGroupIds: texts,
    enableSsm: flag,
  }),
  iam: section({
    instanceRoleARN: text,
    instanceProfileARN: text,
    instanceRolePermissionsBoundary: text,
    attachPolicyARNs: texts,
    withAddonPolicies: section({
      autoScaler: flag,
      awsLoadBalancerController: flag,
      albIngress: flag,
      certManager: flag,
      cloudWatch: flag,
      ebs: flag,
      efs: flag,
      externalDNS: flag,
      fsx: flag,
      imageBuilder: notOnNodes,
      appMesh: notOnNodes,
      appMeshPreview: notOnNodes,
      xRay: notOnNodes,
    }),
  }),
};

const selfManagedGroup = z.strictObject({
  ...group,
  instancesDistribution: section({
    instanceTypes: texts,
    maxPrice: z.number().optional(),
    onDemandBaseCapacity: whole,
    onDemandPercentageAboveBaseCapacity: whole,
    spotInstancePools: whole,
    spotAllocationStrategy: text,
    capacityRebalance: off,
  }),
  clusterDNS: text,
  kubeletExtraConfig: free,
  containerRuntime: z.enum(["containerd"]).optional(),
});

const managedGroup = z.strictObject({
  ...group,
  instanceTypes: texts,
  spot: flag,
  updateConfig: section({ maxUnavailable: whole, maxUnavailablePercentage: whole }),
  launchTemplate: section({ id: text, version: text }),
  nodeRepairConfig: section({ enabled: flag }),
});

const subnets = z.record(z.string(), z.strictObject({ id: text, az: text, cidr: text })).optional();
const accessPolicies = listOf({
  policyARN: z.string(),
  accessScope: z.strictObject({ type: z.enum(["cluster", "namespace"]), namespaces: texts }),
});

export const clusterConfig = z.strictObject({
  apiVersion: z.enum(["eksctl.io/v1alpha5"]).optional(),
  kind: z.enum(["ClusterConfig"]).optional(),
  metadata: section({ name: text, region: text, version: text, tags: strings, annotations: strings }),
  availabilityZones: texts,
  kubernetesNetworkConfig: section({ ipFamily: text, serviceIPv4CIDR: text }),
  vpc: section({
    id: text,
    cidr: text,
    subnets: section({ private: subnets, public: subnets }),
    nat: section({ gateway: z.enum(["Single", "HighlyAvailable", "Disable"]).optional() }),
    autoAllocateIPv6: flag,
    hostnameType: text,
    clusterEndpoints: section({
      publicAccess: flag,
      privateAccess: only(true, "Remove it: the private endpoint is always on."),
    }),
    publicAccessCIDRs: texts,
    securityGroup: text,
    controlPlaneSubnetIDs: texts,
    controlPlaneSecurityGroupIDs: texts,
    controlPlaneOnPrivateSubnets: only(true, "Remove it, or name subnets under controlPlaneSubnetIDs."),
    manageSharedNodeSecurityGroupRules: only(true, "Remove it: nodes share the cluster's security group."),
  }),
  privateCluster: section({ enabled: flag, skipEndpointCreation: flag, additionalEndpointServices: texts }),
  iam: section({
    serviceRoleARN: text,
    serviceRolePermissionsBoundary: text,
    fargatePodExecutionRoleARN: text,
    fargatePodExecutionRolePermissionsBoundary: text,
    withOIDC: flag,
    vpcResourceControllerPolicy: flag,
    serviceAccounts: listOf({
      metadata: z.strictObject({ name: text, namespace: text }),
      attachPolicyARNs: texts,
      attachPolicy: free,
      attachRoleARN: text,
      wellKnownPolicies,
      permissionsBoundary: text,
      roleName: text,
      roleOnly: flag,
    }),
    podIdentityAssociations: listOf({
      namespace: text,
      serviceAccountName: text,
      createServiceAccount: flag,
      roleARN: text,
      roleName: text,
      permissionsBoundaryARN: text,
      permissionPolicyARNs: texts,
      permissionPolicy: free,
      wellKnownPolicies,
      targetRoleARN: text,
      disableSessionTags: flag,
    }),
  }),
  accessConfig: section({
    authenticationMode: text,
    bootstrapClusterCreatorAdminPermissions: flag,
    accessEntries: listOf({
      principalARN: text,
      type: text,
      kubernetesGroups: texts,
      kubernetesUsername: text,
      accessPolicies,
    }),
  }),
  iamIdentityMappings: listOf({ arn: z.string(), groups: texts, username: text, noDuplicateARNs: flag }),
  identityProviders: listOf({
    type: z.enum(["oidc"]),
    name: text,
    issuerURL: text,
    clientID: text,
    usernameClaim: text,
    usernamePrefix: text,
    groupsClaim: text,
    groupsPrefix: text,
    requiredClaims: strings,
  }),
  addons: listOf({
    name: z.string(),
    version: text,
    configurationValues: text,
    serviceAccountRoleARN: text,
    attachPolicyARNs: texts,
    attachPolicy: free,
    wellKnownPolicies,
    tags: strings,
    resolveConflicts: z.enum(["overwrite", "preserve", "OVERWRITE", "PRESERVE"]).optional(),
    useDefaultPodIdentityAssociations: flag,
  }),
  addonsConfig: section({ autoApplyPodIdentityAssociations: flag, disableDefaultAddons: flag }),
  autoModeConfig: section({ enabled: flag, nodePools: texts, nodeRoleARN: text, permissionsBoundaryARN: text }),
  nodeGroups: z.array(selfManagedGroup).optional(),
  managedNodeGroups: z.array(managedGroup).optional(),
  fargateProfiles: listOf({
    name: text,
    selectors: z.array(z.strictObject({ namespace: text, labels: strings })),
    subnets: texts,
    tags: strings,
    podExecutionRoleARN: text,
  }),
  cloudWatch: section({ clusterLogging: section({ enableTypes: texts, logRetentionInDays: whole }) }),
  secretsEncryption: section({ keyARN: text }),
  upgradePolicy: section({ supportType: text }),
  zonalShiftConfig: section({ enabled: flag }),
  controlPlaneScalingConfig: section({ tier: text }),
  karpenter: section({
    version: text,
    createServiceAccount: flag,
    withSpotInterruptionQueue: only(true, "Remove it: the queue is always made."),
  }),
  capabilities: listOf({
    name: text,
    type: text,
    roleArn: text,
    attachPolicyARNs: texts,
    accessPolicies,
    tags: strings,
    deletePropagationPolicy: z.enum(["RETAIN"]).optional(),
  }),
});

export type ClusterConfig = z.output<typeof clusterConfig>;
export type AnyGroup = z.output<typeof selfManagedGroup> & z.output<typeof managedGroup>;

const INSTEAD = new Map([
  ["gitops", "Remove it, and run `flux bootstrap` once the cluster is up."],
  ["releaseVersion", "Remove it: the current image is pinned at creation, and `eks-install upgrade` moves it."],
  ["targetGroupARNs", "Remove it, and bind the group with the load balancer controller's TargetGroupBinding."],
  ["additionalVolumes", "Put them in a launch template, and bring that to a managed group."],
  ["capacityReservation", "Put it in a launch template, and bring that to a managed group."],
  ["placement", "Put it in a launch template, and bring that to a managed group."],
  ["attachPolicy", "Make it a managed policy, and list that under attachPolicyARNs."],
  ["labels", "Remove it, and label the service account when you create it."],
  ["annotations", "Remove it, and annotate the service account when you create it."],
]);

export const unsupportedField: UnknownKey = (path, known) => {
  const key = String(path.at(-1));
  const guess = nearest(key, known);
  const remove = `Remove it${guess ? `, unless you meant ${guess}` : ""}. docs/eksctl.md says what carries over.`;
  return { message: "is not a field that eks-install can honour", hint: INSTEAD.get(key) ?? remove };
};
