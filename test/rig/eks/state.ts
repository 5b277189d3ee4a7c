import type {
  AccessEntry,
  Addon,
  AssociatedAccessPolicy,
  Capability,
  Cluster,
  FargateProfile,
  Insight,
  Nodegroup,
  OidcIdentityProviderConfig,
  PodIdentityAssociation,
  Update,
} from "@aws-sdk/client-eks";
import type { ControlPlane } from "../kube/control-plane.ts";
import type { Controllers, Snapshot } from "../kube/controllers.ts";
import type { Machine } from "../kube/nodes.ts";
import type { Caller } from "../types.ts";
import type { Account } from "./account.ts";
import type { Boot } from "./instances.ts";
import type { World } from "./world.ts";

/** The SDK's type with the named members present. */
export type With<T, K extends keyof T> = T & { [P in K]-?: NonNullable<T[P]> };

/** A request whose required members the model has checked. */
export type Checked<T> = { [K in keyof T]: object extends Pick<T, K> ? T[K] : NonNullable<T[K]> };

export interface Call {
  world: World;
  caller: Caller;
  region: string;
}

/** Operations by their API names. */
export type Handlers = Record<string, (input: never, call: Call) => object | Promise<object>>;

export interface Entry {
  data: With<AccessEntry, "principalArn" | "type" | "username">;
  /** Absent for a principal that this account's IAM does not hold. */
  principalId?: string;
  policies: Map<string, AssociatedAccessPolicy>;
}

export interface Group {
  data: With<Nodegroup, "nodegroupName" | "nodeRole" | "subnets" | "version" | "amiType"> & {
    scalingConfig: { minSize: number; maxSize: number; desiredSize: number };
  };
  /** The name of its Auto Scaling group, and of EKS's copy of its launch template. */
  scalingGroup: string;
  template: string;
  launched: boolean;
  /** When a group that is still waiting for its nodes fails. */
  deadline?: number;
}

export interface Installed {
  data: With<Addon, "addonName" | "addonVersion" | "addonArn">;
  /** Set by a test, and shown whatever the pods do. */
  forcedIssue?: NonNullable<NonNullable<Addon["health"]>["issues"]>[number];
}

export interface UpdateRecord {
  data: With<Update, "id">;
  nodegroupName?: string;
  addonName?: string;
  capabilityName?: string;
}

/** An instance that tries to join, and how far it got. */
export interface Member {
  boot: Boot;
  joined: boolean;
  hasNetwork: boolean;
  /** Why it is not a ready node. */
  problem?: string;
}

export interface ClusterState {
  data: With<Cluster, "name" | "arn" | "version" | "roleArn"> & {
    resourcesVpcConfig: With<NonNullable<Cluster["resourcesVpcConfig"]>, "vpcId" | "subnetIds">;
  };
  region: string;
  owner: Caller;
  account: Account;
  groups: Map<string, Group>;
  profiles: Map<string, With<FargateProfile, "fargateProfileName" | "podExecutionRoleArn" | "subnets">>;
  addons: Map<string, Installed>;
  entries: Map<string, Entry>;
  associations: Map<string, With<PodIdentityAssociation, "associationId" | "associationArn" | "roleArn">>;
  capabilities: Map<string, Capability>;
  identityProvider?: OidcIdentityProviderConfig;
  updates: UpdateRecord[];
  /** Set by a test, beside those that are worked out. */
  insights: Insight[];
  /** The version that a rollback may return to. */
  previousVersion?: string;
  /** Set by a test, in place of what the endpoint settings imply. */
  reachable?: boolean;
  interfaces: string[];
  /** What its controllers do for as long as it lives, caught up on just before it goes. */
  lastActs: (() => Promise<unknown>)[];
  kube?: ControlPlane & { controllers: Controllers };
  members: Map<string, Member>;
  machines: Map<string, Machine>;
  snapshot?: Snapshot;
  sync: { queue: Promise<unknown>; revision: number; at: number };
}

export const arnOf = ({ owner, region }: Pick<ClusterState, "owner" | "region">, resource: string): string =>
  `arn:${owner.partition}:eks:${region}:${owner.account}:${resource}`;
