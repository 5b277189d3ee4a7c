import { randomUUID } from "node:crypto";
import type { LaunchTemplateVersion, Subnet } from "@aws-sdk/client-ec2";
import type {
  CreateNodegroupRequest,
  DescribeNodegroupRequest,
  Issue,
  ListNodegroupsRequest,
} from "@aws-sdk/client-eks";
import { ensureEntry } from "./access.ts";
import { trusts } from "./account.ts";
import { checkName, subnetsIn } from "./cluster-checks.ts";
import { EksError, found, inUse, invalid } from "./errors.ts";
import { Inspector, isPublic } from "./joining.ts";
import { page } from "./model.ts";
import {
  architectureOf,
  launchGroup,
  readTemplate,
  releaseOf,
  specOf,
  terminateGroup,
  userDataProblem,
} from "./nodegroup-launch.ts";
import { arnOf, type Checked, type ClusterState, type Group, type Handlers } from "./state.ts";
import { refresh, sync } from "./sync.ts";
import { checkedTags } from "./tags.ts";
import { minorOf } from "./versions.ts";
import { clusterOf, liveClusterOf } from "./world.ts";

type Request = Checked<CreateNodegroupRequest>;

const MAX_GROUPS = 30;
const MAX_NODES = 450;
const MAX_TAINTS = 50;
const MAX_INSTANCE_TYPES = 20;
const KEY = /^([a-z\d]([a-z\d.-]*[a-z\d])?\/)?[A-Za-z\d]([\w.-]*[A-Za-z\d])?$/;
const VALUE = /^([A-Za-z\d]([\w.-]*[A-Za-z\d])?)?$/;

export const groupOf = (cluster: ClusterState, name: string): Group =>
  found(cluster.groups.get(name), `No node group found for name: ${name}.`);

/** The settings that can also be updated. */
export function checkSettings({ scalingConfig, labels = {}, taints = [], updateConfig = {} }: Group["data"]): void {
  const { minSize, maxSize, desiredSize } = scalingConfig;
  if (minSize > desiredSize)
    throw invalid(`Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  if (desiredSize > maxSize) throw invalid(`Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  if (maxSize > MAX_NODES)
    throw new EksError("ResourceLimitExceededException", `maxSize can't be greater than ${MAX_NODES}`);
  if (updateConfig.maxUnavailable && updateConfig.maxUnavailablePercentage) {
    throw invalid("Only one of maxUnavailable and maxUnavailablePercentage can be specified.");
  }
  if ((updateConfig.maxUnavailable ?? 1) > 100) throw invalid("maxUnavailable can't be greater than 100");
  if (taints.length > MAX_TAINTS || taints.some(({ effect }) => !effect))
    throw invalid(`A group takes up to ${MAX_TAINTS} taints, each with an effect.`);
  for (const [key = "", value = ""] of [
    ...Object.entries(labels),
    ...taints.map((taint) => [taint.key, taint.value]),
  ]) {
    if (!KEY.test(key) || !VALUE.test(value)) throw invalid(`${key}=${value} is not a valid Kubernetes label or taint`);
  }
  const reserved = Object.keys(labels).find((key) => /^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key));
  if (reserved)
    throw invalid(
      `Label cannot start with reserved prefixes [kubernetes.io/, k8s.io/, eks.amazonaws.com/]: ${reserved}`,
    );
}

function checkAgainstTemplate(input: Request, { LaunchTemplateData: data = {} }: LaunchTemplateVersion): void {
  if (input.diskSize) throw invalid("Disk size must be specified within the launch template.");
  if (input.remoteAccess) throw invalid("Remote access configuration cannot be specified with a launch template.");
  if (data.InstanceType && input.instanceTypes?.length) {
    throw invalid("Cannot specify instance types in launch template and API request at the same time.");
  }
  if (!data.ImageId) return;
  if (input.amiType && input.amiType !== "CUSTOM") {
    throw invalid(
      "You cannot specify an AMI Type other than CUSTOM, when specifying an image id in your Launch template.",
    );
  }
  if (input.version || input.releaseVersion) {
    throw invalid("You cannot specify the field kubernetesVersion or releaseVersion when using custom AMIs.");
  }
}

async function checkInstanceTypes({ account }: ClusterState, amiType: string, types: string[]): Promise<void> {
  if (types.length > MAX_INSTANCE_TYPES)
    throw invalid(`A node group takes at most ${MAX_INSTANCE_TYPES} instance types.`);
  for (const name of types) {
    const type = await account.instanceType(name);
    if (!type) throw invalid(`The following supplied instance types do not exist: [${name}]`);
    if (amiType !== "CUSTOM" && !type.ProcessorInfo?.SupportedArchitectures?.includes(architectureOf(amiType))) {
      throw invalid(`[${name}] is not a valid instance type for requested amiType ${amiType}`);
    }
  }
}

async function describeNew(
  cluster: ClusterState,
  input: Request,
  template: LaunchTemplateVersion | undefined,
): Promise<Group["data"]> {
  const { account } = cluster;
  const { clusterName, nodegroupName, nodeRole, version = cluster.data.version } = input;
  const { ImageId, InstanceType } = template?.LaunchTemplateData ?? {};
  const amiType = input.amiType ?? (ImageId ? "CUSTOM" : "AL2023_x86_64_STANDARD");
  const instanceTypes = input.instanceTypes?.length ? input.instanceTypes : InstanceType ? undefined : ["t3.medium"];
  const { minSize, maxSize, desiredSize } = input.scalingConfig ?? { minSize: 1, maxSize: 2, desiredSize: 2 };
  checkName("nodegroupName", nodegroupName, 63);
  if (template) checkAgainstTemplate(input, template);
  if (amiType === "CUSTOM" && !ImageId) throw invalid("The AMI type CUSTOM needs a launch template with an image id.");
  if (ImageId && !(await account.image(ImageId))) throw invalid(`The image id '[${ImageId}]' does not exist`);
  if (minorOf(version) !== minorOf(cluster.data.version)) {
    throw invalid(`Nodegroup Kubernetes version should be equal to cluster kubernetes version ${cluster.data.version}`);
  }
  if (minSize === undefined || maxSize === undefined || desiredSize === undefined) {
    throw invalid("scalingConfig needs all of minSize, maxSize and desiredSize, or none.");
  }
  const role = await account.role(nodeRole);
  if (!role) throw invalid(`The role with name ${nodeRole} cannot be found.`);
  if (!trusts(role, "ec2.amazonaws.com")) {
    throw invalid(
      `Following required service principals [ec2.amazonaws.com] were not found in the trust relationships of nodeRole ${nodeRole}`,
    );
  }
  await checkInstanceTypes(cluster, amiType, instanceTypes ?? [InstanceType ?? ""]);
  const { maxUnavailablePercentage, maxUnavailable = maxUnavailablePercentage ? undefined : 1 } =
    input.updateConfig ?? {};
  return {
    clusterName,
    nodegroupName,
    nodeRole,
    version,
    amiType,
    instanceTypes,
    releaseVersion: ImageId || (await releaseOf(account, amiType, version, input.releaseVersion)),
    nodegroupArn: arnOf(cluster, `nodegroup/${clusterName}/${nodegroupName}/${randomUUID()}`),
    status: "CREATING",
    capacityType: input.capacityType ?? "ON_DEMAND",
    scalingConfig: { minSize, maxSize, desiredSize },
    subnets: input.subnets,
    diskSize: template ? undefined : (input.diskSize ?? 20),
    remoteAccess: input.remoteAccess,
    labels: input.labels ?? {},
    taints: input.taints,
    updateConfig: { ...input.updateConfig, maxUnavailable },
    nodeRepairConfig: input.nodeRepairConfig,
    launchTemplate: template && specOf(template),
    health: { issues: [] },
    tags: checkedTags(input.tags),
    createdAt: new Date(),
    modifiedAt: new Date(),
  };
}

/** What EKS accepts at first, and fails on before it launches anything. */
async function earlyIssue(
  cluster: ClusterState,
  { data }: Group,
  subnets: Subnet[],
  template?: LaunchTemplateVersion,
): Promise<Issue | undefined> {
  const message = userDataProblem(data.amiType, template);
  if (message)
    return { code: "Ec2LaunchTemplateInvalidConfiguration", message, resourceIds: [data.launchTemplate?.id ?? ""] };
  const inspector = new Inspector(cluster);
  const decidesAddress = template?.LaunchTemplateData?.NetworkInterfaces?.[0]?.AssociatePublicIpAddress !== undefined;
  for (const { SubnetId = "", MapPublicIpOnLaunch, AssignIpv6AddressOnCreation } of subnets) {
    const resourceIds = [SubnetId];
    const lacks = (what: string): string =>
      `One or more Amazon EC2 Subnets of [${SubnetId}] for node group ${data.nodegroupName} does not automatically assign ${what} addresses to instances launched into it.`;
    if (!MapPublicIpOnLaunch && !decidesAddress && isPublic(await inspector.tableOf(SubnetId))) {
      return { code: "Ec2SubnetInvalidConfiguration", message: lacks("public IP"), resourceIds };
    }
    if (cluster.data.kubernetesNetworkConfig?.ipFamily === "ipv6" && !AssignIpv6AddressOnCreation) {
      return { code: "Ec2SubnetMissingIpv6Assignment", message: lacks("IPv6"), resourceIds };
    }
  }
  return undefined;
}

export const nodegroupHandlers: Handlers = {
  async CreateNodegroup(input: Request, call) {
    const { world } = call;
    const { clusterName, nodegroupName } = input;
    const cluster = liveClusterOf(call, clusterName);
    const template = input.launchTemplate && (await readTemplate(cluster.account, input.launchTemplate));
    const subnets = await subnetsIn(cluster, input.subnets);
    const data = await describeNew(cluster, input, template);
    checkSettings(data);
    if (cluster.groups.has(nodegroupName))
      throw inUse(`NodeGroup already exists with name ${nodegroupName} and cluster name ${clusterName}`);
    if (cluster.groups.size >= MAX_GROUPS)
      throw new EksError("ResourceLimitExceededException", `A cluster can have ${MAX_GROUPS} node groups.`);
    const id = data.nodegroupArn?.split("/").at(-1);
    const group: Group = { data, scalingGroup: `eks-${nodegroupName}-${id}`, template: `eks-${id}`, launched: false };
    cluster.groups.set(nodegroupName, group);
    const reply = structuredClone({ nodegroup: data });
    await world.later("CreateNodegroup", (fails) =>
      sync(world, cluster, async () => {
        if (data.status !== "CREATING") return;
        const injected: Issue = {
          code: "NodeCreationFailure",
          message: "Instances failed to join the kubernetes cluster",
          resourceIds: [],
        };
        const issue = fails ? injected : await earlyIssue(cluster, group, subnets, template);
        if (issue) return void Object.assign(data, { status: "CREATE_FAILED", health: { issues: [issue] } });
        await ensureEntry(cluster, data.nodeRole, data.amiType.startsWith("WINDOWS") ? "EC2_WINDOWS" : "EC2_LINUX");
        await launchGroup(cluster, group, template);
        group.deadline = Date.now() + world.patience();
      }),
    );
    return reply;
  },

  async DescribeNodegroup({ clusterName, nodegroupName }: Checked<DescribeNodegroupRequest>, call) {
    const cluster = clusterOf(call, clusterName);
    if (cluster.groups.has(nodegroupName)) await refresh(call.world, cluster);
    return { nodegroup: groupOf(cluster, nodegroupName).data };
  },

  ListNodegroups: (input: Checked<ListNodegroupsRequest>, call) =>
    page("nodegroups", [...clusterOf(call, input.clusterName).groups.keys()].sort(), input),

  async DeleteNodegroup({ clusterName, nodegroupName }: Checked<DescribeNodegroupRequest>, call) {
    const cluster = clusterOf(call, clusterName);
    const group = groupOf(cluster, nodegroupName);
    const { data } = group;
    if (data.status === "DELETING") return { nodegroup: data };
    if (data.status === "UPDATING")
      throw inUse(`Nodegroup ${nodegroupName} cannot be deleted while an update is in progress`);
    data.status = "DELETING";
    await call.world.later("DeleteNodegroup", (fails) =>
      sync(call.world, cluster, async () => {
        const issues = [
          { code: "NodeTerminationFailure", message: "Instances could not be terminated.", resourceIds: [] },
        ];
        if (fails) return void Object.assign(data, { status: "DELETE_FAILED", health: { issues } });
        await terminateGroup(cluster, group);
        cluster.groups.delete(nodegroupName);
      }),
    );
    return { nodegroup: data };
  },
};
