import ipaddr from "ipaddr.js";
import type { InstanceGroupConfig } from "../../model/config.ts";

export interface ClusterDetails {
  name: string;
  endpoint: string;
  /** Base64, as EKS returns it. */
  certificateAuthority: string;
  serviceCidr: string;
}

export type NodeSettings = Pick<
  InstanceGroupConfig,
  "preBootstrapCommands" | "kubeletExtraArgs" | "bootstrapExtraArgs" | "nodeadm" | "bottlerocket"
> & { maxPods?: number; ssh?: object };

/** What a node needs in order to join when EKS adds no user data of its own. */
export interface Joining {
  cluster: ClusterDetails;
  labels: Record<string, string>;
  taints: InstanceGroupConfig["taints"];
}

export function registrationFlags({ labels, taints }: Joining): string[] {
  const labelList = Object.entries(labels).map(([key, value]) => `${key}=${value}`);
  const taintList = taints.map(({ key, value, effect }) => `${key}${value ? `=${value}` : ""}:${effect}`);
  return [
    `--node-labels=${labelList.join(",")}`,
    ...(taints.length ? [`--register-with-taints=${taintList.join(",")}`] : []),
  ];
}

/** EKS gives the DNS Service the tenth address of the service range. */
export function dnsAddress(serviceCidr: string): string {
  const bytes = ipaddr.parseCIDR(serviceCidr)[0].toByteArray();
  return ipaddr.fromByteArray([...bytes.slice(0, -1), 10]).toString();
}
