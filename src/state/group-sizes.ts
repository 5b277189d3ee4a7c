import type { Properties, StateResource } from "../model/resource.ts";
import { logicalName } from "../model/resource.ts";
import type { GroupSize } from "../model/spec.ts";
import { sizeIn } from "../resources/group-effects.ts";
import { TYPE } from "../resources/index.ts";
import type { Checkpoint } from "./checkpoint.ts";
import { awsResources } from "./checkpoint.ts";
import { withEachResource } from "./checkpoint-edits.ts";

// Sizes are changed outside the engine, which is then given the ones that its state holds.

const isGroup = (resource: StateResource): boolean =>
  resource.type === TYPE.nodeGroup || resource.type === TYPE.autoScalingGroup;

/** Undefined for a group that the engine is to make, or to make again. */
export function storedGroupSize(cluster: Checkpoint, id: string): GroupSize | undefined {
  const outputs = awsResources(cluster).find((it) => isGroup(it) && logicalName(it.urn) === id)?.outputs;
  if (!outputs || outputs.status === "CREATE_FAILED") return undefined;
  const { minSize, maxSize } = outputs.scalingConfig ?? outputs;
  return { min: minSize, max: maxSize, desired: sizeIn(outputs) ?? 0 };
}

/** `sizes` is by group id. */
export function withGroupSizes(cluster: Checkpoint, sizes: Map<string, GroupSize>): Checkpoint {
  return withEachResource(cluster, (resource) => {
    const size = isGroup(resource) && sizes.get(logicalName(resource.urn));
    if (!size) return resource;
    const bounds = { minSize: size.min, maxSize: size.max };
    const resized = (properties: Properties = {}): Properties =>
      resource.type === TYPE.nodeGroup
        ? { ...properties, scalingConfig: { ...properties.scalingConfig, ...bounds, desiredSize: size.desired } }
        : { ...properties, ...bounds, desiredCapacity: size.desired };
    return { ...resource, inputs: resized(resource.inputs), outputs: resized(resource.outputs) };
  });
}
