import { Refusal } from "../model/errors.ts";
import { isAws } from "../model/resource.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import type { Checkpoint, Checkpoints } from "./checkpoint.ts";
import { allAwsResources, checkpointKey, pendingOperations, readCheckpointAt } from "./checkpoint.ts";
import { copyCommand, howToRestore, newestCopyOf, RESTORE_FROM_BUCKET } from "./copies.ts";
import { RECORD_KEY } from "./record.ts";
import type { Store } from "./store/types.ts";
import { unlessDamaged } from "./stored-json.ts";

/** A checkpoint from the engine's history. */
export interface HistoryCopy {
  key: string;
  checkpoint: Checkpoint;
}

/** What exists in AWS, was made by a stack, and is not in that stack's file. */
export interface LostResources {
  stack: StackName;
  labels: string[];
  /** The key of a copy that holds them. */
  copy?: string;
}

/** How many of a stack's lost resources a refusal names. */
const NAMED = 5;

/** The file is missing, or is as a first install stores it before the engine has run. */
export const isBlank = ({ checkpoint }: Checkpoint): boolean => checkpoint.latest === undefined;

const writtenAt = ({ checkpoint }: Checkpoint): number => Date.parse(checkpoint.latest?.manifest?.time ?? "") || 0;

/** The engine copies a stack's file after it has written it, so no run, killed or not, leaves a copy that is newer. */
export async function readNewerCopy(
  store: Store,
  stack: StackName,
  stored: Checkpoint,
): Promise<HistoryCopy | undefined> {
  const key = await newestCopyOf(store, checkpointKey(stack));
  const checkpoint = key && (await unlessDamaged(readCheckpointAt(store, key)));
  return checkpoint && writtenAt(checkpoint) > writtenAt(stored) ? { key, checkpoint } : undefined;
}

export function lostResourcesRefusal(store: Store, stored: Checkpoints, lost: LostResources[]): Refusal {
  const problems = lost.map(({ stack, labels, copy }) => {
    const key = checkpointKey(stack);
    const more = labels.length > NAMED ? ` and ${labels.length - NAMED} more` : "";
    const fault = isBlank(stored[stack]) ? "is missing or empty" : "is older than the stack's last run";
    return {
      message: `${key} ${fault}. It lacks ${labels.slice(0, NAMED).join(", ")}${more}.`,
      hint: copy && copyCommand(store, copy, key),
    };
  });
  const otherwise = lost.every(({ copy }) => copy)
    ? "Or run the commands above, which take each from the last run that ended."
    : "If there is neither a version nor a copy, delete what is named yourself, and run destroy for the rest.";
  return new Refusal("state-damaged", `The state at ${store.url} has lost track of things that exist in AWS.`, {
    problems,
    hint: `Restore the latest version of each file: ${RESTORE_FROM_BUCKET}. ${otherwise}`,
  });
}

/**
 * For a state without a record. The record is written before the stack files and removed after them, so no run leaves
 * them alone. Without this refusal `destroy` would find nothing to do, and `up` would make every choice anew.
 */
export async function assertNoStacksRemain(store: Store, stored: Checkpoints): Promise<void> {
  const pending = STACKS.flatMap((stack) => pendingOperations(stored[stack])).filter(({ resource }) => isAws(resource));
  // A first install may have begun since the record was looked for.
  if (allAwsResources(stored).length + pending.length === 0 || (await store.read(RECORD_KEY)) !== undefined) return;
  throw new Refusal(
    "state-missing",
    `${store.url}/${RECORD_KEY} is missing, and the stacks beside it hold resources.`,
    {
      hint: `${await howToRestore(store, RECORD_KEY)}\nIf you have deleted all of the cluster yourself, delete the files under ${store.url} too.`,
    },
  );
}
