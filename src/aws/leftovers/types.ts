import type { Spec } from "../../model/spec.ts";
import type { Currency } from "../pricing/prices.ts";
import type { Aws } from "../session.ts";

export interface LeftoverScope {
  name: string;
  vpcId?: string;
  /** We made the VPC and it is about to go, so what serves all of it goes too. */
  vpcIsOurs: boolean;
  /** When the control plane was made. Without it no volume is known to be this cluster's. */
  createdAt?: Date;
  /** Those who stay in the VPC. A security group that one of them uses cannot go, so it is not waited for. */
  neighbours?: { title: string; groups?: { GroupId?: string }[] }[];
  /** Says what was brought, which stays whatever its tags claim, and which role Karpenter's nodes have. */
  spec?: Spec;
}

export interface Leftover {
  /** Such as `load balancer`. */
  kind: string;
  id: string;
  /** What it was made for, such as `apps/web`, where its tags say so. */
  detail?: string;
}

export interface Volume {
  id: string;
  sizeGiB: number;
  type: string;
  zone: string;
  /** `namespace/name` of the volume claim. */
  claim?: string;
  /** It was there before the control plane, so an earlier cluster of this name left it. It is never deleted. */
  isFromEarlierCluster: boolean;
  /** Absent when the price is unknown. */
  monthlyCost?: number;
  currency: Currency;
}

export interface Found extends Leftover {
  /** EKS normally removes it with the cluster, so a confirmation does not list it. */
  goesWithCluster?: boolean;
  /** Why it cannot go until the user acts. */
  obstacle?: string;
  /** Safe to call for a resource that is already on its way out. */
  remove(): Promise<unknown>;
}

export type Finder = (aws: Aws, scope: LeftoverScope) => Promise<Found[]>;
