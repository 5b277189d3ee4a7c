import { randomUUID } from "node:crypto";
import type {
  CreateAddonRequest,
  DeleteAddonRequest,
  DescribeAddonConfigurationRequest,
  DescribeAddonRequest,
  DescribeAddonVersionsRequest,
  ListAddonsRequest,
  UpdateAddonRequest,
} from "@aws-sdk/client-eks";
import { Ajv } from "ajv";
import { parse } from "yaml";
import { schemaOf } from "./addon-schemas.ts";
import { installWorkloads, type Placement, removeWorkloads } from "./addon-workloads.ts";
import { type AddonOffer, defaultRelease } from "./catalogue.ts";
import { found, inUse, invalid } from "./errors.ts";
import { page } from "./model.ts";
import { associate, checkPodRole, checkUnassociated } from "./pod-identity.ts";
import { arnOf, type Call, type Checked, type ClusterState, type Handlers, type Installed } from "./state.ts";
import { refresh, sync } from "./sync.ts";
import { checkedTags } from "./tags.ts";
import { startUpdate } from "./updates.ts";
import { minorOf } from "./versions.ts";
import { clusterOf, liveClusterOf } from "./world.ts";

const CREATE_SECONDS: Record<string, number> = {
  "kube-proxy": 15,
  coredns: 15,
  "vpc-cni": 24,
  "eks-pod-identity-agent": 25,
  "aws-ebs-csi-driver": 46,
};

/** Smaller than AWS's page, so that this short catalogue takes several, as the real one does. */
const CATALOGUE_PAGE = 12;

const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });

const offersFor = ({ world, caller }: Call): AddonOffer[] =>
  world.addons.filter(({ commercialOnly }) => !commercialOnly || caller.partition === "aws");

function offerOf(call: Call, name: string): AddonOffer {
  const offer = offersFor(call).find((one) => one.name === name);
  if (!offer) throw invalid(`Addon ${name} specified is not supported`);
  return offer;
}

const addonOf = (cluster: ClusterState, name: string): Installed =>
  found(cluster.addons.get(name), `No addon: ${name} found in cluster: ${cluster.data.name}`);

const namespaceOf = ({ data }: Installed): string => data.namespaceConfig?.namespace ?? "kube-system";

function valuesOf(name: string, text: string | undefined): Placement {
  const refusal = "ConfigurationValue provided in request is not supported";
  let values: Placement;
  try {
    values = parse(text ?? "") ?? {};
  } catch {
    throw invalid(`${refusal}: it is not in valid JSON or YAML format.`);
  }
  if (ajv.validate(schemaOf(name), values)) return values;
  const problems = ajv.errors?.map(({ instancePath, message, params }) =>
    params.additionalProperty
      ? `$${instancePath}/${params.additionalProperty}: is not defined in the schema and the schema does not allow additional properties`
      : `$${instancePath}: ${message}`,
  );
  throw invalid(`${refusal}: Json schema validation failed with error: [${problems?.join(", ").replaceAll("/", ".")}]`);
}

async function check(
  cluster: ClusterState,
  offer: AddonOffer,
  addon: Installed,
  input: Partial<UpdateAddonRequest>,
): Promise<void> {
  const version = input.addonVersion ?? addon.data.addonVersion;
  if (!offer.releases.some((one) => one.version === version && one.compatible.includes(cluster.data.version))) {
    throw invalid("Addon version specified is not supported");
  }
  valuesOf(offer.name, input.configurationValues);
  const roleAccount = input.serviceAccountRoleArn?.split(":")[4];
  if (input.serviceAccountRoleArn && roleAccount !== cluster.owner.account)
    throw invalid("Cross-account pass role is not allowed.");
  for (const { serviceAccount = "", roleArn = "" } of input.podIdentityAssociations ?? []) {
    if (!offer.identities[serviceAccount]) {
      throw invalid(
        `Service account ${serviceAccount} in pod identity configuration is not supported for addon ${offer.name}`,
      );
    }
    await checkPodRole(cluster, roleArn);
    checkUnassociated(cluster, namespaceOf(addon), serviceAccount, addon.data.addonArn);
  }
}

function setAssociations(
  cluster: ClusterState,
  addon: Installed,
  wanted: UpdateAddonRequest["podIdentityAssociations"] = [],
): void {
  const { data } = addon;
  for (const [id, { ownerArn }] of cluster.associations)
    if (ownerArn === data.addonArn) cluster.associations.delete(id);
  data.podIdentityAssociations = wanted.map(
    ({ serviceAccount = "", roleArn = "" }) =>
      associate(cluster, { namespace: namespaceOf(addon), serviceAccount, roleArn }, data.addonArn).associationArn,
  );
}

async function install(cluster: ClusterState, offer: AddonOffer, addon: Installed): Promise<void> {
  const { addonVersion, configurationValues } = addon.data;
  const values = valuesOf(offer.name, configurationValues);
  if (cluster.kube) await installWorkloads(cluster.kube.admin, offer, namespaceOf(addon), addonVersion, values);
}

function describeOffer(offer: AddonOffer, kubernetesVersion: string | undefined) {
  const wanted = (version: string): boolean => !kubernetesVersion || version === kubernetesVersion;
  const addonVersions = offer.releases
    .filter(({ compatible }) => compatible.some(wanted))
    .map(({ version, compatible, defaultFor }) => ({
      addonVersion: version,
      architecture: ["amd64", "arm64"],
      computeTypes: offer.computeTypes,
      compatibilities: compatible
        .filter(wanted)
        .reverse()
        .map((clusterVersion) => ({
          clusterVersion,
          platformVersions: ["*"],
          defaultVersion: defaultFor.includes(clusterVersion),
        })),
      requiresConfiguration: false,
      requiresIamPermissions: Object.keys(offer.identities).length > 0,
    }));
  const { name: addonName, type, owner, publisher, namespace: defaultNamespace } = offer;
  const productId = "00000000-0000-4000-8000-000000000001";
  const marketplaceInformation =
    owner === "aws-marketplace"
      ? { productId, productUrl: `https://aws.amazon.com/marketplace/pp?sku=${productId}` }
      : undefined;
  return { addonName, type, owner, publisher, defaultNamespace, marketplaceInformation, addonVersions };
}

export const addonHandlers: Handlers = {
  DescribeAddonVersions(input: DescribeAddonVersionsRequest, call) {
    const addons = offersFor(call)
      .filter(({ name }) => !input.addonName || name === input.addonName)
      .filter(({ type, owner, publisher }) =>
        [input.types?.includes(type), input.owners?.includes(owner), input.publishers?.includes(publisher)].every(
          (hit) => hit !== false,
        ),
      )
      .map((offer) => describeOffer(offer, input.kubernetesVersion))
      .filter(({ addonVersions }) => addonVersions.length > 0);
    return page("addons", addons, input, CATALOGUE_PAGE);
  },

  DescribeAddonConfiguration({ addonName, addonVersion }: Checked<DescribeAddonConfigurationRequest>, call) {
    const { releases, identities } = offerOf(call, addonName);
    if (!releases.some(({ version }) => version === addonVersion))
      throw invalid("Addon version specified is not supported");
    const podIdentityConfiguration = Object.entries(identities).map(([serviceAccount, policies]) => ({
      serviceAccount,
      recommendedManagedPolicies: policies.map((name) => `arn:${call.caller.partition}:iam::aws:policy/${name}`),
    }));
    return {
      addonName,
      addonVersion,
      configurationSchema: JSON.stringify(schemaOf(addonName)),
      podIdentityConfiguration,
    };
  },

  async CreateAddon(input: Checked<CreateAddonRequest>, call) {
    const { clusterName, addonName, serviceAccountRoleArn, configurationValues } = input;
    const cluster = liveClusterOf(call, clusterName);
    const offer = offerOf(call, addonName);
    const addon: Installed = {
      data: {
        addonName,
        clusterName,
        serviceAccountRoleArn,
        configurationValues,
        addonArn: arnOf(cluster, `addon/${clusterName}/${addonName}/${randomUUID()}`),
        addonVersion: input.addonVersion ?? defaultRelease(offer, cluster.data.version)?.version ?? "",
        namespaceConfig: { namespace: input.namespaceConfig?.namespace ?? offer.namespace },
        status: "CREATING",
        health: { issues: [] },
        tags: checkedTags(input.tags),
        createdAt: new Date(),
        modifiedAt: new Date(),
      },
    };
    if (!cluster.addons.has(addonName)) await check(cluster, offer, addon, input);
    if (cluster.addons.has(addonName)) throw inUse("Addon already exists.");
    cluster.addons.set(addonName, addon);
    setAssociations(cluster, addon, input.podIdentityAssociations);
    const reply = structuredClone({ addon: addon.data });
    const unmet = addonName === "adot" &&
      cluster.addons.get("cert-manager")?.data.status !== "ACTIVE" && {
        code: "K8sResourceNotFound",
        message: "cert-manager is not installed on this cluster.",
      };
    const create = async (fails: boolean): Promise<void> => {
      if (addon.data.status !== "CREATING") return;
      const issue = fails ? { code: "ConfigurationConflict", message: "Conflicts found when trying to apply." } : unmet;
      if (issue) return void Object.assign(addon.data, { status: "CREATE_FAILED", health: { issues: [issue] } });
      await install(cluster, offer, addon);
      await sync(call.world, cluster, () => Object.assign(addon.data, { status: "ACTIVE" }));
    };
    await call.world.later("CreateAddon", create, CREATE_SECONDS[addonName]);
    return reply;
  },

  async DescribeAddon({ clusterName, addonName }: Checked<DescribeAddonRequest>, call) {
    const cluster = clusterOf(call, clusterName);
    if (cluster.addons.has(addonName)) await refresh(call.world, cluster);
    return { addon: addonOf(cluster, addonName).data };
  },

  ListAddons: (input: Checked<ListAddonsRequest>, call) =>
    page("addons", [...clusterOf(call, input.clusterName).addons.keys()].sort(), input),

  async UpdateAddon(input: Checked<UpdateAddonRequest>, call) {
    const { clusterName, addonName, addonVersion, configurationValues, serviceAccountRoleArn } = input;
    const cluster = liveClusterOf(call, clusterName);
    const addon = addonOf(cluster, addonName);
    const offer = offerOf(call, addonName);
    const { data } = addon;
    await check(cluster, offer, addon, input);
    if (addonName === "vpc-cni" && addonVersion && Math.abs(minorOf(addonVersion) - minorOf(data.addonVersion)) > 1)
      throw invalid("Updating VPC-CNI can only go up or down 1 minor version at a time");
    if (data.status?.endsWith("ING"))
      throw inUse(`Addon ${addonName} cannot be updated as it is currently in ${data.status} state`);
    return startUpdate(call.world, cluster, {
      action: "UpdateAddon",
      type: "AddonUpdate",
      subject: data,
      addonName,
      params: {
        AddonVersion: addonVersion,
        ConfigurationValues: configurationValues,
        ServiceAccountRoleArn: serviceAccountRoleArn,
      },
      async apply() {
        data.addonVersion = addonVersion ?? data.addonVersion;
        // An update that names no role leaves the add-on with the node's.
        data.serviceAccountRoleArn = serviceAccountRoleArn;
        if (configurationValues !== undefined) data.configurationValues = configurationValues || undefined;
        data.modifiedAt = new Date();
        if (input.podIdentityAssociations) setAssociations(cluster, addon, input.podIdentityAssociations);
        await install(cluster, offer, addon);
        await sync(call.world, cluster);
      },
    });
  },

  async DeleteAddon({ clusterName, addonName, preserve }: Checked<DeleteAddonRequest>, call) {
    const cluster = clusterOf(call, clusterName);
    const addon = addonOf(cluster, addonName);
    if (addon.data.status === "DELETING") return { addon: addon.data };
    addon.data.status = "DELETING";
    await call.world.later("DeleteAddon", async (fails) => {
      if (fails) return void Object.assign(addon.data, { status: "DELETE_FAILED" });
      if (!preserve && cluster.kube)
        await removeWorkloads(cluster.kube.admin, offerOf(call, addonName), namespaceOf(addon));
      setAssociations(cluster, addon);
      cluster.addons.delete(addonName);
    });
    return { addon: addon.data };
  },
};
