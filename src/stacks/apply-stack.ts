import { stage } from "../model/host.ts";
import type { Inputs, StackName } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import { readCheckpoint, saltOf, writeCheckpoints } from "../state/checkpoint.ts";
import { withUncertainCreates } from "../state/checkpoint-edits.ts";
import type { Store } from "../state/store/types.ts";
import type { Listeners } from "./engine.ts";
import { EngineFailure } from "./faults.ts";
import type { DesiredState } from "./inputs.ts";
import { showSteps } from "./progress.ts";
import type { Operation } from "./protocol.ts";
import type { Run } from "./run.ts";

export const STACK_TITLES: Record<StackName, string> = { iam: "IAM", network: "Network", cluster: "Cluster" };

export interface Pass<S extends StackName> extends Pick<Operation, "withoutDeletes" | "replace" | "handovers"> {
  input: Inputs[S];
  /** Added to the stack's title, for a second pass. */
  note?: string;
  typicalSeconds?: number;
  onHandover?: Listeners["onHandover"];
}

/** Runs one `up` of one stack on the real state. */
export function applyStack<S extends StackName>(
  run: Run,
  { snapshot }: DesiredState,
  stack: S,
  pass: Pass<S>,
): Promise<Outputs[S]> {
  const { note, typicalSeconds, onHandover, ...rest } = pass;
  const title = note ? `${STACK_TITLES[stack]}: ${note}` : STACK_TITLES[stack];
  const id = note ? `${stack} ${note}` : stack;
  const operation = {
    verb: "up" as const,
    backendUrl: run.store.backendUrl,
    salt: saltOf(snapshot.current[stack]),
    ...rest,
  };
  return stage(run.host, { id, title, typicalSeconds }, () =>
    run.engines[stack]
      .run(operation, run.signal, { onStep: showSteps(run.host, id), onHandover })
      .catch(async (failure: unknown) => {
        // The state may be out of reach for the same cause, which is the one to report.
        await recordUncertainCreates(run.store, stack, failure).catch(() => {});
        throw failure;
      }),
  ) as Promise<Outputs[S]>;
}

/** The next run looks for what these creates may have made, and keeps it if it is ours. */
export async function recordUncertainCreates(store: Store, stack: StackName, failure: unknown): Promise<void> {
  if (!(failure instanceof EngineFailure) || failure.uncertainCreates.length === 0) return;
  const checkpoint = await readCheckpoint(store, stack);
  await writeCheckpoints(store, { [stack]: withUncertainCreates(checkpoint, failure.uncertainCreates) });
}
