import { LABEL } from "../model/names.ts";
import type { Properties } from "../model/resource.ts";
import { logicalName } from "../model/resource.ts";
import type { AutoMode } from "../programs/inputs.ts";
import { TYPE } from "../resources/index.ts";
import { controlPlaneOf } from "../state/checkpoint.ts";
import type { StackDiff } from "./preview.ts";

// What a plan takes away is read from the state, never from the last config, so a retry is as careful as a first try.

const ROLLING = ["version", "releaseVersion", "launchTemplate"];

/** Auto Mode as it is now, if the plan turns it off. */
export function endingAutoMode({ spec, snapshot }: StackDiff): AutoMode | undefined {
  const compute = controlPlaneOf(snapshot.current)?.outputs?.computeConfig;
  if (spec.autoMode || !compute?.enabled) return undefined;
  return { nodePools: compute.nodePools ?? [], nodeRoleArn: compute.nodeRoleArn || undefined };
}

const managedNodes = (inputs?: Properties): string => `eks.amazonaws.com/nodegroup=${inputs?.nodeGroupName}`;

/** Label selectors of the nodes that EKS will replace. */
export const rolledNodeSelectors = ({ steps }: StackDiff): string[] =>
  steps.cluster
    .filter(
      ({ type, action, diffs }) =>
        type === TYPE.nodeGroup && action === "update" && diffs.some((key) => ROLLING.includes(key)),
    )
    .map(({ inputs }) => managedNodes(inputs));

/** Label selectors of the nodes that will go. Fargate has none: an evicted pod would land on the same profile. */
export function removedNodeSelectors(diff: StackDiff): string[] {
  if (!controlPlaneOf(diff.snapshot.current)) return [];
  const selectors = diff.steps.cluster.flatMap(({ action, type, urn, inputs }) => {
    if (action !== "delete") return [];
    if (type === TYPE.nodeGroup) return [managedNodes(inputs)];
    return type === TYPE.autoScalingGroup ? [`${LABEL.groupId}=${logicalName(urn)}`] : [];
  });
  return endingAutoMode(diff) ? [...selectors, "eks.amazonaws.com/compute-type=auto"] : selectors;
}
