import { syncNodes } from "../kube/nodes.ts";
import { judgeAddons, judgeGroup } from "./health.ts";
import { discoverMembers, machineOf } from "./instances.ts";
import { joinMembers } from "./joining.ts";
import type { ClusterState } from "./state.ts";
import type { World } from "./world.ts";

/** While something waits on the clock, a look is stale after this many milliseconds. */
const IMPATIENT = 250;

/** Runs one piece of work at a time for a cluster. */
export function inTurn<T>(cluster: ClusterState, work: () => Promise<T>): Promise<T> {
  const result = cluster.sync.queue.then(work);
  cluster.sync.queue = result.catch(() => {});
  return result;
}

async function runControllers(world: World, cluster: ClusterState): Promise<void> {
  cluster.snapshot = await cluster.kube?.controllers.settle();
  judgeAddons(world, cluster);
}

async function look(world: World, cluster: ClusterState): Promise<void> {
  if (!cluster.kube) return;
  const { revision } = world;
  const launched = [...cluster.groups.values()].filter((group) => group.launched);
  const scalingGroups = await discoverMembers(world, cluster);
  await joinMembers(world, cluster);
  const machines = [...cluster.members.values()]
    .filter(({ joined }) => joined)
    .map((member) => machineOf(cluster, member));
  await syncNodes(cluster.kube.admin, cluster.machines, machines);
  for (const group of launched) judgeGroup(cluster, group, scalingGroups);
  await runControllers(world, cluster);
  Object.assign(cluster.sync, { revision, at: Date.now() });
}

/** Brings nodes, pods and health level with the account. `first` runs when no other look is under way. */
export const sync = (world: World, cluster: ClusterState, first?: () => unknown): Promise<void> =>
  inTurn(cluster, async () => {
    await first?.();
    await look(world, cluster);
  });

/** The same, if anything can have changed. Nothing polls: whoever reads a cluster refreshes it. */
export const refresh = (world: World, cluster: ClusterState): Promise<void> =>
  inTurn(cluster, async () => {
    const waiting =
      [...cluster.groups.values()].some(({ data }) => data.status === "CREATING") ||
      [...cluster.members.values()].some(({ problem }) => problem);
    const { revision, at } = cluster.sync;
    if (revision !== world.revision || (waiting && Date.now() > at + IMPATIENT)) await look(world, cluster);
  });

/** Reacts to a write to the Kubernetes API. */
export const settle = (world: World, cluster: ClusterState): Promise<void> =>
  inTurn(cluster, () => runControllers(world, cluster));
