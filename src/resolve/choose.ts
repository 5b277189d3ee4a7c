import { builtInPools, usesPreset } from "../config/query.ts";
import type { Config } from "../model/config.ts";
import type { Facts } from "../model/facts.ts";
import type { IamSpec, NetworkSpec, RoleSpec, Spec } from "../model/spec.ts";
import { asStored } from "../model/values.ts";
import { chooseAccess } from "./access.ts";
import { chooseAddons } from "./addons.ts";
import { bringNetwork } from "./brought-network.ts";
import { allOrRefuse, type Context, refusedSetting } from "./context.ts";
import { chooseGroup } from "./groups.ts";
import { zoneWishes } from "./machines.ts";
import { chooseEndpoints, makeNetwork } from "./made-network.ts";
import { autoModeNodeRole, clusterRole, groupRole, karpenterNodeRole, mergeNodeRoles } from "./node-roles.ts";
import { chooseCapability, chooseWorkload, karpenterQueue } from "./workloads.ts";

export interface Given {
  facts: Facts;
  caller: { region: string; account: string; partition: string; callerArn: string };
  state: string;
  previous?: Spec;
  moveTo?: string;
}

async function chooseVersion({ config, facts, previous, region }: Context, moveTo?: string): Promise<string> {
  const asked = moveTo ?? config.version ?? previous?.version;
  if (asked && asked === previous?.version) return asked;
  const offered = await facts.kubernetesVersions();
  const chosen = offered.find(({ version, isDefault }) => (asked ? version === asked : isDefault));
  if (chosen) return chosen.version;
  throw refusedSetting(
    "version",
    asked ? `EKS does not offer Kubernetes ${asked} in ${region}.` : `EKS names no default version in ${region}.`,
    `Choose among ${offered.map(({ version }) => version).join(", ")}.`,
  );
}

function chooseNetwork(context: Context): Promise<NetworkSpec> {
  const { vpcId } = context.config.network;
  return vpcId ? bringNetwork(context, vpcId) : makeNetwork(context, () => zoneWishes(context));
}

function chooseAutoMode(context: Context): { nodePools: string[]; role?: RoleSpec } | undefined {
  if (!context.config.autoMode) return undefined;
  const nodePools = builtInPools(context.config);
  return { nodePools, role: nodePools.length > 0 ? autoModeNodeRole(context) : undefined };
}

/** Brought IRSA roles call for no provider of ours when we may not make one: it is then their owner's to make. */
function chooseOidc({ iam }: Config, roles: RoleSpec[]): IamSpec["oidc"] {
  if (iam.oidcProviderArn) return { broughtArn: iam.oidcProviderArn };
  const irsa = roles.filter((role) => role.trust.kind === "irsa");
  const made = irsa.find((role) => !role.brought);
  if (iam.oidc === false && made) {
    throw refusedSetting(
      "iam.oidc",
      `The role for ${made.purpose} uses IRSA, which needs the OIDC provider.`,
      "Remove iam.oidc: false. Pods on Fargate have no other way to AWS credentials.",
    );
  }
  return (iam.oidc ?? (made || (iam.create && irsa.length > 0))) ? {} : undefined;
}

/** Makes every open choice. All that it knows of AWS comes through `facts`. */
export async function chooseSpec(config: Config, { facts, caller, state, previous, moveTo }: Given): Promise<Spec> {
  const { region, account, partition } = caller;
  const place = { name: config.name, region, account, partition };
  const lookups: Spec["lookups"] = {};
  const context: Context = {
    ...place,
    config,
    facts,
    previous,
    upgrading: moveTo !== undefined,
    async remember<T>(key: string, ask: () => Promise<T>, good?: (recorded: T) => boolean) {
      const recorded = previous?.lookups[key] as T | undefined;
      const answer = recorded !== undefined && (good?.(recorded) ?? true) ? recorded : await ask();
      lookups[key] = answer;
      return answer;
    },
  };

  // Each choice waits for just what it follows from, so that the reads overlap and all problems surface at once.
  const autoMode = chooseAutoMode(context);
  const choosingVersion = chooseVersion(context, moveTo);
  const choosingNetwork = chooseNetwork(context);
  const [version, network, groups, { addons, roles: addonRoles }, workloads, { creator, access }] = await allOrRefuse([
    choosingVersion,
    choosingNetwork,
    allOrRefuse(
      config.nodeGroups.map(async (group) => {
        const [version, network, identity] = await allOrRefuse([
          choosingVersion,
          choosingNetwork,
          groupRole(context, group),
        ]);
        return { spec: await chooseGroup(context, group, { version, network, identity }), role: identity.role };
      }),
    ),
    choosingVersion.then((version) => chooseAddons(context, version, Boolean(autoMode?.role))),
    allOrRefuse(config.podIdentities.map((asked, index) => chooseWorkload(context, asked, index))),
    chooseAccess(context, caller.callerArn),
  ]);

  const podIdentities = workloads.map(({ identity }) => identity);
  if (network.kind === "made") network.endpoints = await chooseEndpoints(context, network, addons, podIdentities);
  const capabilities = config.capabilities?.map((asked, index) => chooseCapability(context, asked, index));
  const karpenterRole = usesPreset(config, "karpenter") ? karpenterNodeRole(context) : undefined;
  const nodeRoles = [...groups.map(({ role }) => role), karpenterRole, autoMode?.role].filter(
    (role) => role !== undefined,
  );
  const roles = [
    clusterRole(context),
    ...mergeNodeRoles(nodeRoles),
    ...addonRoles,
    ...[...workloads, ...(capabilities ?? [])].map(({ role }) => role),
  ];
  const { ipFamily, serviceCidr, controlPlaneSecurityGroupIds } = config.network;

  const spec: Spec = {
    ...place,
    version,
    state,
    creator,
    tags: config.tags,
    authenticationMode: config.authenticationMode,
    deletionProtection: config.deletionProtection,
    supportPolicy: config.supportPolicy,
    zonalShift: config.zonalShift,
    encryption: config.encryption,
    logs: config.logs,
    endpoint: config.endpoint,
    controlPlaneTier: config.controlPlaneTier,
    identityProvider: config.identityProvider,
    ipFamily,
    serviceCidr: serviceCidr ?? (ipFamily === "ipv4" ? previous?.serviceCidr : undefined),
    controlPlaneSecurityGroupIds,
    iam: {
      path: config.iam.path,
      permissionsBoundary: config.iam.permissionsBoundary === "none" ? undefined : config.iam.permissionsBoundary,
      oidc: chooseOidc(config, roles),
      roles,
    },
    network,
    access,
    autoMode: autoMode && { nodePools: autoMode.nodePools, role: autoMode.role?.key },
    nodeGroups: groups.map((group) => group.spec),
    addons,
    podIdentities,
    capabilities: capabilities?.map(({ capability }) => capability),
    karpenter: karpenterRole && { role: karpenterRole.key, queueName: karpenterQueue(context) },
    lookups: Object.fromEntries(Object.entries(lookups).sort(([a], [b]) => (a < b ? -1 : 1))),
  };
  // As it will come back from the record, so that the two can be compared.
  return asStored(spec);
}
