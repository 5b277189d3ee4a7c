import type { StateResource } from "../model/resource.ts";
import { logicalName } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import { instanceGroups } from "../model/spec-queries.ts";
import { TYPE } from "../resources/index.ts";
import type { Checkpoints } from "./checkpoint.ts";
import { controlPlaneOf, resourcesOfType } from "./checkpoint.ts";
import { withEachResource } from "./checkpoint-edits.ts";

// Edits to the refreshed cluster stack, without which the engine would plan the wrong thing for a Spec.

/**
 * The provider carries a disk's IOPS and throughput over when they are no longer given, even to a type that takes none.
 * With the disk out of its state, it writes the template's next version from the program alone.
 */
function forgetStaleDisk(resource: StateResource, spec: Spec): StateResource {
  const disk = instanceGroups(spec).find(({ id }) => id === logicalName(resource.urn))?.disk;
  const ebs = resource.outputs?.blockDeviceMappings?.[0]?.ebs;
  const isStale = disk && ((ebs?.iops && !disk.iops) || (ebs?.throughput && !disk.throughput));
  return isStale ? { ...resource, outputs: { ...resource.outputs, blockDeviceMappings: undefined } } : resource;
}

/** AWS does not store this setting, so a change of it alone is no change to an add-on. */
function preserveEdits(resource: StateResource): StateResource {
  const setting = { resolveConflictsOnUpdate: "PRESERVE" };
  return { ...resource, inputs: { ...resource.inputs, ...setting }, outputs: { ...resource.outputs, ...setting } };
}

/**
 * EKS drops an add-on's IRSA role in an update that leaves it out, and refuses the empty ARN that the provider would send.
 * So the role is forgotten, and a space after the values makes sure that there is an update.
 */
function forgetEndingRole(resource: StateResource, { addons }: Spec): StateResource {
  const { serviceAccountRoleArn, ...outputs } = resource.outputs ?? {};
  const isEnding =
    serviceAccountRoleArn && addons.some(({ name, irsaRole }) => name === outputs.addonName && !irsaRole);
  if (!isEnding) return resource;
  return { ...resource, outputs: { ...outputs, configurationValues: `${outputs.configurationValues || "{}"} ` } };
}

/** Whether the control plane uses a key that its stack made. */
export function isEncryptedWithOwnKey(checkpoints: Checkpoints): boolean {
  const keyArn = controlPlaneOf(checkpoints)?.outputs?.encryptionConfig?.provider?.keyArn;
  return resourcesOfType(checkpoints.cluster, TYPE.key).some(({ outputs }) => outputs?.arn === keyArn);
}

export function readyForPlanning(checkpoints: Checkpoints, spec: Spec): Checkpoints {
  const usesKey = isEncryptedWithOwnKey(checkpoints);
  if (!controlPlaneOf(checkpoints)) return checkpoints;
  const cluster = withEachResource(checkpoints.cluster, (resource) => {
    if (resource.type === TYPE.launchTemplate) return forgetStaleDisk(resource, spec);
    if (resource.type === TYPE.addon) return preserveEdits(forgetEndingRole(resource, spec));
    // A key that a failed run made, and never gave to the cluster, guards nothing.
    const isUnused = resource.type === TYPE.key && !usesKey && spec.encryption !== true;
    return isUnused ? { ...resource, protect: undefined } : resource;
  });
  return { ...checkpoints, cluster };
}
