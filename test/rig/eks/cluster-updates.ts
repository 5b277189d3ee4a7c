import { isDeepStrictEqual } from "node:util";
import type {
  AssociateEncryptionConfigRequest,
  UpdateClusterConfigRequest,
  UpdateClusterVersionRequest,
} from "@aws-sdk/client-eks";
import { NODES } from "../kube/nodes.ts";
import { COMPUTE_TYPE, type Node } from "../kube/objects.ts";
import {
  checkAutoMode,
  checkEncryption,
  checkEndpoint,
  checkPlacement,
  checkSupport,
  subnetsIn,
} from "./cluster-checks.ts";
import { placeInterfaces, writeLogs } from "./cluster-resources.ts";
import { admitAutoNodes, mergeLogging } from "./clusters.ts";
import { inUse, invalid, invalidRequest } from "./errors.ts";
import type { Call, Checked, ClusterState, Handlers } from "./state.ts";
import { refresh, sync } from "./sync.ts";
import { type Change, startUpdate } from "./updates.ts";
import { minorOf } from "./versions.ts";
import { liveClusterOf, type SlowAction, type World } from "./world.ts";

type ClusterChange = Pick<Change, "type" | "params" | "apply">;
type Planner = (
  cluster: ClusterState,
  input: UpdateClusterConfigRequest,
  world: World,
) => ClusterChange | Promise<ClusterChange>;

const MODES = ["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"];

export function updateCluster(
  call: Call,
  cluster: ClusterState,
  action: SlowAction,
  change: ClusterChange,
): Promise<object> {
  const { data } = cluster;
  if (data.status !== "ACTIVE")
    throw inUse(`Cannot ${change.type} because cluster ${data.name} currently has an update in progress`);
  return startUpdate(call.world, cluster, { ...change, action, subject: data });
}

/** Auto Mode replaces its nodes by itself: their pods get new ones, or none. */
const recycleAutoNodes = (world: World, cluster: ClusterState): Promise<void> =>
  sync(world, cluster, async () => {
    const nodes = cluster.snapshot?.nodes.filter(({ metadata }) => metadata.labels?.[COMPUTE_TYPE] === "auto");
    for (const { metadata } of nodes ?? []) await cluster.kube?.admin.remove(`${NODES}/${metadata.name}`);
  });

const planEndpoint: Planner = ({ data }, { resourcesVpcConfig: asked = {} }) => {
  const { endpointPublicAccess, endpointPrivateAccess, publicAccessCidrs } = { ...data.resourcesVpcConfig, ...asked };
  const cidrs = publicAccessCidrs?.length || !endpointPublicAccess ? publicAccessCidrs : ["0.0.0.0/0"];
  const next = { endpointPublicAccess, endpointPrivateAccess, publicAccessCidrs: cidrs };
  checkEndpoint(next);
  if (isDeepStrictEqual({ ...data.resourcesVpcConfig, ...next }, data.resourcesVpcConfig)) {
    throw invalid(
      `Cluster is already at the desired configuration with endpointPrivateAccess: ${endpointPrivateAccess} , ` +
        `endpointPublicAccess: ${endpointPublicAccess}, and Public Endpoint Restrictions: [${cidrs?.join(", ")}]`,
    );
  }
  return {
    type: "EndpointAccessUpdate",
    params: {
      EndpointPublicAccess: endpointPublicAccess,
      EndpointPrivateAccess: endpointPrivateAccess,
      PublicAccessCidrs: cidrs,
    },
    apply: () => void Object.assign(data.resourcesVpcConfig, next),
  };
};

const planPlacement: Planner = async (cluster, { resourcesVpcConfig: asked }) => {
  const { account, data } = cluster;
  const current = data.resourcesVpcConfig;
  const { subnetIds, securityGroupIds = [] } = { ...current, ...asked };
  const zonesOf = async (ids: string[]): Promise<string> =>
    [...new Set((await subnetsIn(cluster, ids)).map(({ AvailabilityZone }) => AvailabilityZone))].sort().join(", ");
  const zones = await zonesOf(current.subnetIds);
  if ((await zonesOf(subnetIds ?? [])) !== zones) {
    throw invalid(
      `Provided subnets belong to other AZs. They should belong to the exact set of AZs '${zones}' in which subnets were provided during cluster creation.`,
    );
  }
  await checkPlacement(account, data.name, subnetIds ?? [], securityGroupIds);
  return {
    type: "VpcConfigUpdate",
    params: { Subnets: subnetIds, SecurityGroups: securityGroupIds },
    async apply() {
      Object.assign(current, { subnetIds, securityGroupIds });
      await placeInterfaces(cluster);
    },
  };
};

const planLogging: Planner = (cluster, input) => {
  const logging = mergeLogging(cluster.data.logging, input.logging);
  if (isDeepStrictEqual(logging, cluster.data.logging))
    throw invalid("No changes needed for the logging config provided");
  return {
    type: "LoggingUpdate",
    params: { ClusterLogging: input.logging },
    async apply() {
      cluster.data.logging = logging;
      await writeLogs(cluster);
    },
  };
};

const planAccess: Planner = ({ data }, { accessConfig }) => {
  const [from = "", to = ""] = [data.accessConfig?.authenticationMode, accessConfig?.authenticationMode];
  if (MODES.indexOf(to) !== MODES.indexOf(from) + 1)
    throw invalid(`Unsupported authentication mode update from ${from} to ${to}`);
  return {
    type: "AccessConfigUpdate",
    params: { AuthenticationMode: to },
    apply: () => void Object.assign(data, { accessConfig }),
  };
};

const planAutoMode: Planner = async (cluster, input, world) => {
  const { account, data } = cluster;
  const { computeConfig, storageConfig, kubernetesNetworkConfig } = input;
  if (!computeConfig || !storageConfig || !kubernetesNetworkConfig?.elasticLoadBalancing) {
    throw invalid(
      "The type for cluster update was not provided: Auto Mode needs computeConfig, storageConfig and kubernetesNetworkConfig.",
    );
  }
  const enabled = await checkAutoMode(account, input, data.accessConfig?.authenticationMode);
  const role = data.computeConfig?.nodeRoleArn;
  if (role && computeConfig.nodeRoleArn && computeConfig.nodeRoleArn !== role)
    throw invalid("The nodeRoleArn of Auto Mode cannot be changed.");
  return {
    type: "AutoModeUpdate",
    params: {
      ComputeConfig: computeConfig,
      StorageConfig: storageConfig,
      KubernetesNetworkConfig: kubernetesNetworkConfig,
    },
    async apply() {
      data.computeConfig = { nodePools: [], ...(enabled && computeConfig), enabled };
      data.storageConfig = storageConfig;
      data.kubernetesNetworkConfig = { ...data.kubernetesNetworkConfig, elasticLoadBalancing: { enabled } };
      await admitAutoNodes(cluster);
      await recycleAutoNodes(world, cluster);
    },
  };
};

/** An update that only stores a setting. */
const plain =
  (field: keyof UpdateClusterConfigRequest, type: Change["type"], param: string): Planner =>
  ({ data }, input) => {
    if (input.upgradePolicy) checkSupport(data.version, input.upgradePolicy.supportType);
    return {
      type,
      params: { [param]: input[field] },
      apply: () => void Object.assign(data, { [field]: input[field] }),
    };
  };

function plannersFor(input: UpdateClusterConfigRequest): Planner[] {
  const vpc = input.resourcesVpcConfig ?? {};
  const kinds: [unknown, Planner][] = [
    [vpc.endpointPublicAccess ?? vpc.endpointPrivateAccess ?? vpc.publicAccessCidrs, planEndpoint],
    [vpc.subnetIds ?? vpc.securityGroupIds, planPlacement],
    [input.logging, planLogging],
    [input.accessConfig, planAccess],
    [input.computeConfig ?? input.storageConfig ?? input.kubernetesNetworkConfig, planAutoMode],
    [input.upgradePolicy, plain("upgradePolicy", "UpgradePolicyUpdate", "UpgradePolicy")],
    [input.zonalShiftConfig, plain("zonalShiftConfig", "ZonalShiftConfigUpdate", "ZonalShiftConfig")],
    [input.deletionProtection, plain("deletionProtection", "DeletionProtectionUpdate", "DeletionProtection")],
    [input.remoteNetworkConfig, plain("remoteNetworkConfig", "RemoteNetworkConfigUpdate", "RemoteNetworkConfig")],
    [
      input.controlPlaneScalingConfig,
      plain("controlPlaneScalingConfig", "ControlPlaneScalingConfigUpdate", "UpdatedTier"),
    ],
  ];
  return kinds.filter(([given]) => given !== undefined).map(([, planner]) => planner);
}

export const clusterUpdateHandlers: Handlers = {
  async UpdateClusterConfig(input: Checked<UpdateClusterConfigRequest>, call) {
    const cluster = liveClusterOf(call, input.name);
    const [planner, another] = plannersFor(input);
    if (!planner) throw invalid("The type for cluster update was not provided.");
    if (another) throw invalid("Only one type of update can be allowed.");
    return updateCluster(call, cluster, "UpdateClusterConfig", await planner(cluster, input, call.world));
  },

  async UpdateClusterVersion({ name, version, force }: Checked<UpdateClusterVersionRequest>, call) {
    const cluster = liveClusterOf(call, name);
    const { data } = cluster;
    const from = data.version;
    const rollback = version === cluster.previousVersion;
    checkSupport(version, rollback ? data.upgradePolicy?.supportType : undefined);
    if (!rollback && minorOf(version) !== minorOf(from) + 1)
      throw invalid(`Unsupported Kubernetes minor version update from ${from} to ${version}`);
    const level = rollback ? version : from;
    const unlevel = [...cluster.groups]
      .filter(([, group]) => group.data.version !== level)
      .map(([groupName]) => groupName);
    if (unlevel.length > 0) {
      throw invalid(
        `Nodegroups ${unlevel.join(", ")} must be updated to match cluster version ${level} before updating cluster version`,
      );
    }
    await refresh(call.world, cluster);
    const lags = ({ metadata, status }: Node): boolean =>
      metadata.labels?.[COMPUTE_TYPE] === "fargate" && minorOf(status?.nodeInfo?.kubeletVersion ?? "") < minorOf(level);
    if (cluster.snapshot?.nodes.some(lags)) {
      throw invalid(
        `Kubelet version of Fargate pods must be updated to match cluster version ${level} before updating cluster ` +
          "version; Please recycle all offending pod replicas",
      );
    }
    const blocking = cluster.insights.some(
      (one) => one.insightStatus?.status === "ERROR" && (one.kubernetesVersion ?? version) === version,
    );
    if (blocking && !force)
      throw invalidRequest("The cluster has upgrade insights with errors. Resolve them, or use force.");
    return updateCluster(call, cluster, "UpdateClusterVersion", {
      type: rollback ? "VersionRollback" : "VersionUpdate",
      params: { Version: version, PlatformVersion: data.platformVersion },
      async apply() {
        data.version = version;
        cluster.previousVersion = rollback ? undefined : from;
        await recycleAutoNodes(call.world, cluster);
      },
    });
  },

  async AssociateEncryptionConfig({ clusterName, encryptionConfig }: Checked<AssociateEncryptionConfigRequest>, call) {
    const cluster = liveClusterOf(call, clusterName);
    if (cluster.data.encryptionConfig)
      throw invalid("Encryption is already enabled on this cluster, and its key cannot be changed.");
    await checkEncryption(cluster.account, encryptionConfig);
    return updateCluster(call, cluster, "AssociateEncryptionConfig", {
      type: "AssociateEncryptionConfig",
      params: { EncryptionConfig: encryptionConfig },
      apply: () => void Object.assign(cluster.data, { encryptionConfig }),
    });
  },
};
