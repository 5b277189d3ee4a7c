import type { Eks } from "../eks/index.ts";
import type { AwsRequest, EmulatedService } from "../types.ts";
import { jsonResponse } from "./errors.ts";

const actionOf = ({ headers }: AwsRequest): string => String(headers["x-amz-target"]).replace(/.*\./, "");

/** The Free Tier API, which tells the account's plan. The EKS emulator holds the plan, since it fails the launches. */
export function freeTierService(eks: Eks): EmulatedService {
  return {
    actionOf,
    async handle(request) {
      if (actionOf(request) !== "GetAccountPlanState") throw new Error(`${actionOf(request)} is not emulated`);
      const accountPlanType = eks.isOnFreePlan() ? "FREE" : "PAID";
      return jsonResponse({ accountId: request.caller.account, accountPlanType, accountPlanStatus: "ACTIVE" });
    },
    inventory: () => [],
    stop: async () => {},
  };
}
