import type { Spec } from "../../model/spec.ts";
import type { Currency } from "../pricing/prices.ts";
import type { Aws } from "../session.ts";

export interface LeftoverScope {
  name: string;
  vpcId?: string;
  vpcIsOurs: boolean;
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
