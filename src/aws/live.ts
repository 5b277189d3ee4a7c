import { AutoScalingClient, paginateDescribeAutoScalingGroups } from "@aws-sdk/client-auto-scaling";
import {
  type Cluster,
  DescribeFargateProfileCommand,
  DescribeNodegroupCommand,
  EKSClient,
  paginateListFargateProfiles,
  paginateListNodegroups,
} from "@aws-sdk/client-eks";
import { TAG } from "../model/names.ts";
import type { GroupSpec, LiveSizes } from "../model/spec.ts";
import { describeControlPlane } from "./control-plane.ts";
import { isDenied, isNotFound, unless } from "./errors.ts";
import { fewAtOnce } from "./few-at-once.ts";
import { collect } from "./pages.ts";
import type { Aws } from "./session.ts";
import { tagMap } from "./tags.ts";

export interface LiveGroup {
  /** As in the config. */
  name: string;
  awsName: string;
  type: GroupSpec["type"];
  version?: string;
  desired?: number;
}

/** The cluster and our groups as AWS has them now. */
export interface Live {
  cluster?: Cluster;
  sizes: LiveSizes;
  groups: LiveGroup[];
}

/** EKS never mends one, and nothing runs on it. */
export const hasFailedControlPlane = ({ cluster, groups }: Live): boolean =>
  cluster?.status === "FAILED" && groups.length === 0;

type Found = Omit<LiveGroup, "name"> & { tags?: Record<string, string> };

/** Lists and then describes; the cluster or a group can be gone at either step. */
async function describeAll(
  names: Promise<string[] | undefined>,
  describe: (name: string) => Promise<Found>,
): Promise<Found[]> {
  const listed = (await unless(names, isNotFound)) ?? [];
  const found = await fewAtOnce(listed, (name) => unless(describe(name), isNotFound));
  return found.filter((group) => group !== undefined);
}

const managedGroups = (client: EKSClient, clusterName: string): Promise<Found[]> =>
  describeAll(
    collect(paginateListNodegroups({ client }, { clusterName }), (page) => page.nodegroups),
    async (nodegroupName) => {
      const { nodegroup } = await client.send(new DescribeNodegroupCommand({ clusterName, nodegroupName }));
      const { tags, version, scalingConfig } = nodegroup ?? {};
      return { awsName: nodegroupName, type: "managed", tags, version, desired: scalingConfig?.desiredSize };
    },
  );

const fargateProfiles = (client: EKSClient, clusterName: string): Promise<Found[]> =>
  describeAll(
    // In a region without Fargate, EKS denies the call to everyone.
    unless(
      collect(paginateListFargateProfiles({ client }, { clusterName }), (page) => page.fargateProfileNames),
      isDenied,
    ),
    async (fargateProfileName) => {
      const reply = await client.send(new DescribeFargateProfileCommand({ clusterName, fargateProfileName }));
      return { awsName: fargateProfileName, type: "fargate", tags: reply.fargateProfile?.tags };
    },
  );

async function selfManagedGroups(client: AutoScalingClient, clusterName: string): Promise<Found[]> {
  const pages = paginateDescribeAutoScalingGroups(
    { client },
    { Filters: [{ Name: `tag:${TAG.cluster}`, Values: [clusterName] }] },
  );
  return (await collect(pages, (page) => page.AutoScalingGroups)).flatMap((group): Found[] => {
    const tags = tagMap(group.Tags);
    if ("eks:nodegroup-name" in tags) return [];
    const { AutoScalingGroupName: awsName = "", DesiredCapacity: desired } = group;
    return [{ awsName, type: "self-managed", tags, version: tags[TAG.version], desired }];
  });
}

export async function readLive(aws: Aws, name: string): Promise<Live> {
  const eks = aws.client(EKSClient);
  const [cluster, ...found] = await Promise.all([
    describeControlPlane(aws, name),
    managedGroups(eks, name),
    fargateProfiles(eks, name),
    selfManagedGroups(aws.client(AutoScalingClient), name),
  ]);
  const groups = found.flat().flatMap(({ tags, ...group }): LiveGroup[] => {
    const groupName = tags?.[TAG.group];
    return groupName && tags[TAG.cluster] === name ? [{ name: groupName, ...group }] : [];
  });
  // Two generations of a group coexist during a replacement, and the larger one comes last.
  const sized = groups.flatMap(({ name, desired }) => (desired === undefined ? [] : [[name, desired] as const]));
  return { cluster, groups, sizes: Object.fromEntries(sized.sort((a, b) => a[1] - b[1])) };
}
