import type { Note } from "../model/host.ts";
import type { Plan, PlanOptions } from "../operations/plan.ts";
import type { ClusterRef, Target } from "../operations/target.ts";
import { withTarget } from "../operations/target.ts";
import type { Invocation } from "../ui/invocation.ts";
import type { PlanView } from "../ui/plan.ts";
import type { NamedCluster } from "./cluster.ts";
import { configOf } from "./cluster.ts";

/** Starts the engines for a command's work on a cluster. */
export const withEngines = <T>(
  { io, host, signal }: Invocation,
  cluster: ClusterRef,
  work: (target: Target) => Promise<T>,
): Promise<T> => withTarget(cluster, { host, signal, env: io.env }, work);

/** What the flags mean for a plan. They mean the same to `up`, `preview` and `upgrade`. */
export function planOptions(invocation: Invocation, cluster: NamedCluster): PlanOptions {
  const { flags, interactive } = invocation;
  return {
    config: configOf(invocation, cluster),
    skipChecks: flags.skipCheck,
    sizesAreMeant: Boolean(flags.nodes ?? flags.nodesMax),
    allowRemovals: interactive || flags.allowRemovals,
    skipDrain: flags.drain === false,
  };
}

/** A plan as it is shown, with the notes on how its file was read and the prices that arrive within `pricesWaitMs`. */
export async function viewOf(plan: Plan, { source }: NamedCluster, pricesWaitMs = 0): Promise<PlanView> {
  const notes = [...source.notes.map((message): Note => ({ level: "info", message })), ...plan.notes];
  return { ...plan, notes, cost: await plan.cost?.(pricesWaitMs, plan.diff.sizes) };
}
