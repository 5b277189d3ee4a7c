import { LABEL } from "../model/names.ts";
import type { AutoMode } from "../programs/inputs.ts";
import { TYPE } from "../programs/types.ts";
import { allResources, controlPlaneOf, logicalName, type Properties } from "../state/checkpoint.ts";
import type { Plan } from "./preview.ts";
import type { Step } from "./protocol.ts";

// What a plan takes away is read from the state, never from the last config, so a retry is as careful as a first try.

export const GROUPS: string[] = [TYPE.nodeGroup, TYPE.autoScalingGroup, TYPE.fargateProfile];

export const isGroup = ({ type }: { type: string }): boolean => GROUPS.includes(type);

/** Auto Mode as it is now, if the plan turns it off. */
export function endingAutoMode({ spec, snapshot }: Plan): AutoMode | undefined {
  const compute = controlPlaneOf(snapshot.current)?.outputs?.computeConfig;
  if (spec.autoMode || !compute?.enabled) return undefined;
  return { nodePools: compute.nodePools ?? [], nodeRoleArn: compute.nodeRoleArn || undefined };
}

/** Label selectors of the nodes that will go. Fargate has none: an evicted pod would land on the same profile. */
export function departingNodes(plan: Plan): string[] {
  if (!controlPlaneOf(plan.snapshot.current)) return [];
  const selectors = plan.steps.cluster.flatMap(({ action, type, urn, inputs }) => {
    if (action !== "delete") return [];
    if (type === TYPE.nodeGroup) return [`eks.amazonaws.com/nodegroup=${inputs?.nodeGroupName}`];
    return type === TYPE.autoScalingGroup ? [`${LABEL.groupId}=${logicalName(urn)}`] : [];
  });
  return endingAutoMode(plan) ? [...selectors, "eks.amazonaws.com/compute-type=auto"] : selectors;
}

/** The size in a group's inputs or outputs. */
export const sizeIn = (properties?: Properties): number | undefined =>
  properties?.scalingConfig?.desiredSize ?? properties?.desiredCapacity;

/** How many nodes a step takes from a group that stays. AWS picks them, and heeds no disruption budget. */
export function nodesLost({ snapshot }: Plan, { action, urn, inputs }: Step): number {
  const live = sizeIn(allResources(snapshot.current.cluster).find((resource) => resource.urn === urn)?.outputs);
  const next = sizeIn(inputs);
  return action === "update" && live !== undefined && next !== undefined ? Math.max(0, live - next) : 0;
}
