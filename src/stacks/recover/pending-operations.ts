import { pause } from "../../aws/poll.ts";
import { Failure } from "../../model/errors.ts";
import { stage } from "../../model/host.ts";
import { allResources, type Checkpoint, isAws, pendingOperations, type StateResource } from "../../state/checkpoint.ts";
import { readLock } from "../../state/lock.ts";
import type { RunContext } from "../run.ts";
import { subjectOf } from "../subjects.ts";
import { isBusy } from "./busy.ts";
import { identify } from "./identify.ts";

const POLL_MS = 5000;
const LONGEST_WAIT_MS = 60 * 60_000;

/**
 * A copy of the checkpoint with no pending operation, for a refresh to complete. The engine would forget what a killed
 * run was creating, and make it twice or leak it; here it joins the state. Reads only.
 */
export async function recover(run: RunContext, checkpoint: Checkpoint): Promise<Checkpoint> {
  const copy = structuredClone(checkpoint);
  const pending = pendingOperations(copy).filter(({ resource }) => isAws(resource));
  const latest = copy.checkpoint.latest ?? {};
  latest.pending_operations = undefined;
  latest.resources ??= [];
  // A preview may meet the operations of a run that is alive, and is not to wait for them.
  const abandoned = !(await readLock(run.store));

  const id = `recover ${checkpoint.checkpoint.stack}`;
  const found = await stage(run.host, { id, title: "Taking over from an unfinished run" }, () =>
    Promise.all(
      pending.map(async ({ type, resource }) => {
        const identity = type === "creating" ? await identify(run.aws, resource) : undefined;
        // With outputs the provider reads the resource as one of its own, and drops it if it does not exist.
        const made = identity && { ...resource, id: identity.id, outputs: { ...resource.inputs, ...identity } };
        // The record of an update has the new inputs and no id.
        const subject = type === "creating" ? made : allResources(copy).find(({ urn }) => urn === resource.urn);
        if (abandoned && subject) await settle(run, id, resource.id ? resource : subject);
        return made ?? [];
      }),
    ),
  );
  for (const resource of found.flat()) adopt(latest.resources, resource);
  return copy;
}

function adopt(resources: StateResource[], made: StateResource): void {
  const index = resources.findIndex((old) => old.urn === made.urn && !old.delete);
  const old = resources[index];
  if (old && (old.pendingReplacement || old.id === made.id)) resources[index] = made;
  else {
    // It was made to replace `old`, which the next update deletes.
    if (old) old.delete = true;
    resources.push(made);
  }
}

/** AWS refuses to change or build on what it is still working on. */
async function settle({ aws, host, signal }: RunContext, stage: string, resource: StateResource): Promise<void> {
  if (!(await isBusy(aws, resource))) return;
  const step = { type: "step", stage, id: resource.urn, title: `waiting for ${subjectOf(resource)}` } as const;
  const deadline = Date.now() + LONGEST_WAIT_MS;
  host.notify({ ...step, status: "started" });
  do {
    if (Date.now() > deadline) {
      throw new Failure("stack-failed", `AWS has been working on the ${subjectOf(resource)} for over an hour.`, {
        hint: "See what holds it up in the AWS console, then run the same command again.",
      });
    }
    await pause(POLL_MS, signal);
  } while (await isBusy(aws, resource));
  host.notify({ ...step, status: "done" });
}
