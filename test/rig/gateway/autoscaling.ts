import type { Eks } from "../eks/index.ts";
import type { Moto } from "../moto/index.ts";
import type { AwsRequest, EmulatedService } from "../types.ts";

const formOf = ({ body }: AwsRequest) => new URLSearchParams(String(body));

/** moto's Auto Scaling, told of the launches that the EKS emulator has failed. */
export function autoScalingService(moto: Moto, eks: Eks): EmulatedService {
  return {
    actionOf: (request) => formOf(request).get("Action") ?? "",
    async handle(request) {
      const form = formOf(request);
      if (form.get("Action") !== "DescribeScalingActivities") return moto.handle(request);
      const failures = await eks.scalingActivities(form.get("AutoScalingGroupName") ?? "");
      const headers = { ...request.headers, "x-rig-failed-launches": encodeURIComponent(JSON.stringify(failures)) };
      return moto.handle({ ...request, headers });
    },
    inventory: () => [],
    stop: async () => {},
  };
}
