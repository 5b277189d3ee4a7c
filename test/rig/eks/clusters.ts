import {
  type CreateClusterRequest,
  type DescribeClusterVersionsRequest,
  type Logging,
  LogType,
} from "@aws-sdk/client-eks";
import { ensureEntry } from "./access.ts";
import { installWorkloads } from "./addon-workloads.ts";
import { principalOf } from "./authenticator.ts";
import { defaultRelease } from "./catalogue.ts";
import {
  checkAutoMode,
  checkClusterRole,
  checkEncryption,
  checkEndpoint,
  checkPlacement,
  checkSupport,
  serviceRangeOf,
} from "./cluster-checks.ts";
import { buildCluster, demolishCluster } from "./cluster-resources.ts";
import { inUse, invalid, invalidRequest } from "./errors.ts";
import { type Paged, page } from "./model.ts";
import { arnOf, type Call, type Checked, type ClusterState, type Handlers } from "./state.ts";
import { checkedTags } from "./tags.ts";
import { KUBERNETES_VERSIONS } from "./versions.ts";
import { clusterOf, keyOf, type World } from "./world.ts";

const SELF_MANAGED_ADDONS = ["vpc-cni", "kube-proxy", "coredns"];

/** Logging as EKS reports it: the enabled types, then the rest. Later settings win. */
export function mergeLogging(...settings: (Logging | undefined)[]): Logging {
  const setups = settings.flatMap((logging) => logging?.clusterLogging ?? []);
  const isOn = (type: LogType): boolean => setups.findLast(({ types }) => types?.includes(type))?.enabled ?? false;
  const clusterLogging = [true, false]
    .map((enabled) => ({ types: Object.values(LogType).filter((type) => isOn(type) === enabled), enabled }))
    .filter(({ types }) => types.length > 0);
  return { clusterLogging };
}

export async function admitAutoNodes(cluster: ClusterState): Promise<void> {
  const { enabled, nodeRoleArn } = cluster.data.computeConfig ?? {};
  if (enabled && nodeRoleArn) await ensureEntry(cluster, nodeRoleArn, "EC2", "AmazonEKSAutoNodePolicy");
}

async function describeNew(input: Checked<CreateClusterRequest>, call: Call): Promise<ClusterState["data"]> {
  const { world, caller, region } = call;
  const account = world.account(region, caller.account);
  const { name, roleArn, version = world.defaultVersion, computeConfig, storageConfig } = input;
  const { subnetIds = [], securityGroupIds = [], publicAccessCidrs, ...access } = input.resourcesVpcConfig;
  const endpoint = { endpointPublicAccess: true, endpointPrivateAccess: false, ...access };
  const { authenticationMode = "CONFIG_MAP", bootstrapClusterCreatorAdminPermissions } = input.accessConfig ?? {};
  const supportType = input.upgradePolicy?.supportType ?? "EXTENDED";
  checkSupport(version, supportType);
  checkEndpoint({ ...endpoint, publicAccessCidrs });
  if (authenticationMode === "CONFIG_MAP" && bootstrapClusterCreatorAdminPermissions === false) {
    throw invalid(
      "bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP",
    );
  }
  await checkClusterRole(account, roleArn);
  await checkEncryption(account, input.encryptionConfig);
  const subnets = await checkPlacement(account, name, subnetIds, securityGroupIds);
  const auto = await checkAutoMode(account, input, authenticationMode);
  if (auto && input.bootstrapSelfManagedAddons) {
    throw invalid("When EKS Auto Mode is enabled, bootstrapSelfManagedAddons must be set to false.");
  }
  const openToAll = endpoint.endpointPublicAccess ? ["0.0.0.0/0"] : [];
  return {
    name,
    roleArn,
    version,
    arn: arnOf({ owner: caller, region }, `cluster/${name}`),
    status: "CREATING",
    createdAt: new Date(),
    platformVersion: "eks.1",
    resourcesVpcConfig: {
      ...endpoint,
      subnetIds,
      securityGroupIds,
      vpcId: subnets[0]?.VpcId ?? "",
      publicAccessCidrs: publicAccessCidrs?.length ? publicAccessCidrs : openToAll,
    },
    kubernetesNetworkConfig: {
      ...(await serviceRangeOf(account, input, subnets)),
      elasticLoadBalancing: { enabled: auto },
    },
    computeConfig: computeConfig && { enabled: auto, nodePools: [], ...computeConfig },
    storageConfig,
    logging: mergeLogging(input.logging),
    // The creator's permissions show in the reply to CreateCluster alone.
    accessConfig: { authenticationMode },
    upgradePolicy: { supportType },
    certificateAuthority: {},
    encryptionConfig: input.encryptionConfig?.length ? input.encryptionConfig : undefined,
    zonalShiftConfig: input.zonalShiftConfig,
    remoteNetworkConfig: input.remoteNetworkConfig,
    controlPlaneScalingConfig: { tier: "standard", ...input.controlPlaneScalingConfig },
    deletionProtection: input.deletionProtection ?? false,
    health: { issues: [] },
    tags: checkedTags(input.tags),
  };
}

async function create(world: World, cluster: ClusterState, input: CreateClusterRequest): Promise<void> {
  const { data, owner } = cluster;
  await buildCluster(world, cluster);
  const service = "role/aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS";
  await ensureEntry(
    cluster,
    `arn:${owner.partition}:iam::${owner.account}:${service}`,
    "STANDARD",
    "AmazonEKSClusterInsightsPolicy",
  );
  if (input.accessConfig?.bootstrapClusterCreatorAdminPermissions ?? true) {
    await ensureEntry(cluster, principalOf(owner), "STANDARD", "AmazonEKSClusterAdminPolicy");
  }
  await admitAutoNodes(cluster);
  if (cluster.kube && (input.bootstrapSelfManagedAddons ?? !data.computeConfig?.enabled)) {
    for (const offer of world.addons.filter(({ name }) => SELF_MANAGED_ADDONS.includes(name))) {
      await installWorkloads(
        cluster.kube.admin,
        offer,
        offer.namespace,
        defaultRelease(offer, data.version)?.version ?? "",
      );
    }
  }
  data.status = "ACTIVE";
}

export const clusterHandlers: Handlers = {
  async CreateCluster(input: Checked<CreateClusterRequest>, call) {
    const { world, caller, region } = call;
    const data = await describeNew(input, call);
    if (world.clusters.has(keyOf(call, data.name))) throw inUse(`Cluster already exists with name: ${data.name}`);
    const cluster: ClusterState = {
      data,
      region,
      owner: caller,
      account: world.account(region, caller.account),
      groups: new Map(),
      profiles: new Map(),
      addons: new Map(),
      entries: new Map(),
      associations: new Map(),
      capabilities: new Map(),
      members: new Map(),
      machines: new Map(),
      updates: [],
      insights: [],
      interfaces: [],
      lastActs: [],
      sync: { queue: Promise.resolve(), revision: -1, at: 0 },
    };
    world.clusters.set(keyOf(call, data.name), cluster);
    const accessConfig = { bootstrapClusterCreatorAdminPermissions: true, ...data.accessConfig, ...input.accessConfig };
    const reply = structuredClone({ cluster: { ...data, accessConfig } });
    await world.later("CreateCluster", async (fails) => {
      if (!fails) return create(world, cluster, input);
      const issues = [{ code: "InternalFailure", message: "The control plane could not be created.", resourceIds: [] }];
      Object.assign(data, { status: "FAILED", health: { issues } });
    });
    return reply;
  },

  DescribeCluster: ({ name }: { name: string }, call) => ({ cluster: clusterOf(call, name).data }),

  ListClusters(input: Paged, call) {
    const here = [...call.world.clusters].filter(([key]) => key.startsWith(keyOf(call, "")));
    return page("clusters", here.map(([, { data }]) => data.name).sort(), input);
  },

  async DeleteCluster({ name }: { name: string }, call) {
    const cluster = clusterOf(call, name);
    const { data } = cluster;
    if (data.status === "DELETING") return { cluster: data };
    if (data.deletionProtection)
      throw invalidRequest(`Cannot delete cluster ${name} because deletion protection is enabled.`);
    if (cluster.groups.size > 0) throw inUse("Cluster has nodegroups attached");
    if (cluster.profiles.size > 0) throw inUse("Cluster has Fargate profiles attached");
    if (cluster.capabilities.size > 0) throw inUse("Cluster has capabilities attached");
    if (data.status === "CREATING" || data.status === "UPDATING") {
      throw inUse(`Cannot delete because cluster ${name} currently has an update in progress`);
    }
    data.status = "DELETING";
    await call.world.later("DeleteCluster", async (fails) => {
      if (fails) return void Object.assign(data, { status: "FAILED" });
      await demolishCluster(cluster);
      call.world.clusters.delete(keyOf(call, name));
    });
    return { cluster: data };
  },

  DescribeClusterVersions(input: DescribeClusterVersionsRequest, { world }) {
    const { defaultOnly, clusterVersions: asked, status, versionStatus } = input;
    if (defaultOnly && (asked || input.includeAll))
      throw invalid("defaultOnly cannot be combined with clusterVersions or includeAll.");
    const versions = KUBERNETES_VERSIONS.toReversed()
      .map((known) => ({
        clusterVersion: known.version,
        clusterType: "eks",
        defaultPlatformVersion: "eks.1",
        defaultVersion: known.version === world.defaultVersion,
        releaseDate: new Date(known.released),
        endOfStandardSupportDate: new Date(known.endOfStandardSupport),
        endOfExtendedSupportDate: new Date(known.endOfExtendedSupport),
        // The deprecated field comes back in the new one's spelling, whatever the model says.
        status: `${known.support.toUpperCase()}_SUPPORT`,
        versionStatus: `${known.support.toUpperCase()}_SUPPORT`,
        kubernetesPatchVersion: known.patch,
      }))
      .filter((one) => (!defaultOnly || one.defaultVersion) && (asked?.includes(one.clusterVersion) ?? true))
      .filter(
        (one) => one.versionStatus === (versionStatus ?? status?.toUpperCase().replace("-", "_") ?? one.versionStatus),
      );
    return page("clusterVersions", versions, input);
  },
};
