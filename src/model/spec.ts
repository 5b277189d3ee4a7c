import type { Config, ManagedGroupConfig, SelfManagedGroupConfig } from "./config.ts";

/** Config with every open choice made. Plain JSON: it is recorded, and sent to the workers. */
export interface Spec
  extends Pick<
    Config,
    | "name"
    | "tags"
    | "authenticationMode"
    | "deletionProtection"
    | "supportPolicy"
    | "zonalShift"
    | "encryption"
    | "logs"
    | "endpoint"
    | "controlPlaneTier"
    | "identityProvider"
  > {
  region: string;
  account: string;
  partition: string;
  version: string;
  /** Where the state is, as `--state` takes it. The cluster carries it as a tag. */
  state: string;
  /** The role or user that made the cluster. `access` holds its entry unless it is left out. */
  creator: string;
  ipFamily: "ipv4" | "ipv6";
  serviceCidr?: string;
  controlPlaneSecurityGroupIds: string[];
  iam: IamSpec;
  network: NetworkSpec;
  /** One for each principal. Node roles are not here: see `RoleSpec.accessEntry`. */
  access: AccessSpec[];
  autoMode?: { nodePools: string[]; role?: string };
  nodeGroups: GroupSpec[];
  addons: AddonSpec[];
  podIdentities: PodIdentitySpec[];
  capabilities?: CapabilitySpec[];
  /** Present with the Karpenter preset. `role` is its nodes' role. */
  karpenter?: { role: string; queueName: string };
  /** What AWS answered when the choices were made, so that the same config gives the same Spec without asking again. */
  lookups: Record<string, unknown>;
}

/** Which cluster, in which account and region. */
export type Place = Pick<Spec, "name" | "region" | "account" | "partition">;

export interface IamSpec {
  path: string;
  permissionsBoundary?: string;
  /** Absent when the cluster needs no OIDC provider. */
  oidc?: { broughtArn?: string };
  /** Made and brought roles. The cluster's has the key `cluster`; no two brought node roles share an ARN. */
  roles: RoleSpec[];
}

export interface PolicyDocument {
  Version: string;
  Statement: Record<string, unknown>[];
}

export interface RoleSpec {
  /** The logical name, for ever. The rest of the Spec refers to a role by it. */
  key: string;
  /** The physical name of a role that we make, and of its instance profile. */
  name: string;
  /** In the user's terms, such as `nodes` or `add-on aws-ebs-csi-driver`. */
  purpose: string;
  /** The config path that brings this role. */
  setting: string;
  brought?: { arn: string };
  trust:
    | { kind: "document"; document: PolicyDocument }
    /** Completed with the cluster's issuer, in the second pass of the iam stack. */
    | { kind: "irsa"; namespace: string; serviceAccount: string };
  policyArns: string[];
  inlinePolicies: Record<string, PolicyDocument>;
  /** In place of `IamSpec.permissionsBoundary`. */
  permissionsBoundary?: string;
  /** Whether we make an instance profile for it. */
  instanceProfile: boolean;
  /** The access entry that we declare for a node role. */
  accessEntry?: "EC2_LINUX" | "EC2_WINDOWS" | "FARGATE_LINUX";
}

export interface Subnet {
  id: string;
  zone: string;
}

export interface MadeNetwork extends Pick<Config["network"], "dualStack" | "hostnameType"> {
  kind: "made";
  cidr: string;
  /** `ipv6Index` numbers the zone's /64s within the VPC's /56: private 2n, public 2n + 1. */
  zones: { name: string; privateCidr: string; publicCidr: string; ipv6Index: number }[];
  nat: "single" | "per-zone" | "none";
  s3ServiceName: string;
  /** `key` is the short name, such as `ecr.api`; `zones` are those of ours that offer the service. */
  endpoints: { key: string; serviceName: string; zones: string[] }[];
}

export interface BroughtNetwork {
  kind: "brought";
  vpcId: string;
  privateSubnets: Subnet[];
  publicSubnets: Subnet[];
  controlPlaneSubnetIds: string[];
  /** Sorted. EKS lets the control plane's subnets change, but not their zones. */
  controlPlaneZones: string[];
}

export type NetworkSpec = MadeNetwork | BroughtNetwork;

export interface AccessSpec {
  principal: string;
  /** Only for the role of nodes that something else starts. */
  type?: Config["access"][number]["type"];
  username?: string;
  groups: string[];
  /** No namespaces means the whole cluster. */
  policies: { arn: string; namespaces?: string[] }[];
}

interface GroupIdentity {
  name: string;
  /**
   * The logical name: the group's name and a digest of all that cannot change in place (for a self-managed group, all
   * that is in its launch template). A new id is a new group beside the old one, which is then drained and removed.
   */
  id: string;
  /** What EKS calls a managed group or Fargate profile, and Auto Scaling a self-managed group. */
  physicalName: string;
  /** A key of `iam.roles`. */
  role: string;
  /** Of the network's private subnets, those in these zones; ignored when `subnetIds` is given. */
  zones: string[];
  subnetIds?: string[];
}

type Chosen =
  | "zones"
  | "subnetIds"
  | "instanceTypes"
  | "min"
  | "max"
  | "desired"
  | "disk"
  | "nodeRoleArn"
  | "instanceSelector"
  | "ssh";

interface InstanceChoices extends GroupIdentity {
  instanceTypes: string[];
  min: number;
  max: number;
  desired: number;
  architecture: "x86_64" | "arm64";
  /** EKS's name for the kind of image, such as `AL2023_ARM_64_STANDARD`. Not for EKS with a custom image. */
  amiType: string;
  /** `device` is the root volume, or Bottlerocket's data volume. */
  disk: Omit<ManagedGroupConfig["disk"], "kmsKeyId"> & { size: number; device: string };
  /** One of `keyName` and `publicKey`. Port 22 opens to the security groups or, with none, to `cidrs`, the VPC's ranges. */
  ssh?: { keyName?: string; publicKey?: string; sourceSecurityGroupIds: string[]; cidrs: string[] };
  /** Set where prefix delegation or IPv6 lifts the limit and EKS does not work it out for us. */
  maxPods?: number;
  /**
   * Overrides an account's default of tags in instance metadata, under which EC2 refuses Kubernetes' tag keys for their
   * slashes. With null the template does not have the setting.
   */
  metadataTags: "disabled" | null;
}

export interface ManagedGroupSpec extends Omit<ManagedGroupConfig, Chosen | "launchTemplate">, InstanceChoices {
  /** Absent with a custom image, as is `releaseVersion`. */
  version?: string;
  releaseVersion?: string;
  /** A brought template, and which of the group's arguments it already settles. */
  launchTemplate?: { id: string; version: string; hasImage: boolean; hasInstanceType: boolean };
}

export interface SelfManagedGroupSpec extends Omit<SelfManagedGroupConfig, Chosen>, InstanceChoices {
  version: string;
  /** `ami` if given, else the pinned EKS image. */
  imageId: string;
}

export interface FargateGroupSpec extends GroupIdentity {
  type: "fargate";
  selectors: { namespace: string; labels: Record<string, string> }[];
  tags: Record<string, string>;
}

export type InstanceGroupSpec = ManagedGroupSpec | SelfManagedGroupSpec;
export type GroupSpec = InstanceGroupSpec | FargateGroupSpec;

export interface AddonSpec {
  name: string;
  version: string;
  namespace: string;
  /** The user's values over those that other settings imply, such as prefix delegation. */
  values: Record<string, unknown>;
  /** True for what nodes need in order to join, and for other DaemonSets that are healthy without nodes. */
  beforeCompute: boolean;
  podIdentities: { serviceAccount: string; role: string }[];
  irsaRole?: string;
  tags?: Record<string, string>;
}

export interface CapabilitySpec {
  name: string;
  type: "ACK" | "KRO";
  role: string;
  accessPolicyArns: string[];
  tags: Record<string, string>;
}

export interface PodIdentitySpec
  extends Pick<Config["podIdentities"][number], "targetRoleArn" | "disableSessionTags" | "chartVersion"> {
  namespace: string;
  serviceAccount: string;
  role: string;
  /** With IRSA there is no association: the user annotates the service account. */
  irsa: boolean;
  preset?: "aws-load-balancer-controller" | "karpenter" | "cluster-autoscaler";
}

/** The desired size that each group has right now, by group name. Read on every run and never recorded. */
export type LiveSizes = Record<string, number>;

export interface GroupSize {
  min: number;
  max: number;
  desired: number;
}
