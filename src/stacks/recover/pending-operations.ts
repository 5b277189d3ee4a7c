import { pollUntil } from "../../aws/poll.ts";
import { Failure } from "../../model/errors.ts";
import { stage } from "../../model/host.ts";
import type { StateResource } from "../../model/resource.ts";
import { isAws } from "../../model/resource.ts";
import { findCreated, isBusy, labelOf } from "../../resources/index.ts";
import type { Checkpoint } from "../../state/checkpoint.ts";
import { allResources, pendingOperations } from "../../state/checkpoint.ts";
import { withCreatesAdopted } from "../../state/checkpoint-edits.ts";
import { readLock } from "../../state/lock.ts";
import type { RunContext } from "../run.ts";

const WAITING = { intervalMs: 5000, timeoutMs: 60 * 60_000 };

/**
 * Gives a copy of the checkpoint with no pending operation, for a refresh to complete. The engine would forget what a
 * killed run was creating, and make it twice or leak it; here it joins the state. This only reads.
 */
export async function resolvePendingOperations(run: RunContext, checkpoint: Checkpoint): Promise<Checkpoint> {
  const pending = pendingOperations(checkpoint).filter(({ resource }) => isAws(resource));
  // A preview may meet the operations of a run that is alive, and is not to wait for them.
  const isAbandoned = !(await readLock(run.store));

  const id = `recover ${checkpoint.checkpoint.stack}`;
  const created = await stage(run.host, { id, title: "Taking over from an unfinished run" }, () =>
    Promise.all(
      pending.map(async ({ type, resource }) => {
        const found = type === "creating" ? await findCreated(run.aws, resource) : undefined;
        // With outputs the provider reads the resource as one of its own, and drops it if it does not exist.
        const made = found && { ...resource, id: found.id, outputs: { ...resource.inputs, ...found } };
        // A pending update has the new inputs and no id.
        const existing = type === "creating" ? made : allResources(checkpoint).find(({ urn }) => urn === resource.urn);
        if (isAbandoned && existing) await waitWhileBusy(run, id, resource.id ? resource : existing);
        return made ?? [];
      }),
    ),
  );
  return withCreatesAdopted(checkpoint, created.flat());
}

/** AWS refuses to change or build on what it is still working on. */
async function waitWhileBusy({ aws, host, signal }: RunContext, stage: string, resource: StateResource): Promise<void> {
  if (!(await isBusy(aws, resource))) return;
  const step = { type: "step", stage, id: resource.urn, title: `waiting for ${labelOf(resource)}` } as const;
  host.notify({ ...step, status: "started" });
  if (!(await pollUntil(async () => !(await isBusy(aws, resource)), { ...WAITING, signal }))) {
    throw new Failure("stack-failed", `AWS has been working on the ${labelOf(resource)} for over an hour.`, {
      hint: "See what holds it up in the AWS console, then run the same command again.",
    });
  }
  host.notify({ ...step, status: "done" });
}
