import { type Cluster, DeleteClusterCommand, DescribeClusterCommand, EKSClient } from "@aws-sdk/client-eks";
import { Failure, messageOf } from "../model/errors.ts";
import { isNotFound, unless } from "./errors.ts";
import { pause, pollUntil } from "./poll.ts";
import type { Aws } from "./session.ts";

/** A deletion takes minutes, so a few calls at the start are all that the short first intervals cost. */
const WAITING = { firstIntervalMs: 250, intervalMs: 2000, timeoutMs: 60 * 60_000 };
const AGAIN = "run the same command again.";

export const describeControlPlane = async (aws: Aws, name: string): Promise<Cluster | undefined> =>
  (await unless(aws.client(EKSClient).send(new DescribeClusterCommand({ name })), isNotFound))?.cluster;

async function waitUntil(isDone: () => Promise<boolean>, name: string, signal: AbortSignal): Promise<void> {
  if (await pollUntil(isDone, { ...WAITING, signal })) return;
  throw new Failure("stack-failed", `AWS has been working on the control plane of ${name} for over an hour.`, {
    hint: `See what holds it up in the AWS console, then ${AGAIN}`,
  });
}

/** Waits for a control plane that AWS has agreed to delete. */
export function waitUntilDeleted(aws: Aws, name: string, signal: AbortSignal): Promise<void> {
  async function isGone(): Promise<boolean> {
    const cluster = await describeControlPlane(aws, name);
    if (cluster?.status !== "FAILED") return !cluster;
    throw new Failure("stack-failed", `EKS failed to delete the control plane of ${name}.`, {
      problems: cluster.health?.issues?.map(({ code, message = "" }) => ({ where: code, message })),
      hint: `See its health in the AWS console, then ${AGAIN}`,
    });
  }
  return waitUntil(isGone, name, signal);
}

/** Its add-ons, access entries and pod identities go with it. Its groups and capabilities must be gone. */
export async function deleteControlPlane(aws: Aws, name: string, signal: AbortSignal): Promise<void> {
  async function isAccepted(): Promise<boolean> {
    try {
      await unless(aws.client(EKSClient).send(new DeleteClusterCommand({ name })), isNotFound);
      return true;
    } catch (cause) {
      if ((cause as Error).name !== "ResourceInUseException") throw cause;
      // EKS also starts updates of its own, to scale a control plane.
      if (/in progress/.test(messageOf(cause))) return false;
      throw new Failure("still-in-use", `Could not delete the control plane: ${messageOf(cause)}`, {
        hint: `Something that eks-install did not make still uses it. Remove that and ${AGAIN}`,
        cause,
      });
    }
  }
  await waitUntil(isAccepted, name, signal);
  // A read may lag, and a control plane that never came up was FAILED before this.
  await pause(1000, signal);
  await waitUntilDeleted(aws, name, signal);
}
