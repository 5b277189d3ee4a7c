import type * as eks from "@pulumi/eks";
import type { GroupSpec } from "../../model/spec.ts";
import type { ClusterInput, Exchange } from "../inputs.ts";
import type { IamOutputs, RoleOutput } from "../outputs.ts";
import type { Scope } from "../scope.ts";

/** What the parts of the cluster program build on. */
export interface ClusterContext extends Scope, ClusterInput {
  cluster: eks.Cluster;
  exchange: Exchange;
}

export function roleOf({ roles }: IamOutputs, key: string): RoleOutput {
  const role = roles[key];
  if (!role) throw new Error(`The iam stack gave no role ${key}.`);
  return role;
}

/** Held back until the network is finished, since nodes without a way out cannot join. */
export async function subnetsOf({ network, exchange }: ClusterContext, group: GroupSpec): Promise<string[]> {
  await exchange.take("networkDone");
  return group.subnetIds ?? network.privateSubnets.filter(({ zone }) => group.zones.includes(zone)).map(({ id }) => id);
}
