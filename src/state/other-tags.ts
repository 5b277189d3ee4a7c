import type { Properties } from "../model/resource.ts";
import { isAws, tagsIn } from "../model/resource.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { allResources } from "./checkpoint.ts";
import { withEachResource } from "./checkpoint-edits.ts";

/**
 * Hides the tags that others have put on our resources. The provider removes a tag only if its state has it and the
 * program does not, so it leaves these alone. `declared` is the checkpoint whose inputs say which tags are ours.
 */
export function withoutOthersTags(checkpoint: Checkpoint, declared = checkpoint): Checkpoint {
  const inputs = new Map(allResources(declared).map((resource) => [resource.urn, resource.inputs]));
  let hasHidden = false;
  const edited = withEachResource(checkpoint, (resource) => {
    const ours = tagsIn(inputs.get(resource.urn) ?? resource.inputs);
    const isOurs = (key: string): boolean => Object.hasOwn(ours, key);
    if (!isAws(resource) || Object.keys(tagsIn(resource.outputs)).every(isOurs)) return resource;
    hasHidden = true;
    // An Auto Scaling group has its tags as a list.
    const only = (tags?: Properties) =>
      Array.isArray(tags)
        ? tags.filter(({ key }) => isOurs(key))
        : tags && Object.fromEntries(Object.entries(tags).filter(([key]) => isOurs(key)));
    const hidden = (from: Properties = {}): Properties => ({
      ...from,
      tags: only(from.tags),
      tagsAll: only(from.tagsAll),
    });
    return { ...resource, inputs: hidden(resource.inputs), outputs: hidden(resource.outputs) };
  });
  return hasHidden ? edited : checkpoint;
}
