import { TAG } from "../../model/names.ts";
import type { StackName } from "../../programs/inputs.ts";
import {
  allResources,
  type Checkpoint,
  pendingOperations,
  readCheckpoint,
  resourcesOfType,
  tagIn,
  withResources,
  writeCheckpoints,
} from "../../state/checkpoint.ts";
import type { Store } from "../../state/store/types.ts";
import { EngineFailure } from "../faults.ts";

// What a run may have made without recording it is claimed for the next run, which keeps it only if it is ours.

/**
 * Stores as pending the failed creates that AWS may have carried out all the same. The engine forgets them, and every
 * later try would fail on what the first one made.
 */
export async function claim(store: Store, stack: StackName, failure: unknown): Promise<void> {
  if (!(failure instanceof EngineFailure) || failure.doubtful.length === 0) return;
  const checkpoint = await readCheckpoint(store, stack);
  const { latest } = checkpoint.checkpoint;
  const [provider] = resourcesOfType(checkpoint, "pulumi:providers:aws");
  if (!latest || !provider) return;
  const known = allResources(checkpoint).filter(({ pendingReplacement }) => !pendingReplacement);
  const claims = failure.doubtful
    .filter((step) => !known.some(({ urn }) => urn === step.urn))
    .map(({ urn, type, inputs }) => ({
      type: "creating" as const,
      resource: { urn, type, inputs, custom: true, provider: `${provider.urn}::${provider.id}` },
    }));
  latest.pending_operations = [...pendingOperations(checkpoint), ...claims];
  await writeCheckpoints(store, { [stack]: checkpoint });
}

/** Drops from a refreshed checkpoint what was adopted for its name, and turns out to be someone else's. */
export function disown(stored: Checkpoint, refreshed: Checkpoint): Checkpoint {
  const creates = pendingOperations(stored).filter(({ type }) => type === "creating");
  const expected = new Map(creates.map(({ resource }) => [resource.urn, tagIn(resource.inputs, TAG.cluster)]));
  if (expected.size === 0) return refreshed;
  const resources = allResources(refreshed).filter(({ urn, outputs, delete: replaced }) => {
    const cluster = expected.get(urn);
    return cluster === undefined || replaced || tagIn(outputs, TAG.cluster) === cluster;
  });
  return withResources(refreshed, resources);
}
