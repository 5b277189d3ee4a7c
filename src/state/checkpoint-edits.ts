import { TAG } from "../model/names.ts";
import type { StateResource, Step } from "../model/resource.ts";
import { tagsIn } from "../model/resource.ts";
import { rowOf } from "../resources/index.ts";
import type { Checkpoint, PendingOperation } from "./checkpoint.ts";
import { allResources, pendingOperations, resourcesOfType } from "./checkpoint.ts";

// Every edit returns a new checkpoint, and goes through `withResources`, so that the engine's integrity check accepts it.

const withLatest = (checkpoint: Checkpoint, changes: Checkpoint["checkpoint"]["latest"]): Checkpoint => ({
  ...checkpoint,
  checkpoint: { ...checkpoint.checkpoint, latest: { ...checkpoint.checkpoint.latest, ...changes } },
});

/** The engine refuses a state in which a resource refers to one that is missing or comes after it, so those references go. */
export function withResources(checkpoint: Checkpoint, resources: StateResource[]): Checkpoint {
  const earlier = new Set<string>();
  const isEarlier = (urn: string): boolean => earlier.has(urn);
  const sound = resources.map((resource): StateResource => {
    const { urn, parent, dependencies, propertyDependencies } = resource;
    const byProperty = Object.entries(propertyDependencies ?? {}).map(([key, urns]) => [
      key,
      urns?.filter(isEarlier) ?? null,
    ]);
    const copy = {
      ...resource,
      parent: parent && isEarlier(parent) ? parent : undefined,
      dependencies: dependencies?.filter(isEarlier),
      propertyDependencies: propertyDependencies && Object.fromEntries(byProperty),
    };
    earlier.add(urn);
    return copy;
  });
  return withLatest(checkpoint, { resources: sound });
}

/** Forgets resources without deleting them. */
export const withoutResources = (checkpoint: Checkpoint, isGone: (resource: StateResource) => boolean): Checkpoint =>
  withResources(
    checkpoint,
    allResources(checkpoint).filter((resource) => !isGone(resource)),
  );

/** Forgets the control plane, and what EKS deletes with it. */
export const withoutControlPlane = (checkpoint: Checkpoint): Checkpoint =>
  withoutResources(checkpoint, (resource) => rowOf(resource)?.destroyed === "with-control-plane");

export const withEachResource = (
  checkpoint: Checkpoint,
  edit: (resource: StateResource) => StateResource,
): Checkpoint => withResources(checkpoint, allResources(checkpoint).map(edit));

export const withoutProtection = (checkpoint: Checkpoint): Checkpoint =>
  withEachResource(checkpoint, (resource) => ({ ...resource, protect: undefined }));

/**
 * Notes creates that failed, though AWS may have carried them out, as pending. The engine forgets them, and every later
 * try would fail on what the first one made.
 */
export function withUncertainCreates(checkpoint: Checkpoint, creates: Step[]): Checkpoint {
  const [provider] = resourcesOfType(checkpoint, "pulumi:providers:aws");
  if (!provider) return checkpoint;
  const known = allResources(checkpoint).filter(({ pendingReplacement }) => !pendingReplacement);
  const pending = creates
    .filter((step) => !known.some(({ urn }) => urn === step.urn))
    .map(
      ({ urn, type, inputs }): PendingOperation => ({
        type: "creating",
        resource: { urn, type, inputs, custom: true, provider: `${provider.urn}::${provider.id}` },
      }),
    );
  return withLatest(checkpoint, { pending_operations: [...pendingOperations(checkpoint), ...pending] });
}

/** Clears the pending operations, and adds the resources that the pending creates among them made. */
export function withCreatesAdopted(checkpoint: Checkpoint, created: StateResource[]): Checkpoint {
  const resources = [...allResources(checkpoint)];
  for (const made of created) {
    const index = resources.findIndex((old) => old.urn === made.urn && !old.delete);
    const old = resources[index];
    if (old && (old.pendingReplacement || old.id === made.id)) resources[index] = made;
    // It was made to replace `old`, which the next update deletes. Older engines accept the two only in this order.
    else if (old) resources.splice(index, 1, made, { ...old, delete: true });
    else resources.push(made);
  }
  return withResources(withLatest(checkpoint, { pending_operations: undefined }), resources);
}

/** Forgets what was adopted for its name and turns out, once it has been refreshed, to be someone else's. */
export function withoutForeignResources(refreshed: Checkpoint, stored: Checkpoint): Checkpoint {
  const creates = pendingOperations(stored).filter(({ type }) => type === "creating");
  const expected = new Map(creates.map(({ resource }) => [resource.urn, tagsIn(resource.inputs)[TAG.cluster]]));
  if (expected.size === 0) return refreshed;
  return withoutResources(refreshed, ({ urn, outputs, delete: isReplaced }) => {
    const cluster = expected.get(urn);
    return cluster !== undefined && !isReplaced && tagsIn(outputs)[TAG.cluster] !== cluster;
  });
}
