import { randomBytes } from "node:crypto";
import type { Subnet } from "@aws-sdk/client-ec2";
import ipaddr from "ipaddr.js";
import { FARGATE_PROFILE, type OnDemand } from "../kube/controllers.ts";
import type { Machine } from "../kube/nodes.ts";
import { COMPUTE_TYPE, fits, type Pod, type Taint } from "../kube/objects.ts";
import { matchesGlob } from "./account.ts";
import { gitVersionOf, placeLabels } from "./instances.ts";
import { Inspector } from "./joining.ts";
import type { ClusterState } from "./state.ts";

const POOL_TAINTS: Record<string, Taint[]> = {
  "general-purpose": [],
  system: [{ key: "CriticalAddonsOnly", effect: "NoSchedule" }],
};

export const NODE_POOLS = Object.keys(POOL_TAINTS);

const newId = (): string => randomBytes(9).toString("hex").slice(1);

/** One of the subnets from which images can be pulled, if the role may join at all. */
async function placeFor(cluster: ClusterState, subnetIds: string[], roleArn: string | undefined, type: string) {
  const inspector = new Inspector(cluster);
  if (!(await inspector.hasEntry(roleArn, type))) return undefined;
  for (const subnet of await cluster.account.subnetsOf(cluster.data.resourcesVpcConfig.vpcId)) {
    if (!subnetIds.includes(subnet.SubnetId ?? "")) continue;
    if (!(await inspector.routeProblem(subnet.SubnetId, undefined, ["ecr.api", "ecr.dkr", "s3"]))) return subnet;
  }
  return undefined;
}

let addressesGiven = 0;

/** Counts down from the top of a subnet, since an address names a node and must not soon repeat. */
function addressIn({ CidrBlock = "10.0.0.0/16" }: Subnet): string {
  const bytes = Buffer.from(ipaddr.IPv4.broadcastAddressFromCIDR(CidrBlock).toByteArray());
  bytes.writeUInt32BE(bytes.readUInt32BE() - 1 - (addressesGiven++ % 250));
  return bytes.join(".");
}

async function fargateMachine(cluster: ClusterState, name: string): Promise<Machine | undefined> {
  const profile = cluster.profiles.get(name);
  const subnet = profile && (await placeFor(cluster, profile.subnets, profile.podExecutionRoleArn, "FARGATE_LINUX"));
  if (!subnet) return undefined;
  const zone = subnet.AvailabilityZone ?? "";
  const address = addressIn(subnet);
  const nodeName = `fargate-ip-${address.replaceAll(".", "-")}.${cluster.region}.compute.internal`;
  return {
    name: nodeName,
    address,
    providerID: `aws:///${zone}/${newId()}/${nodeName}`,
    labels: { ...placeLabels(cluster.region, zone), [COMPUTE_TYPE]: "fargate" },
    taints: [{ key: COMPUTE_TYPE, value: "fargate", effect: "NoSchedule" }],
    kubeletVersion: gitVersionOf(cluster.data.version),
    osImage: "Minimal",
    state: "ready",
  };
}

async function autoMachine(cluster: ClusterState, pod: Pod): Promise<Machine | undefined> {
  const { computeConfig, resourcesVpcConfig, version } = cluster.data;
  const labelsOf = (pool: string, zone: string) => ({
    ...placeLabels(cluster.region, zone),
    [COMPUTE_TYPE]: "auto",
    "karpenter.sh/nodepool": pool,
    "karpenter.sh/capacity-type": "on-demand",
    "node.kubernetes.io/instance-type": "c6a.large",
  });
  const pools = computeConfig?.enabled ? NODE_POOLS.filter((name) => computeConfig.nodePools?.includes(name)) : [];
  const pool = pools.find((name) => fits(pod.spec, labelsOf(name, ""), POOL_TAINTS[name]));
  const subnet = pool && (await placeFor(cluster, resourcesVpcConfig.subnetIds, computeConfig?.nodeRoleArn, "EC2"));
  if (!pool || !subnet) return undefined;
  const zone = subnet.AvailabilityZone ?? "";
  const name = `i-${newId()}`;
  return {
    name,
    address: addressIn(subnet),
    providerID: `aws:///${zone}/${name}`,
    labels: labelsOf(pool, zone),
    taints: POOL_TAINTS[pool] ?? [],
    kubeletVersion: gitVersionOf(version),
    osImage: "Bottlerocket (EKS Auto, Standard)",
    state: "ready",
  };
}

/** Fargate and Auto Mode, whose machines are not in the account. */
export const onDemandOf = (cluster: ClusterState): OnDemand => ({
  profileOf({ metadata: { namespace = "", labels = {} } }) {
    const hasLabel = ([key, value]: [string, string]): boolean =>
      Object.entries(labels).some(([name, text]) => matchesGlob(key, name) && matchesGlob(value, text));
    return [...cluster.profiles.values()]
      .filter(({ status }) => status === "ACTIVE")
      .filter(({ selectors }) =>
        selectors?.some(
          (one) => matchesGlob(one.namespace ?? "", namespace) && Object.entries(one.labels ?? {}).every(hasLabel),
        ),
      )
      .map(({ fargateProfileName }) => fargateProfileName)
      .sort()[0];
  },

  machineFor(pod) {
    const profile = pod.metadata.labels?.[FARGATE_PROFILE];
    return profile ? fargateMachine(cluster, profile) : autoMachine(cluster, pod);
  },
});
