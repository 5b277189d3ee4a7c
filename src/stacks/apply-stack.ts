import { stage } from "../model/host.ts";
import type { Inputs, StackName } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import { saltOf } from "../state/checkpoint.ts";
import type { Listeners } from "./engine.ts";
import type { Plan } from "./preview.ts";
import { showSteps } from "./progress.ts";
import type { Operation } from "./protocol.ts";
import { claim } from "./recover/claims.ts";
import type { Run } from "./run.ts";

export const TITLES: Record<StackName, string> = { iam: "IAM", network: "Network", cluster: "Cluster" };

export interface Pass<S extends StackName> extends Pick<Operation, "withoutDeletes" | "replace" | "handovers"> {
  input: Inputs[S];
  /** Added to the stack's title, for a second pass. */
  note?: string;
  typicalSeconds?: number;
  onHandover?: Listeners["onHandover"];
}

/** One `up` of one stack on the real state. */
export function applyStack<S extends StackName>(run: Run, plan: Plan, stack: S, pass: Pass<S>): Promise<Outputs[S]> {
  const { note, typicalSeconds, onHandover, ...rest } = pass;
  const title = note ? `${TITLES[stack]}: ${note}` : TITLES[stack];
  const id = note ? `${stack} ${note}` : stack;
  const operation = {
    verb: "up" as const,
    backendUrl: run.store.backendUrl,
    salt: saltOf(plan.snapshot.current[stack]),
    ...rest,
  };
  return stage(run.host, { id, title, typicalSeconds }, () =>
    run.engines[stack]
      .run(operation, run.signal, { onStep: showSteps(run.host, id), onHandover })
      .catch(async (failure: unknown) => {
        // The state may be out of reach for the same cause, which is the one to report.
        await claim(run.store, stack, failure).catch(() => {});
        throw failure;
      }),
  ) as Promise<Outputs[S]>;
}
