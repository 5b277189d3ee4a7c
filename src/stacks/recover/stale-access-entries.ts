import { CreateAccessEntryCommand, DeleteAccessEntryCommand, EKSClient } from "@aws-sdk/client-eks";
import { describeAccessEntry } from "../../aws/access-entries.ts";
import { isDenied, isNotFound, unless } from "../../aws/errors.ts";
import { fewAtOnce } from "../../aws/few-at-once.ts";
import type { Aws } from "../../aws/session.ts";
import { iamArn, roleArn } from "../../model/arns.ts";
import { TAG } from "../../model/names.ts";
import type { Properties } from "../../model/resource.ts";
import { logicalName } from "../../model/resource.ts";
import type { Spec } from "../../model/spec.ts";
import { madeRoles } from "../../model/spec-queries.ts";
import { labelOf, TYPE } from "../../resources/index.ts";
import { readCheckpoint, resourcesOfType } from "../../state/checkpoint.ts";
import { withEachResource } from "../../state/checkpoint-edits.ts";
import type { StackDiff } from "../preview.ts";
import type { RunContext } from "../run.ts";
import type { Snapshot } from "../snapshot.ts";

/**
 * Runs before new roles are made. EKS itself makes the access entries of Auto Mode's and capabilities' roles, and leaves
 * them when a role goes. Such an entry does not admit a later role of the same name, and keeps EKS from making a new one.
 */
export async function removeStaleAccessEntries(
  { aws, name }: RunContext,
  { spec, steps, upstream }: StackDiff,
): Promise<void> {
  const admittedByEks = [spec.autoMode?.role, ...(spec.capabilities ?? []).map(({ role }) => role)];
  for (const { action, type, urn } of steps.iam) {
    const key = logicalName(urn);
    if (action !== "create" || type !== TYPE.role || !admittedByEks.includes(key)) continue;
    const removal = new DeleteAccessEntryCommand({ clusterName: name, principalArn: upstream.iam.roles[key]?.arn });
    await unless(aws.client(EKSClient).send(removal), isNotFound);
  }
}

/**
 * An entry admits the very role or user that it was made for, and not a later one of the same name. Such an entry is given
 * another revision here, so that the engine makes it again. This only reads.
 */
export async function withDeadEntriesMarked(aws: Aws, spec: Spec, snapshot: Snapshot): Promise<Snapshot> {
  // The entries of the roles that we make follow those roles' ids.
  const made = madeRoles(spec).map((role) => roleArn(spec, role));
  const entries = resourcesOfType(snapshot.current.cluster, TYPE.accessEntry).filter(
    ({ outputs: { principalArn = "" } = {} }) =>
      principalArn.startsWith(iamArn(spec, "")) && !made.includes(principalArn),
  );
  if (entries.length === 0) return snapshot;
  const { principalCreated } = await import("../../aws/iam-facts.ts");
  const seconds = (time: Date | string): number => Math.floor(new Date(time).getTime() / 1000);
  const isDead = await fewAtOnce(entries, async ({ outputs = {} }) => {
    const created = await unless(principalCreated(aws, outputs.principalArn), isDenied);
    return created !== undefined && seconds(created) > seconds(outputs.createdAt);
  });
  const dead = entries.filter((_, index) => isDead[index]);
  if (dead.length === 0) return snapshot;

  const marked = (from: Properties = {}): Properties => ({ ...from, tags: { ...from.tags, [TAG.revision]: "dead" } });
  const cluster = withEachResource(snapshot.current.cluster, (resource) =>
    dead.includes(resource)
      ? { ...resource, inputs: marked(resource.inputs), outputs: marked(resource.outputs) }
      : resource,
  );
  const drift = dead.map((entry) => ({
    subject: labelOf(entry),
    deleted: false,
    properties: ["its role or user was made again"],
  }));
  return {
    ...snapshot,
    current: { ...snapshot.current, cluster },
    drift: { ...snapshot.drift, cluster: [...snapshot.drift.cluster, ...drift] },
  };
}

/** Runs once managed groups have been deleted. EKS may unmap the role of the last one, though other nodes have it too. */
export async function restoreNodeEntries({ aws, name: clusterName, store }: RunContext): Promise<void> {
  const entries = resourcesOfType(await readCheckpoint(store, "cluster"), TYPE.accessEntry);
  await fewAtOnce(entries, async ({ inputs: { principalArn, type, tags } = {} }) => {
    if (!type?.startsWith("EC2") || (await describeAccessEntry(aws, clusterName, principalArn))) return;
    await aws.client(EKSClient).send(new CreateAccessEntryCommand({ clusterName, principalArn, type, tags }));
  });
}
