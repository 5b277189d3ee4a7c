import type * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { userData } from "../../config/user-data/index.ts";
import { physicalName, TAG } from "../../model/names.ts";
import type { InstanceGroupSpec } from "../../model/spec.ts";
import type { ClusterContext } from "./context.ts";

export const groupTags = (context: ClusterContext, group: InstanceGroupSpec): Record<string, string> =>
  context.tags({ ...group.tags, [TAG.group]: group.name });

export function userDataOf(
  { spec, cluster }: ClusterContext,
  group: InstanceGroupSpec,
): pulumi.Output<string | undefined> {
  const { endpoint, certificateAuthority, kubernetesNetworkConfig: network } = cluster.eksCluster;
  const serviceCidr = spec.ipFamily === "ipv6" ? network.serviceIpv6Cidr : network.serviceIpv4Cidr;
  return pulumi
    .output({ name: spec.name, endpoint, certificateAuthority: certificateAuthority.data, serviceCidr })
    .apply((facts) => userData(group, facts));
}

/** What the launch templates of managed and self-managed groups have in common. */
export function templateSettings(context: ClusterContext, group: InstanceGroupSpec): aws.ec2.LaunchTemplateArgs {
  const { disk } = group;
  const tags = groupTags(context, group);
  const Name = `${context.spec.name}-${group.name}`;
  return {
    name: physicalName(context.spec, group.id, 128),
    blockDeviceMappings: [
      {
        deviceName: disk.device,
        ebs: {
          volumeSize: disk.size,
          volumeType: disk.type,
          iops: disk.iops,
          throughput: disk.throughput,
          encrypted: "true",
          kmsKeyId: disk.kmsKeyArn,
          deleteOnTermination: "true",
        },
      },
      // Bottlerocket's system volume stands beside the data volume.
      ...(group.os === "bottlerocket" && disk.device !== "/dev/xvda"
        ? [
            {
              deviceName: "/dev/xvda",
              ebs: { encrypted: "true", kmsKeyId: disk.kmsKeyArn, deleteOnTermination: "true" },
            },
          ]
        : []),
    ],
    metadataOptions: {
      httpEndpoint: "enabled",
      httpTokens: "required",
      httpPutResponseHopLimit: group.imdsHopLimit,
      httpProtocolIpv6: context.spec.ipFamily === "ipv6" ? "enabled" : undefined,
      instanceMetadataTags: group.metadataTags ?? undefined,
    },
    tagSpecifications: ["instance", "volume", "network-interface"].map((resourceType) => ({
      resourceType,
      tags: { Name, ...tags },
    })),
    tags,
  };
}
