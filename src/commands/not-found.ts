import { nearest } from "../config/finding.ts";
import { clustersInKubeconfig } from "../kube/kubeconfig.ts";
import type { ClusterRef } from "../operations/target.ts";
import { latestRevision, listRecords } from "../state/record.ts";
import type { Invocation } from "../ui/invocation.ts";

/**
 * Says where a cluster that the state lacks may be. Each region has a state of its own, which a deployer may not be allowed
 * to read, so other regions are known from the kubeconfig.
 */
export async function notFoundHint({ flags, io }: Invocation, { name, aws, state }: ClusterRef): Promise<string> {
  const [records, known] = await Promise.all([
    // Another cluster's unreadable record must not take the place of the error that this explains.
    listRecords(state, aws.region).catch(() => undefined),
    clustersInKubeconfig({ path: flags.kubeconfig || undefined, env: io.env }),
  ]);
  const namesakes = known.filter((cluster) => cluster.name === name);
  const regions = namesakes.filter(({ account, region }) => account === aws.account && region !== aws.region);
  if (regions.length > 0) {
    return `Your kubeconfig has one elsewhere. Did you mean ${regions.map(({ region }) => `--region ${region}`).join(" or ")}?`;
  }
  const names = records?.map((record) => latestRevision(record).spec.name) ?? [];
  const foreign = namesakes.find(({ account }) => account !== aws.account);
  if (foreign) {
    return `Your kubeconfig has one in account ${foreign.account}, ${foreign.region}. Choose its credentials with --profile.`;
  }
  const guess = nearest(name, names);
  if (guess) return `Did you mean --name ${guess}?`;
  const listed = names.length > 0 ? `Clusters there: ${names.join(", ")}. ` : "";
  return `${listed}Check --region, --profile and --state.`;
}
