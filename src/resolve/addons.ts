import { closest } from "fastest-levenshtein";
import { merge } from "../config/merge.ts";
import { cniPermissions } from "../model/cni-permissions.ts";
import type { Config } from "../model/config.ts";
import type { AddonConfiguration, AddonOffer } from "../model/facts.ts";
import type { AddonSpec, RoleSpec, Spec } from "../model/spec.ts";
import { isWindows } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import { compareVersions } from "../model/versions.ts";
import { allOrRefuse, type Context, nearest, refusedSetting } from "./context.ts";
import { defineRole, inlinePolicy, withinLimit, workloadTrust } from "./roles.ts";
import { hasOwnNodes, hasPodIdentity, mayRunOnFargate, POD_IDENTITY_AGENT, requireAgent } from "./workloads.ts";

type AddonConfig = Config["addons"][number];
type Values = Record<string, unknown>;

/** DaemonSets, which are healthy with no nodes and never run on Fargate. */
const BEFORE_COMPUTE = [
  "vpc-cni",
  "kube-proxy",
  POD_IDENTITY_AGENT,
  "eks-node-monitoring-agent",
  "aws-guardduty-agent",
];

/** Auto Mode's nodes have networking, DNS and Pod Identity built in, and Fargate has all but DNS. */
export const defaultAddons = (has: { ownNodes: boolean; fargate: boolean; autoPools: boolean }): string[] => [
  ...(has.ownNodes ? ["vpc-cni", "kube-proxy", POD_IDENTITY_AGENT] : []),
  ...(has.ownNodes || has.fargate ? ["coredns"] : []),
  ...(has.ownNodes || has.fargate || has.autoPools ? ["metrics-server"] : []),
];

/** What is recorded of an add-on. There is no `release` of a default add-on that the region lacks. */
interface Pin {
  kubernetes: string;
  wanted?: string;
  release?: { version: string; namespace: string } & Pick<AddonConfiguration, "identities">;
}

/** `1.2` and `v1.2.3` stand for the newest build that starts so. */
function isRelease(version: string, wanted: string): boolean {
  const stem = `v${wanted.replace(/^v/, "")}`;
  return wanted === "latest" || version === stem || version.startsWith(`${stem}.`) || version.startsWith(`${stem}-`);
}

/** Whether a version of an add-on fits what the config says of it. */
export const isVersionAllowed = ({ lookups }: Spec, name: string, version: string): boolean =>
  isRelease(version, (lookups[`addon/${name}`] as Pin | undefined)?.wanted ?? "latest");

/** Unless asked, an add-on never goes back from a release that is still offered. */
export function pickRelease({ releases }: AddonOffer, wanted?: string, installed?: string) {
  if (wanted) return releases.find(({ version }) => isRelease(version, wanted));
  const usual = releases.find((release) => release.isDefault) ?? releases[0];
  const current = releases.find(({ version }) => version === installed);
  return current && usual && compareVersions(current.version, usual.version) > 0 ? current : usual;
}

async function notOffered({ facts, region }: Context, name: string, kubernetes: string, where: string) {
  const names = (await facts.addons(kubernetes)).map((other) => other.name);
  return refusedSetting(
    where,
    `EKS offers no add-on "${name}" for Kubernetes ${kubernetes} in ${region}.`,
    nearest(name, names),
  );
}

/** A slip in the name would leave on the add-on that was meant. */
async function checkDisabled(context: Context, name: string, kubernetes: string, where: string): Promise<void> {
  if (defaultAddons({ ownNodes: true, fargate: true, autoPools: true }).includes(name)) return;
  await context.remember(`disabled-addon/${name}`, async () => {
    const isInstalled = context.previous?.addons.some((addon) => addon.name === name);
    if (isInstalled || (await context.facts.addon(name, kubernetes))) return true;
    throw await notOffered(context, name, kubernetes, where);
  });
}

/** `where` is absent for an add-on that is there only by default. */
function pin(
  context: Context,
  { name, version: wanted }: AddonConfig,
  kubernetes: string,
  where?: string,
): Promise<Pin> {
  const { facts, previous, upgrading } = context;
  const ask = async (): Promise<Pin> => {
    const offer = await facts.addon(name, kubernetes);
    if (!offer && !where) return { kubernetes };
    if (!offer) throw await notOffered(context, name, kubernetes, `${where}`);
    const release = pickRelease(offer, wanted, previous?.addons.find((addon) => addon.name === name)?.version);
    if (!release) {
      const versions = offer.releases.map(({ version }) => version);
      throw refusedSetting(
        `${where}.version`,
        `EKS does not offer ${name} ${wanted} for Kubernetes ${kubernetes}.`,
        `The nearest is ${closest(wanted ?? "", versions)}; without a version it is ${pickRelease(offer)?.version}.`,
      );
    }
    const { version } = release;
    const { identities } = await facts.addonConfiguration(name, version);
    return { kubernetes, wanted, release: { version, namespace: offer.namespace, identities } };
  };
  const isGood = (old: Pin): boolean => {
    if (upgrading || old.kubernetes !== kubernetes) return false;
    if (!old.release) return !where;
    return !wanted || wanted === old.wanted || (wanted !== "latest" && isRelease(old.release.version, wanted));
  };
  return context.remember(`addon/${name}`, ask, isGood);
}

/** Values that other settings call for. The add-ons' schemas want these as strings. */
function impliedValues({ network, nodeGroups }: Config, name: string): Values {
  if (name !== "vpc-cni") return {};
  const windows = nodeGroups.some(isWindows);
  return {
    ...(network.prefixDelegation && { env: { ENABLE_PREFIX_DELEGATION: "true", WARM_PREFIX_TARGET: "1" } }),
    ...(windows && { enableWindowsIpam: "true" }),
    ...(windows && network.prefixDelegation && { enableWindowsPrefixDelegation: "true" }),
  };
}

type Identity = Pick<AddonSpec, "podIdentities" | "irsaRole"> & { roles: RoleSpec[] };

/** With a hop limit of 1, pods cannot borrow the node's role, so an add-on that calls AWS needs its own. */
function chooseIdentity(
  context: Context,
  asked: AddonConfig,
  release: NonNullable<Pin["release"]>,
  where: string,
): Identity {
  const { config } = context;
  const { name, roleArn: arn, policyArns, policy } = asked;
  const { namespace, identities } = release;
  const isCni = name === "vpc-cni";
  const asksForRole = Boolean(arn ?? policyArns ?? policy);
  // A service account has one association, so one that is listed under podIdentities is left to that entry.
  const isListed = (serviceAccount: string) =>
    config.podIdentities.some((listed) => listed.namespace === namespace && listed.serviceAccount === serviceAccount);
  const twice = asksForRole && identities.find(({ serviceAccount }) => isListed(serviceAccount));
  if (twice) {
    throw refusedSetting(
      where,
      `${namespace}/${twice.serviceAccount} is given a role both by add-on ${name} and under podIdentities.`,
      "Keep one of them.",
    );
  }
  const accounts = asksForRole
    ? identities
    : identities.filter(
        ({ serviceAccount, policyArns }) => !isCni && policyArns.length > 0 && !isListed(serviceAccount),
      );
  if (accounts.length === 0 && !asksForRole) {
    if (asked.irsa === undefined) return { podIdentities: [], roles: [] };
    throw refusedSetting(
      `${where}.irsa`,
      `Add-on ${name} has no role, so irsa has no effect.`,
      "Remove it, or add roleArn or policyArns.",
    );
  }
  if (accounts.length === 0 && asked.irsa === false) {
    throw refusedSetting(
      `${where}.irsa`,
      `EKS names no service account for add-on ${name}, which Pod Identity needs.`,
      "Remove irsa: false.",
    );
  }
  if (accounts.length === 0 && !arn) {
    throw refusedSetting(
      `${where}.policyArns`,
      `EKS names no service account for add-on ${name}, so no role can be made for it.`,
      "Bring an IRSA role with roleArn, or list its service account under podIdentities.",
    );
  }

  const onFargate = !BEFORE_COMPUTE.includes(name) && mayRunOnFargate(config, namespace);
  const irsa = asked.irsa ?? (onFargate || !hasPodIdentity(config) || accounts.length === 0);
  if (!irsa) requireAgent(config, where, `Add-on ${name}`);
  // IRSA gives an add-on one role, and of its pods the controller is the one that calls AWS.
  const main = accounts.find(({ serviceAccount }) => serviceAccount.includes("controller")) ?? accounts[0];
  const recommended = isCni
    ? cniPermissions(context, config.network.ipFamily)
    : { policyArns: unique(accounts.flatMap((account) => account.policyArns)) };
  const role = defineRole(context, {
    key: `addon-${name}`,
    purpose: `add-on ${name}`,
    setting: `${where}.roleArn`,
    arn,
    trust: workloadTrust(irsa, namespace, main?.serviceAccount ?? name),
    ...(policyArns || policy
      ? { policyArns: policyArns ?? [], inlinePolicies: withinLimit(`${where}.policy`, inlinePolicy(policy)) }
      : recommended),
  });
  return irsa
    ? { podIdentities: [], irsaRole: role.key, roles: [role] }
    : { podIdentities: accounts.map(({ serviceAccount }) => ({ serviceAccount, role: role.key })), roles: [role] };
}

export async function chooseAddons(
  context: Context,
  kubernetes: string,
  autoPools: boolean,
): Promise<{ addons: AddonSpec[]; roles: RoleSpec[] }> {
  const { config } = context;
  const defaults = defaultAddons({
    ownNodes: hasOwnNodes(config) || (config.nodeGroups.length === 0 && !config.autoMode),
    fargate: config.nodeGroups.some((group) => group.type === "fargate"),
    autoPools,
  });
  const chosen = await allOrRefuse(
    unique([...defaults, ...config.addons.map((addon) => addon.name)].sort()).map(async (name) => {
      const index = config.addons.findIndex((addon) => addon.name === name);
      const asked: AddonConfig = config.addons[index] ?? { name, enabled: true, values: {} };
      if (!asked.enabled) {
        await checkDisabled(context, name, kubernetes, `addons[${index}]`);
        return [];
      }
      const where = index < 0 ? undefined : `addons[${index}]`;
      const { release } = await pin(context, asked, kubernetes, where);
      if (!release) return [];
      const { roles, ...identity } = chooseIdentity(context, asked, release, where ?? "addons");
      const addon: AddonSpec = {
        name,
        version: release.version,
        namespace: release.namespace,
        values: merge(impliedValues(config, name), asked.values),
        beforeCompute: BEFORE_COMPUTE.includes(name),
        ...identity,
        tags: asked.tags,
      };
      return [{ addon, roles }];
    }),
  );
  return { addons: chosen.flat().map(({ addon }) => addon), roles: chosen.flat().flatMap(({ roles }) => roles) };
}
