import { stringify } from "smol-toml";
import type { Data } from "../finding.ts";
import { merge } from "../merge.ts";
import { dnsAddress, type Joining, type NodeSettings } from "./node.ts";

function joiningSettings({ cluster, labels, taints }: Joining): Data {
  const effects = new Map<string, string[]>();
  for (const { key, value = "", effect } of taints)
    effects.set(key, [...(effects.get(key) ?? []), `${value}:${effect}`]);
  return {
    "cluster-name": cluster.name,
    "api-server": cluster.endpoint,
    "cluster-certificate": cluster.certificateAuthority,
    "cluster-dns-ip": dnsAddress(cluster.serviceCidr),
    "node-labels": labels,
    ...(taints.length > 0 && { "node-taints": Object.fromEntries(effects) }),
  };
}

export function bottlerocket(node: NodeSettings, joining?: Joining): string | undefined {
  const settings = merge(
    joining && { kubernetes: joiningSettings(joining) },
    node.maxPods ? { kubernetes: { "max-pods": node.maxPods } } : undefined,
    node.bottlerocket,
    // The SSH server runs in the admin container, which is off unless it is asked for.
    node.ssh && { "host-containers": { admin: { enabled: true } } },
  );
  return Object.keys(settings).length ? stringify({ settings }) : undefined;
}
