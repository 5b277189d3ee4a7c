import { DeleteAccessEntryCommand, EKSClient } from "@aws-sdk/client-eks";
import { isNotFound, unless } from "../../aws/errors.ts";
import { TYPE } from "../../programs/types.ts";
import { logicalName } from "../../state/checkpoint.ts";
import type { Plan } from "../preview.ts";
import type { RunContext } from "../run.ts";

/**
 * For before the plan's roles are made. EKS makes the access entries of Auto Mode's and capabilities' roles itself,
 * leaves them when the role goes, and makes no new one while the old is there, which admits no later role of that name.
 */
export async function removeDeadEntries({ aws, name }: RunContext, { spec, steps, upstream }: Plan): Promise<void> {
  const admittedByEks = [spec.autoMode?.role, ...(spec.capabilities ?? []).map(({ role }) => role)];
  for (const { action, type, urn } of steps.iam) {
    const key = logicalName(urn);
    if (action !== "create" || type !== TYPE.role || !admittedByEks.includes(key)) continue;
    const removal = new DeleteAccessEntryCommand({ clusterName: name, principalArn: upstream.iam.roles[key]?.arn });
    await unless(aws.client(EKSClient).send(removal), isNotFound);
  }
}
