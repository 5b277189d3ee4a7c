import { removeKubeconfig } from "../kube/kubeconfig.ts";
import { clusterArn } from "../model/arns.ts";
import { warn } from "../model/host.ts";
import { checkDestroyable, destroy as destroyCluster, planDestroy } from "../operations/destroy.ts";
import type { ClusterRef } from "../operations/target.ts";
import { latestRevision, listRecords } from "../state/record.ts";
import { renderDestroy, renderVolumes } from "../ui/destroy.ts";
import type { Command, Invocation, Result } from "../ui/invocation.ts";
import { openNamedCluster } from "./cluster.ts";
import { notFoundHint } from "./not-found.ts";
import { withEngines } from "./planning.ts";

export const destroy: Command = async (invocation) => {
  const { flags, host } = invocation;
  const cluster = await openNamedCluster(invocation);
  const { name, aws, record } = cluster;
  const live = await checkDestroyable(cluster);
  if (!record) return nothingToDestroy(invocation, cluster);

  return withEngines(invocation, cluster, async (target) => {
    const planned = await planDestroy(target, { record, live, deleteVolumes: flags.deleteVolumes ?? false });
    const { resources, leftovers } = planned;
    for (const message of planned.notes) host.notify({ type: "note", level: "warning", message });
    host.notify({ type: "text", text: renderDestroy(planned) });
    const keptVolumes = await destroyCluster(planned, host);
    await removeFromKubeconfig(invocation, cluster);
    return {
      json: { name, region: aws.region, destroyed: true, resources, leftovers, keptVolumes },
      text: [`${name} is gone.`, ...(keptVolumes.length > 0 ? [renderVolumes(keptVolumes)] : [])].join("\n\n"),
    };
  });
};

async function removeFromKubeconfig({ flags, io, host }: Invocation, { name, aws }: ClusterRef): Promise<void> {
  if (flags.kubeconfig === false) return;
  const entry = { name, region: aws.region, arn: clusterArn({ ...aws, name }) };
  await removeKubeconfig(entry, { path: flags.kubeconfig, env: io.env }).catch(warn(host));
}

async function nothingToDestroy(invocation: Invocation, cluster: ClusterRef): Promise<Result> {
  const { name, aws, state } = cluster;
  const hint = await notFoundHint(invocation, cluster);
  // Another machine may have destroyed it.
  await removeFromKubeconfig(invocation, cluster);
  const clusters = (await listRecords(state, aws.region)).map((record) => latestRevision(record).spec.name);
  return {
    json: { name, region: aws.region, destroyed: false, clusters },
    text: `Nothing to destroy: the state at ${state.url} has no ${name} in ${aws.region}. ${hint}`,
  };
}
