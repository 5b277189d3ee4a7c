import { setVersionInFile } from "../config/write.ts";
import { kubeClient } from "../kube/client.ts";
import { fargateLag } from "../kube/fargate.ts";
import { apply, finalSpec } from "../operations/apply.ts";
import { plan } from "../operations/plan.ts";
import { versionMovedFrom } from "../operations/version-move.ts";
import { latestRevision } from "../state/record.ts";
import type { Command } from "../ui/invocation.ts";
import { renderPlan } from "../ui/plan.ts";
import { renderRoute, renderUpgraded } from "../ui/upgrade.ts";
import { openRecordedCluster } from "./cluster.ts";
import { planOptions, viewOf, withEngines } from "./planning.ts";

export const upgrade: Command = async (invocation) => {
  const { flags, host } = invocation;
  const cluster = await openRecordedCluster(invocation);
  const { name, aws, source, record } = cluster;
  const options = planOptions(invocation, cluster);
  const stated = source.file ? options.config.version : undefined;

  return withEngines(invocation, cluster, async (target) => {
    const planned = await plan(target, { ...options, upgrade: { to: flags.to ?? stated } });
    const { hasChanges: changed } = planned;
    const revisions = [planned, ...planned.laterRevisions];
    const from = versionMovedFrom(planned) ?? planned.spec.version;
    const to = finalSpec(planned).version;
    if (changed) {
      host.notify({ type: "text", text: renderRoute(latestRevision(record).spec, from, revisions) });
      host.notify({ type: "text", text: renderPlan(await viewOf(planned, cluster)) });
    }

    // The file is changed before the cluster, so that after an interruption it still says where to go.
    const file = stated && stated !== to ? source.file : undefined;
    const updateFile = async (): Promise<void> => (file ? setVersionInFile(file, to) : undefined);
    if (planned.isIdle) await updateFile();
    const { outputs } = await apply(planned, host, { beforeChanges: updateFile });

    const fargatePods = (await fargateLag(kubeClient(aws, { name, ...outputs.cluster }), finalSpec(planned), to))?.pods;
    const steps = revisions.map(({ spec }) => spec.version);
    return {
      json: { name, region: aws.region, from, to, changed, steps, fargatePods },
      text: renderUpgraded({ name, to, changed, fargatePods, file }),
    };
  });
};
