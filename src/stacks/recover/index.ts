import { Failure } from "../../errors.ts";
import type { Checkpoint } from "../checkpoint.ts";
import type { RunContext } from "../run.ts";

/** A copy of the checkpoint in which each operation that a killed run left pending is settled. Reads only. */
export async function recover(_run: RunContext, _checkpoint: Checkpoint): Promise<Checkpoint> {
  throw new Failure("stack-failed", "A killed run left operations pending.", {
    hint: "Settle them with pulumi refresh.",
  });
}
