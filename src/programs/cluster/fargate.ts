import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { TAG } from "../../model/names.ts";
import type { FargateGroupSpec } from "../../model/spec.ts";
import { type ClusterContext, roleOf, subnetsOf } from "./context.ts";

/** EKS works on one profile at a time; the provider queues them. */
export function createFargateProfile(
  context: ClusterContext,
  group: FargateGroupSpec,
  dependsOn: pulumi.Resource[],
): pulumi.Resource {
  return new aws.eks.FargateProfile(
    group.id,
    {
      clusterName: context.cluster.eksCluster.name,
      fargateProfileName: group.physicalName,
      podExecutionRoleArn: roleOf(context.iam, group.role).arn,
      subnetIds: subnetsOf(context, group),
      selectors: group.selectors,
      tags: context.tags({ ...group.tags, [TAG.group]: group.name }),
    },
    { provider: context.provider, dependsOn, deleteBeforeReplace: true },
  );
}
