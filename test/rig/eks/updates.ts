import { randomUUID } from "node:crypto";
import type { DescribeUpdateRequest, ErrorDetail, ListUpdatesRequest, UpdateType } from "@aws-sdk/client-eks";
import { found } from "./errors.ts";
import { page } from "./model.ts";
import type { Call, Checked, ClusterState, Handlers, UpdateRecord } from "./state.ts";
import { clusterOf, type SlowAction, type World } from "./world.ts";

export interface Change {
  action: SlowAction;
  type: UpdateType;
  params: Record<string, unknown>;
  /** What shows as UPDATING meanwhile. */
  subject: { status?: string };
  nodegroupName?: string;
  addonName?: string;
  capabilityName?: string;
  /** Makes the change, or says why it failed. */
  apply(): Promise<ErrorDetail | undefined> | Promise<void> | void;
}

export async function startUpdate(world: World, cluster: ClusterState, change: Change): Promise<object> {
  const { action, type, subject, nodegroupName, addonName, capabilityName } = change;
  const params = Object.entries(change.params)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({ type: name, value: typeof value === "string" ? value : JSON.stringify(value) }));
  const data = { id: randomUUID(), status: "InProgress", type, params, createdAt: new Date(), errors: [] };
  const record = { data, nodegroupName, addonName, capabilityName } as UpdateRecord;
  cluster.updates.push(record);
  subject.status = "UPDATING";
  const reply = structuredClone({ update: data });
  await world.later(action, async (fails) => {
    const error = fails
      ? { errorCode: "Unknown" as const, errorMessage: "An internal error occurred." }
      : await change.apply();
    Object.assign(record.data, error ? { status: "Failed", errors: [error] } : { status: "Successful" });
    if (subject.status === "UPDATING") subject.status = "ACTIVE";
    world.revision++;
  });
  return reply;
}

const updatesOf = (call: Call, input: Checked<ListUpdatesRequest>): UpdateRecord[] =>
  clusterOf(call, input.name).updates.filter(
    ({ nodegroupName, addonName, capabilityName }) =>
      nodegroupName === input.nodegroupName && addonName === input.addonName && capabilityName === input.capabilityName,
  );

export const updateHandlers: Handlers = {
  ListUpdates: (input: Checked<ListUpdatesRequest>, call) =>
    page(
      "updateIds",
      updatesOf(call, input).map(({ data }) => data.id),
      input,
    ),

  DescribeUpdate(input: Checked<DescribeUpdateRequest>, call) {
    const record = updatesOf(call, input).find(({ data }) => data.id === input.updateId);
    return { update: found(record, `No update found for ID: ${input.updateId}`).data };
  },
};
