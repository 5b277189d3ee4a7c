import { kubeletArgs } from "../node-args.ts";
import { dnsAddress, type Joining, type NodeSettings, registrationFlags } from "./node.ts";

/** PowerShell ends a single-quoted string at a curly quote too. */
const quote = (text: string): string => `'${text.replace(/['‘’‚‛]/g, "$&$&")}'`;

function bootstrap(node: NodeSettings, joining: Joining): string {
  const { cluster } = joining;
  const flags = [...registrationFlags(joining), ...kubeletArgs(node.kubeletExtraArgs).flags];
  return [
    '& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"',
    `-EKSClusterName ${quote(cluster.name)}`,
    `-APIServerEndpoint ${quote(cluster.endpoint)}`,
    `-Base64ClusterCA ${quote(cluster.certificateAuthority)}`,
    `-ServiceCIDR ${quote(cluster.serviceCidr)}`,
    `-DNSClusterIP ${quote(dnsAddress(cluster.serviceCidr))}`,
    `-KubeletExtraArgs ${quote(flags.join(" "))}`,
    "3>&1 4>&1 5>&1 6>&1",
  ].join(" ");
}

/** With its own image, EKS appends the call that joins the cluster. */
export function windows(node: NodeSettings, joining?: Joining): string | undefined {
  const lines = [...node.preBootstrapCommands, ...(joining ? [bootstrap(node, joining)] : [])];
  return lines.length ? `<powershell>\n${lines.join("\n")}\n</powershell>\n` : undefined;
}
