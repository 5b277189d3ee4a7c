import { upgradeInsights } from "../aws/insights.ts";
import { pause } from "../aws/poll.ts";
import { drain } from "../kube/drain.ts";
import { fargateLag } from "../kube/fargate.ts";
import { Failure, Refusal } from "../model/errors.ts";
import { stage } from "../model/host.ts";
import type { Run } from "../stacks/run.ts";
import type { Invocation } from "../ui/invocation.ts";
import { kubeOf } from "./converge.ts";
import type { Proposal } from "./proposal.ts";

// What must come before a control plane moves, whether `up` or `upgrade` moves it.

const FARGATE_NODES_LINGER_MS = 300_000;

/** The live version, if the proposal moves on from it. */
export const versionLeft = ({ live, spec }: Proposal): string | undefined =>
  live.cluster?.version === spec.version ? undefined : live.cluster?.version;

export async function heedInsights({ flags }: Invocation, { aws, name, host }: Run, version: string): Promise<void> {
  if (flags.skipCheck?.includes("insights")) return;
  const { errors, warnings } = await upgradeInsights(aws, name, version);
  for (const { where, message } of warnings) {
    host.notify({ type: "note", level: "warning", message: where ? `${where}: ${message}` : message });
  }
  if (errors.length === 0) return;
  throw new Refusal("upgrade-blocked", `EKS has found things in ${name} that would break on the way to ${version}.`, {
    problems: errors,
    hint: "Mend them first. A finding can outlast its cause by 30 days: --skip-check insights goes ahead regardless.",
  });
}

/** EKS does not move a control plane while Fargate nodes are older than it is. */
export async function levelFargate({ flags }: Invocation, run: Run, proposal: Proposal): Promise<void> {
  const { host, signal } = run;
  const version = versionLeft(proposal);
  if (!version) return;
  const kube = kubeOf(run, proposal);
  const lag = () => fargateLag(kube, proposal.spec, version);
  const { nodes = [], pods = [] } = (await lag()) ?? {};
  if (nodes.length === 0) return;
  if (flags.drain === false) {
    throw new Failure("fargate-lags", `Pods on Fargate must restart on ${version} before the cluster can move on.`, {
      problems: pods.map((message) => ({ message })),
      hint: "Restart them and run the same command again, or leave --no-drain out to have them evicted.",
    });
  }
  await stage(host, { id: "fargate", title: "Restarting pods on Fargate" }, async () => {
    await drain(kube, nodes, { host, signal, stage: "fargate" });
    // If a node outstays this, EKS's own refusal says so.
    const deadline = Date.now() + FARGATE_NODES_LINGER_MS;
    while ((await lag())?.nodes.length && Date.now() < deadline) await pause(2000, signal);
  });
}
