import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { groupName, TAG } from "../../model/names.ts";
import type { FargateGroupSpec } from "../../model/spec.ts";
import { roleOf, type Site, subnetsOf } from "./context.ts";

/** EKS works on one profile at a time; the provider queues them. */
export function createFargateProfile(
  site: Site,
  group: FargateGroupSpec,
  dependsOn: pulumi.Resource[],
): pulumi.Resource {
  return new aws.eks.FargateProfile(
    group.id,
    {
      clusterName: site.cluster.eksCluster.name,
      fargateProfileName: groupName(site.spec, group),
      podExecutionRoleArn: roleOf(site.iam, group.role).arn,
      subnetIds: subnetsOf(site, group),
      selectors: group.selectors,
      tags: site.tags({ ...group.tags, [TAG.group]: group.name }),
    },
    { provider: site.provider, dependsOn, deleteBeforeReplace: true },
  );
}
