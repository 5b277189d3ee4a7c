import { DeleteAccessEntryCommand, EKSClient } from "@aws-sdk/client-eks";
import { isNotFound, unless } from "../../aws/errors.ts";
import { logicalName } from "../../model/resource.ts";
import { TYPE } from "../../resources/index.ts";
import type { StackDiff } from "../preview.ts";
import type { RunContext } from "../run.ts";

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
