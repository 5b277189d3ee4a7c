import type { StackName } from "../programs/inputs.ts";
import { type Checkpoints, readCheckpoint, saltOf, writeCheckpoints } from "../state/checkpoint.ts";
import { joinableStacks, joinCheckpoints, splitCheckpoint } from "../state/joint-checkpoint.ts";
import { type Run, runTogether } from "./run.ts";

/** Reads every resource from AWS. It works in the run's scratch store, and leaves nothing of use there. */
export async function refresh(run: Run, before: Checkpoints): Promise<Checkpoints> {
  async function refreshGroup({ engines, scratch, signal }: Run, group: StackName[]) {
    const host = group.at(-1) as StackName;
    const members = group.map((stack) => before[stack]);
    await writeCheckpoints(scratch, { [host]: joinCheckpoints(before[host], members) });
    await engines[host].run({ verb: "refresh", backendUrl: scratch.backendUrl, salt: saltOf(before[host]) }, signal);
    const joint = await readCheckpoint(scratch, host);
    return group.map((stack) => [stack, splitCheckpoint(joint, stack, before[stack])]);
  }
  const parts = await runTogether(run, (shared) => joinableStacks(before).map((group) => refreshGroup(shared, group)));
  return { ...before, ...Object.fromEntries(parts.flat()) };
}
