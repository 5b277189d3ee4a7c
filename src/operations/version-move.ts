import { upgradeInsights } from "../aws/insights.ts";
import type { Live } from "../aws/live.ts";
import { pollUntil } from "../aws/poll.ts";
import type { Kube } from "../kube/client.ts";
import { drain } from "../kube/drain.ts";
import { fargateLag } from "../kube/fargate.ts";
import { Failure, Refusal } from "../model/errors.ts";
import { type Note, stage } from "../model/host.ts";
import type { Spec } from "../model/spec.ts";
import type { Target } from "./target.ts";

// What must come before a control plane moves to another version, whether `up` or `upgrade` moves it.

/** A Fargate node stays listed for a while after its pod has gone. */
const FARGATE_NODES = { intervalMs: 2000, timeoutMs: 300_000 };

/** The live version, if the Spec has another. */
export const versionMovedFrom = ({ live, spec }: { live: Live; spec: Spec }): string | undefined =>
  live.cluster?.version === spec.version ? undefined : live.cluster?.version;

/** Refuses a version for which EKS has found errors, and returns its warnings. */
export async function checkUpgradeInsights({ aws, name }: Target, version: string): Promise<Note[]> {
  const { errors, warnings } = await upgradeInsights(aws, name, version);
  if (errors.length === 0) {
    return warnings.map(({ where, message }) => ({
      level: "warning",
      message: where ? `${where}: ${message}` : message,
    }));
  }
  throw new Refusal("upgrade-blocked", `EKS has found things in ${name} that would break on the way to ${version}.`, {
    problems: [...errors, ...warnings.map((warning) => ({ ...warning, message: `Warning: ${warning.message}` }))],
    hint: "Mend them first. A finding can outlast its cause by 30 days: --skip-check insights goes ahead regardless.",
  });
}

/** EKS does not move a control plane on from `version` while Fargate nodes are older than that. */
export async function restartOutdatedFargatePods(
  { host, signal }: Target,
  kube: Kube,
  {
    spec,
    version,
    skipDrain,
    mayLose,
  }: { spec: Spec; version: string; skipDrain?: boolean; mayLose(pod: string): boolean },
): Promise<void> {
  const readLag = () => fargateLag(kube, spec, version);
  const { nodes = [], pods = [] } = (await readLag()) ?? {};
  if (nodes.length === 0) return;
  if (skipDrain) {
    throw new Failure("fargate-lags", `Pods on Fargate must restart on ${version} before the cluster can move on.`, {
      problems: pods.map((message) => ({ message })),
      hint: "Restart them and run the same command again, or leave --no-drain out to have them evicted.",
    });
  }
  await stage(host, { id: "fargate", title: "Restarting pods on Fargate" }, async () => {
    await drain(kube, nodes, { host, signal, stage: "fargate", mayLose });
    // If a node outstays this wait, EKS's own refusal says so.
    await pollUntil(async () => !(await readLag())?.nodes.length, { ...FARGATE_NODES, signal });
  });
}
