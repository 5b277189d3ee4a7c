import type { LiveSizes, Place, PolicyDocument, Spec } from "../model/spec.ts";
import type { IamOutputs, NetworkOutputs } from "./outputs.ts";

/** The stacks in the order in which they are built. They are taken down in the reverse order. */
export const STACKS = ["iam", "network", "cluster"] as const;
export type StackName = (typeof STACKS)[number];

export type TaggedPlace = Place & Pick<Spec, "tags">;
export type IamSlice = TaggedPlace & Pick<Spec, "iam">;
export type NetworkSlice = TaggedPlace & Pick<Spec, "network" | "ipFamily" | "karpenter">;

const place = ({ name, region, account, partition, tags }: Spec): TaggedPlace => ({
  name,
  region,
  account,
  partition,
  tags,
});

/** All of the Spec that each program can see, so that an unchanged slice means an unchanged stack. */
export const slices = {
  iam: (spec: Spec): IamSlice => ({ ...place(spec), iam: spec.iam }),
  network: (spec: Spec): NetworkSlice => ({
    ...place(spec),
    network: spec.network,
    ipFamily: spec.ipFamily,
    karpenter: spec.karpenter,
  }),
  cluster: (spec: Spec): Spec => spec,
};

export interface IamInput {
  spec: IamSlice;
  /** Unset until the control plane exists. */
  issuer?: string;
  /** By role, statements of trust that stay until what relies on them has been switched over. */
  keepTrust?: Record<string, PolicyDocument["Statement"]>;
}

export interface NetworkInput {
  spec: NetworkSlice;
}

export interface AutoMode {
  nodePools: string[];
  nodeRoleArn?: string;
}

export interface ClusterInput {
  spec: Spec;
  sizes: LiveSizes;
  iam: IamOutputs;
  network: NetworkOutputs;
  /** Settings that were sent before. Leaving one out would keep its old value, and not every cluster takes them. */
  sent: { zonalShift: boolean; tier: boolean; addonValues: string[]; entriesWithoutRevision?: string[] };
  /** The control plane is being made in this same run. */
  first?: boolean;
  /** Keeps Auto Mode on until its pods have somewhere else to go. */
  keepAutoMode?: AutoMode;
}

export interface Inputs {
  iam: IamInput;
  network: NetworkInput;
  cluster: ClusterInput;
}

/** What one running stack hands to another. */
export interface Handovers {
  /** The subnets exist; NAT gateways and endpoints may not. */
  subnets: NetworkOutputs;
  networkDone: true;
  issuer: string;
  /** The iam stack's outputs with the IRSA roles in them. */
  iamDone: IamOutputs;
}

export interface Exchange {
  give<K extends keyof Handovers>(key: K, value: Handovers[K]): void;
  take<K extends keyof Handovers>(key: K): Promise<Handovers[K]>;
}
