import type { Aws } from "./session.ts";

/** The Free Tier API has one endpoint, whatever the cluster's region. */
const API_REGION = "us-east-1";
/** A network that admits only the cluster's region may drop the call without an answer. */
const WAIT_MS = 5000;

/** The free plan is not offered in GovCloud, China or the other partitions. */
export const hasFreePlan = ({ partition }: Pick<Aws, "partition">): boolean => partition === "aws";

/** False too when AWS does not say, for whatever reason: most accounts are paid ones, and need no answer. */
export async function isOnFreePlan(aws: Aws): Promise<boolean> {
  if (!hasFreePlan(aws)) return false;
  const { FreeTierClient, GetAccountPlanStateCommand } = await import("@aws-sdk/client-freetier");
  const plan = await aws
    .client(FreeTierClient, API_REGION)
    .send(new GetAccountPlanStateCommand({}), { abortSignal: AbortSignal.timeout(WAIT_MS) })
    .catch(() => undefined);
  return plan?.accountPlanType === "FREE";
}
