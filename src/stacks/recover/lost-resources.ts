import { describeControlPlane } from "../../aws/control-plane.ts";
import { TAG } from "../../model/names.ts";
import type { StateResource } from "../../model/resource.ts";
import { tagsIn } from "../../model/resource.ts";
import type { Spec } from "../../model/spec.ts";
import type { StackName } from "../../programs/inputs.ts";
import { STACKS } from "../../programs/inputs.ts";
import { labelOf } from "../../resources/index.ts";
import type { Checkpoints } from "../../state/checkpoint.ts";
import { allAwsResources, awsResources, perStack } from "../../state/checkpoint.ts";
import { withCreatesAdopted } from "../../state/checkpoint-edits.ts";
import type { HistoryCopy, LostResources } from "../../state/damage.ts";
import { isBlank } from "../../state/damage.ts";
import { refresh } from "../refresh.ts";
import type { Run } from "../run.ts";

export interface Evidence {
  spec: Spec;
  stored: Checkpoints;
  /** The stored checkpoints after a refresh, with what a killed run was creating. */
  current: Checkpoints;
  newer: Record<StackName, HistoryCopy | undefined>;
}

const identityOf = ({ type, id }: StateResource): string => `${type} ${id}`;

/**
 * Finds what a stack made and its file lacks, because the file is missing or an older one was restored. Only what still
 * exists in AWS counts: a killed run leaves files missing too, but never while there is something that they should hold.
 * This uses the run's scratch store.
 */
export async function findLostResources(run: Run, evidence: Evidence): Promise<LostResources[]> {
  const found = await Promise.all([findInHistory(run, evidence), findByTags(run, evidence)]);
  const lost = found.flat().filter(({ labels }) => labels.length > 0);
  if (lost.length === 0) return [];
  // What belongs to a released cluster, or to another state's cluster of this name, is not this state's to lose.
  const controlPlane = await describeControlPlane(run.aws, run.name);
  return controlPlane && controlPlane.tags?.[TAG.state] !== evidence.spec.state ? [] : lost;
}

async function findInHistory(run: Run, { stored, current, newer }: Evidence): Promise<LostResources[]> {
  const held = new Set([stored, current].flatMap(allAwsResources).map(identityOf));
  const isLost = (resource: StateResource): boolean => !held.has(identityOf(resource));
  const latest = await perStack(async (stack) => withCreatesAdopted(newer[stack]?.checkpoint ?? current[stack], []));
  if (!allAwsResources(latest).some(isLost)) return [];

  const existing = await refresh(run, latest);
  // A release takes our tags off before it empties the state, and may be killed in between.
  if (!allAwsResources(existing).some(({ outputs }) => tagsIn(outputs)[TAG.cluster] === run.name)) return [];
  return STACKS.flatMap((stack) => {
    const copy = newer[stack]?.key;
    return copy ? { stack, copy, labels: awsResources(existing[stack]).filter(isLost).map(labelOf) } : [];
  });
}

/** For a stack with neither a file nor a history. A control plane that the state lacks is seen in the live cluster. */
async function findByTags({ aws }: Run, { spec, stored, newer }: Evidence): Promise<LostResources[]> {
  const unknown = (["iam", "network"] as const).filter((stack) => isBlank(stored[stack]) && !newer[stack]);
  if (unknown.length === 0) return [];
  const { taggedRoles, taggedVpcs } = await import("../../aws/leftovers/tagged.ts");
  const finders = { iam: taggedRoles, network: taggedVpcs };
  return Promise.all(unknown.map(async (stack) => ({ stack, labels: await finders[stack](aws, spec) })));
}
