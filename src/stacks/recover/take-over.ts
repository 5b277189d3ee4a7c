import { DescribeAddonCommand, EKSClient } from "@aws-sdk/client-eks";
import { describeAccessEntry } from "../../aws/access-entries.ts";
import { isNotFound, unless } from "../../aws/errors.ts";
import { fewAtOnce } from "../../aws/few-at-once.ts";
import type { Aws } from "../../aws/session.ts";
import type { Step } from "../../model/resource.ts";
import { isUnknown } from "../../model/resource.ts";
import { findCreated, labelOf, TYPE } from "../../resources/index.ts";
import { controlPlaneOf, writeCheckpoints } from "../../state/checkpoint.ts";
import { withUncertainCreates } from "../../state/checkpoint-edits.ts";
import { withoutOthersTags } from "../../state/other-tags.ts";
import { readyForPlanning } from "../../state/planning-edits.ts";
import type { StackDiff } from "../preview.ts";
import { previewCluster } from "../preview.ts";
import { refresh } from "../refresh.ts";
import type { Run } from "../run.ts";

/** The types that a cluster has one of for each name, so that making a second would fail. Each says whether it exists. */
const EXISTS: Record<string, (step: Step, aws: Aws) => Promise<unknown>> = {
  [TYPE.accessEntry]: ({ inputs = {} }, aws) => describeAccessEntry(aws, inputs.clusterName, inputs.principalArn),
  [TYPE.podIdentity]: (step, aws) => findCreated(aws, step),
  [TYPE.addon]: ({ inputs: { clusterName, addonName } = {} }, aws) =>
    unless(aws.client(EKSClient).send(new DescribeAddonCommand({ clusterName, addonName })), isNotFound),
};

/**
 * Plans again with what was made by hand, and is now in the config, as part of the state. Returns the new diff and the
 * labels of what it takes over. This only reads.
 */
export async function takeOverExisting(run: Run, diff: StackDiff): Promise<{ diff: StackDiff; takenOver: string[] }> {
  const { snapshot } = diff;
  const creates = controlPlaneOf(snapshot.current)
    ? diff.steps.cluster.filter(
        ({ action, type, inputs }) => action === "create" && type in EXISTS && !isUnknown(inputs?.principalArn),
      )
    : [];
  const exists = await fewAtOnce(creates, async (step) => EXISTS[step.type]?.(step, run.aws));
  const existing = creates.filter((_, index) => exists[index]);
  if (existing.length === 0) return { diff, takenOver: [] };

  const { resolvePendingOperations } = await import("./pending-operations.ts");
  const adopted = await resolvePendingOperations(run, withUncertainCreates(snapshot.current.cluster, existing));
  const refreshed = (await refresh(run, { ...snapshot.current, cluster: adopted })).cluster;
  const current = readyForPlanning({ ...snapshot.current, cluster: withoutOthersTags(refreshed, adopted) }, diff.spec);
  await writeCheckpoints(run.scratch, current);
  const desired = { ...diff, snapshot: { ...snapshot, current } };
  const cluster = await previewCluster(run, desired, diff.upstream);
  return { diff: { ...desired, steps: { ...diff.steps, cluster } }, takenOver: existing.map(labelOf) };
}
