import { type Data, isMap } from "../../config/finding.ts";
import type { InstanceGroupConfig } from "../../config/schema.ts";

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
> & { maxPods?: number };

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

/** Merges maps at every depth; any other later value wins. */
export function merge(...layers: (Data | undefined)[]): Data {
  const result = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const earlier = result.get(key);
    result.set(key, isMap(earlier) && isMap(value) ? merge(earlier, value) : value);
  }
  return Object.fromEntries(result);
}
