import { DescribeUpdateCommand, type DescribeUpdateRequest, EKSClient, type Update } from "@aws-sdk/client-eks";
import { Failure } from "../model/errors.ts";
import { pollUntil } from "./poll.ts";
import type { Aws } from "./session.ts";

const WAITING = { firstIntervalMs: 250, intervalMs: 5000, timeoutMs: 60 * 60_000 };

/** Waits for an update that EKS has accepted. `what` completes "EKS did not …". */
export async function waitForUpdate(
  aws: Aws,
  which: DescribeUpdateRequest,
  what: string,
  signal: AbortSignal,
): Promise<void> {
  let update: Update | undefined;
  async function hasEnded(): Promise<boolean> {
    ({ update } = await aws.client(EKSClient).send(new DescribeUpdateCommand(which)));
    return update?.status !== "InProgress";
  }
  await pollUntil(hasEnded, { ...WAITING, signal });
  if (update?.status === "Successful") return;
  throw new Failure("stack-failed", `EKS did not ${what}.`, {
    problems: update?.errors?.map(({ errorCode, errorMessage = "" }) => ({ where: errorCode, message: errorMessage })),
    hint: "Mend the cause and run the same command again.",
  });
}
