import {
  DeleteLaunchTemplateCommand,
  EC2Client,
  paginateDescribeInstances,
  paginateDescribeLaunchTemplates,
  TerminateInstancesCommand,
} from "@aws-sdk/client-ec2";
import { KARPENTER_POOL_TAG } from "../../model/names.ts";
import { inVpc, paged, where } from "../ec2.ts";
import { isNotFound, unless } from "../errors.ts";
import { collect } from "../pages.ts";
import { tagMap } from "../tags.ts";
import { isOwned } from "./ownership.ts";
import type { Finder, Found } from "./types.ts";

/** Auto Mode's instances are left out: only EKS may terminate them, and it does so with the cluster. */
export const instances: Finder = async (aws, { name, vpcId }) =>
  (await collect(paginateDescribeInstances(paged(aws), inVpc(vpcId)), (page) => page.Reservations))
    .flatMap((reservation) => reservation.Instances ?? [])
    .flatMap(({ InstanceId, InstanceType, State, Operator, Tags }) => {
      const tags = tagMap(Tags);
      const pool = tags[KARPENTER_POOL_TAG];
      if (!pool || !isOwned(tags, name) || Operator?.Managed || State?.Name === "terminated") return [];
      const terminate = new TerminateInstancesCommand({ InstanceIds: [`${InstanceId}`] });
      return {
        kind: "instance",
        id: `${InstanceId}`,
        detail: `${InstanceType}, Karpenter's node pool ${pool}`,
        remove: async () => State?.Name === "shutting-down" || aws.client(EC2Client).send(terminate),
      };
    });

export const launchTemplates: Finder = async (aws, { name }) => {
  const pages = paginateDescribeLaunchTemplates(paged(aws, 200), where("tag-key", KARPENTER_POOL_TAG));
  return (await collect(pages, (page) => page.LaunchTemplates))
    .filter((it) => isOwned(tagMap(it.Tags), name) && !it.Operator?.Managed)
    .map(({ LaunchTemplateId, LaunchTemplateName }) => ({
      kind: "launch template",
      id: `${LaunchTemplateId}`,
      detail: LaunchTemplateName,
      remove: () => aws.client(EC2Client).send(new DeleteLaunchTemplateCommand({ LaunchTemplateId })),
    }));
};

/** Karpenter wraps its nodes' role in instance profiles of its own. Those around a brought role stay with it. */
export const instanceProfiles: Finder = async (aws, { name, spec }) => {
  const role = spec?.iam.roles.find((it) => it.key === spec.karpenter?.role && !it.brought);
  if (!role) return [];
  const iam = await import("@aws-sdk/client-iam");
  const client = aws.client(iam.IAMClient);
  const pages = iam.paginateListInstanceProfilesForRole({ client }, { RoleName: role.name });
  const profiles = collect(pages, (page) => page.InstanceProfiles);
  const found: Found[] = [];
  for (const { InstanceProfileName } of (await unless(profiles, isNotFound)) ?? []) {
    // The list leaves tags out, and can still hold a profile that has just been deleted.
    const read = client.send(new iam.GetInstanceProfileCommand({ InstanceProfileName }));
    if (!isOwned(tagMap((await unless(read, isNotFound))?.InstanceProfile?.Tags), name)) continue;
    found.push({
      kind: "instance profile",
      id: `${InstanceProfileName}`,
      detail: "Karpenter",
      async remove() {
        await client.send(new iam.RemoveRoleFromInstanceProfileCommand({ InstanceProfileName, RoleName: role.name }));
        await client.send(new iam.DeleteInstanceProfileCommand({ InstanceProfileName }));
      },
    });
  }
  return found;
};
