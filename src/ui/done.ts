import type { Readiness } from "../kube/ready.ts";
import type { Spec } from "../model/spec.ts";
import type { Outputs } from "../programs/outputs.ts";
import { helmCommands } from "../reports/helm-commands.ts";
import { commandLine } from "./command-line.ts";
import { renderKubeconfig, toRun } from "./next.ts";
import { style } from "./style.ts";
import { count, paragraphs, wrap } from "./text.ts";

interface Done {
  spec: Spec;
  outputs: Outputs;
  readiness: Readiness;
  profile?: string;
  kubeconfig?: { path: string; context: string };
}

function nodesLine({ status, groups }: Readiness, { endpoint, autoMode, nodeGroups }: Spec): string {
  const ready = groups.reduce((sum, group) => sum + group.ready, 0);
  const wanted = groups.reduce((sum, group) => sum + group.wanted, 0);
  if (status === "denied") return "Its nodes were not checked: these credentials have no access to its Kubernetes API.";
  if (status === "unreachable") {
    const limit = endpoint.public
      ? endpoint.allowedCidrs && ", as it admits only endpoint.allowedCidrs"
      : ", as it is private";
    return `Its nodes were not checked: this machine could not reach the Kubernetes API${limit ?? ""}.`;
  }
  if (status === "not-ready") return `Only ${ready} of ${count(wanted, "node")} became Ready.`;
  if (wanted > 0) return `${count(ready, "node is", "nodes are")} Ready.`;
  return autoMode || nodeGroups.some(({ type }) => type === "fargate")
    ? "Nodes start when pods need them."
    : "It has no nodes.";
}

/** With IRSA, EKS learns a pod's role only from its service account. A preset's Helm command sets that itself. */
function annotations({ spec, outputs }: Done): string | false {
  const commands = spec.podIdentities
    .filter(({ irsa, preset }) => irsa && !preset)
    .map(({ namespace, serviceAccount, role }) => {
      const annotation = `eks.amazonaws.com/role-arn=${outputs.iam.roles[role]?.arn}`;
      return `kubectl annotate --overwrite -n ${namespace} serviceaccount ${serviceAccount} ${annotation}`;
    });
  return commands.length > 0 && toRun("Give these service accounts their roles:", commands.join("\n"));
}

export function renderDone(done: Done, env = process.env): string {
  const { spec, outputs, readiness, kubeconfig, profile } = done;
  const { name, region, version } = spec;
  const headline = `Cluster ${name} is up in ${region}, on Kubernetes ${version}.`;
  const hasNodes = readiness.groups.some(({ wanted }) => wanted > 0);
  return `\n${paragraphs(
    `${(readiness.status === "ready" ? style.green : style.yellow).bold(wrap(headline))}\n${wrap(nodesLine(readiness, spec))}`,
    kubeconfig
      ? renderKubeconfig(kubeconfig, env, hasNodes ? "get nodes" : "get pods -A")
      : toRun("To use it with kubectl:", commandLine("kubeconfig", { name, region, profile })),
    ...helmCommands(spec, outputs).map(({ title, command }) => toRun(`${title}:`, command)),
    annotations(done),
  )}`;
}
