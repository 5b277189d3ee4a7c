import { statedSettings } from "../config/stated.ts";
import type { Note } from "../model/host.ts";
import type { Plan, PlanOptions } from "../operations/plan-types.ts";
import type { ClusterRef, Target } from "../operations/target.ts";
import { withTarget } from "../operations/target.ts";
import type { Invocation } from "../ui/invocation.ts";
import type { PlanView } from "../ui/plan.ts";
import type { NamedCluster } from "./cluster.ts";
import { configOf, recordedConfig } from "./cluster.ts";

/** Starts the engines for a command's work on a cluster. */
export const withEngines = <T>(
  { io, host, signal }: Invocation,
  cluster: ClusterRef,
  work: (target: Target) => Promise<T>,
): Promise<T> => withTarget(cluster, { host, signal, env: io.env }, work);

/** What the flags mean for a plan. They mean the same to `up`, `preview` and `upgrade`. */
export function planOptions(invocation: Invocation, cluster: NamedCluster): PlanOptions {
  const { flags, typed, interactive } = invocation;
  return {
    config: configOf(invocation, cluster),
    skipChecks: flags.skipCheck,
    sizesAreMeant: Boolean(typed.nodes ?? typed.nodesMax ?? typed.instanceType),
    isAttended: interactive,
    allowRemovals: flags.allowRemovals,
    stated: statedSettings(cluster.source, flags, recordedConfig(cluster)),
    skipDrain: flags.drain === false,
  };
}

/** A plan as it is shown, with the notes on how its file was read and the prices that arrive within `pricesWaitMs`. */
export async function viewOf(plan: Plan, { source, record }: NamedCluster, pricesWaitMs = 0): Promise<PlanView> {
  const notes = [...source.notes.map((message): Note => ({ level: "info", message })), ...plan.notes];
  return {
    ...plan,
    notes,
    readFrom: source.file ?? (record && "the recorded config and the flags"),
    cost: await plan.cost?.(pricesWaitMs, plan.diff.sizes),
  };
}
