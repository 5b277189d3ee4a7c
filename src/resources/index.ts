import { isNotFound, unless } from "../aws/errors.ts";
import { fewAtOnce } from "../aws/few-at-once.ts";
import type { Aws } from "../aws/session.ts";
import { TAG } from "../model/names.ts";
import type { StateResource } from "../model/resource.ts";
import { logicalName, tagsIn } from "../model/resource.ts";
import { EKS_ROWS } from "./eks.ts";
import { IAM_ROWS } from "./iam.ts";
import { NETWORK_ROWS } from "./network.ts";
import { NODE_ROWS } from "./nodes.ts";
import type { Existing, ResourceRow } from "./row.ts";
import { SECURITY_GROUP_ROWS } from "./security-groups.ts";
import { SERVICE_ROWS } from "./services.ts";

/** A row for each type of AWS resource that a program may declare. A program that declares any other type fails. */
const TABLE = {
  ...EKS_ROWS,
  ...NODE_ROWS,
  ...SERVICE_ROWS,
  ...IAM_ROWS,
  ...NETWORK_ROWS,
  ...SECURITY_GROUP_ROWS,
} satisfies Record<string, ResourceRow>;

export const ROWS: ResourceRow[] = Object.values(TABLE);

/** Pulumi's token for each type, by the key of its row. */
export const TYPE = Object.fromEntries(Object.entries(TABLE).map(([key, { type }]) => [key, type])) as Record<
  keyof typeof TABLE,
  string
>;

const BY_TYPE = new Map<string, ResourceRow>(ROWS.map((row) => [row.type, row]));

/** Undefined for Pulumi's own entries, such as providers and components. */
export const rowOf = ({ type }: { type: string }): ResourceRow | undefined => BY_TYPE.get(type);

/** A resource in the user's terms, such as `node group general`. */
export function labelOf({ urn, type, inputs = {} }: Pick<StateResource, "urn" | "type" | "inputs">): string {
  const name = logicalName(urn);
  return rowOf({ type })?.label(name, inputs) ?? name;
}

const NODE_GROUP_TYPES = [TYPE.nodeGroup, TYPE.autoScalingGroup, TYPE.fargateProfile];

/** Whether it stands for an entry under `nodeGroups`. */
export const isNodeGroup = ({ type }: { type: string }): boolean => NODE_GROUP_TYPES.includes(type);

/** The outputs by which the provider can read what an unrecorded create made, or undefined if it made nothing. */
export async function findCreated(aws: Aws, { type, inputs = {} }: StateResource): Promise<{ id: string } | undefined> {
  const found = await unless(Promise.resolve(rowOf({ type })?.find(inputs, aws)), isNotFound);
  return typeof found === "string" ? { id: found } : found;
}

const existing = ({ id = "", inputs = {}, outputs = {} }: StateResource): Existing => ({ id, inputs, outputs });

export const isBusy = async (aws: Aws, resource: StateResource): Promise<boolean> =>
  (await unless(Promise.resolve(rowOf(resource)?.isBusy(existing(resource), aws)), isNotFound)) ?? false;

/** Takes our tags off a cluster's resources, and off the instances and volumes that they started. */
export async function removeOwnershipTags(aws: Aws, name: string, resources: StateResource[]): Promise<void> {
  const { idsTagged, removeTags } = await import("../aws/ec2-lookups.ts");
  const ours = Object.values(TAG);
  await fewAtOnce(resources, async (resource) => {
    const keys = ours.filter((key) => key in tagsIn(resource.outputs));
    if (keys.length > 0)
      await unless(Promise.resolve(rowOf(resource)?.untag(existing(resource), keys, aws)), isNotFound);
  });
  const ids = resources.map(({ id }) => id);
  const started = (await idsTagged(aws, TAG.cluster, name)).filter((id) => !ids.includes(id));
  // They go one at a time, since a resource that has just gone would fail a whole batch.
  await fewAtOnce(started, (id) => unless(removeTags(aws, id, ours), isNotFound));
}
