import { DeleteVolumeCommand, EC2Client, type Volume as Ec2Volume, paginateDescribeVolumes } from "@aws-sdk/client-ec2";
import { paged } from "../ec2.ts";
import { collect } from "../pages.ts";
import { diskPrices } from "../pricing/lookups.ts";
import { currencyOf } from "../pricing/prices.ts";
import type { Aws } from "../session.ts";
import { tagMap } from "../tags.ts";
import { isOwned } from "./ownership.ts";
import type { Finder, LeftoverScope, Volume } from "./types.ts";

const CLAIM = "kubernetes.io/created-for/pvc/name";
const NAMESPACE = "kubernetes.io/created-for/pvc/namespace";
/** Nodes' own disks, and volumes that the user made and mounted, carry the cluster's tags too but none of these. */
const PROVISIONED = [CLAIM, "kubernetes.io/created-for/pv/name", "CSIVolumeName"];

/** A volume is in no VPC, so it is known by the name of its cluster. */
async function claimedVolumes(aws: Aws, name: string): Promise<Ec2Volume[]> {
  const pages = paginateDescribeVolumes(paged(aws), {
    Filters: [{ Name: "tag-key", Values: PROVISIONED }],
    IncludeManagedResources: true,
  });
  return (await collect(pages, (page) => page.Volumes)).filter(
    (it) => isOwned(tagMap(it.Tags), name) && it.State !== "deleting" && it.State !== "deleted",
  );
}

function claimOf(volume: Ec2Volume): string | undefined {
  const tags = tagMap(volume.Tags);
  return [tags[NAMESPACE], tags[CLAIM]].filter(Boolean).join("/") || undefined;
}

/** The tags name a cluster and not which one of that name, but a region has only one at a time. */
const isFromEarlierCluster = ({ CreateTime }: Ec2Volume, createdAt?: Date): boolean =>
  !(CreateTime && createdAt && CreateTime >= createdAt);

export async function listVolumes(aws: Aws, { name, createdAt }: LeftoverScope): Promise<Volume[]> {
  const found = await claimedVolumes(aws, name);
  const prices = await diskPrices(
    aws,
    found.map((it) => ({ type: `${it.VolumeType}`, size: it.Size ?? 0, iops: it.Iops, throughput: it.Throughput })),
  );
  return found.map((it, index) => ({
    id: `${it.VolumeId}`,
    sizeGiB: it.Size ?? 0,
    type: `${it.VolumeType}`,
    zone: `${it.AvailabilityZone}`,
    claim: claimOf(it),
    isFromEarlierCluster: isFromEarlierCluster(it, createdAt),
    monthlyCost: prices[index],
    currency: currencyOf(aws),
  }));
}

export const volumes: Finder = async (aws, { name, createdAt }) =>
  (await claimedVolumes(aws, name))
    .filter((it) => !isFromEarlierCluster(it, createdAt))
    .map((it) => ({
      kind: "volume",
      id: `${it.VolumeId}`,
      detail: claimOf(it),
      remove: () => aws.client(EC2Client).send(new DeleteVolumeCommand({ VolumeId: it.VolumeId })),
    }));
