import {
  DescribeAddonCommand,
  DescribeCapabilityCommand,
  DescribeIdentityProviderConfigCommand,
  EKSClient,
  paginateListPodIdentityAssociations,
} from "@aws-sdk/client-eks";
import { describeControlPlane } from "../aws/control-plane.ts";
import { collect } from "../aws/pages.ts";
import { nameInArn } from "../model/arns.ts";
import { TAG } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties } from "../model/resource.ts";
import { tagsIn } from "../model/resource.ts";
import { hasOurTag, ifAny, statement } from "../model/statements.ts";
import { eksReads, eksWrites, untagInEks } from "./eks-shared.ts";
import type { Edit, Effect, ResourceRow } from "./row.ts";
import { busyByStatus, findByName, hasNoTags, losesIt, MOVES_PODS, neverBusy, unscopedReads } from "./row.ts";

/** Such as `role/platform/deployer`. */
const principalIn = (arn = ""): string => arn.slice(arn.lastIndexOf(":") + 1);

function autoModeEffects({ live, after }: Edit): Effect[] {
  const [now, next] = [live.computeConfig, after.computeConfig];
  if (!now?.enabled) return [];
  if (!next?.enabled) return [MOVES_PODS, { kind: "loses", what: "Auto Mode" }];
  const pools: string[] = now.nodePools ?? [];
  return pools
    .filter((pool) => !next.nodePools?.includes(pool))
    .map((pool) => ({ kind: "loses", what: `node pool ${pool}` }));
}

/** For a list in which each item grants something. `grantsIn` gives undefined where everything is granted. */
const losesGrants =
  (grantsIn: (inputs: Properties) => string[] | undefined) =>
  ({ before, after, label }: Edit): Effect[] => {
    const [had, has] = [grantsIn(before), grantsIn(after)];
    const keepsAll = has === undefined || had?.every((grant) => has.includes(grant));
    return keepsAll ? [] : [{ kind: "loses", what: `part of ${label}` }];
  };

/** The control plane and what EKS attaches to it, apart from node groups. */
export const EKS_ROWS = {
  cluster: {
    type: "aws:eks/cluster:Cluster",
    label: () => "control plane",
    grantsAccess: false,
    typicalSeconds: { create: 566, delete: 180 },
    find: findByName,
    isBusy: busyByStatus(async ({ id }, aws) => (await describeControlPlane(aws, id))?.status),
    untag: untagInEks("arn"),
    volatileOutputs: ["platformVersion"],
    isVital: true,
    changeEffects: { computeConfig: autoModeEffects },
    removalEffects: losesIt,
    destroyed: "with-control-plane",
    readPermissions: eksReads("cluster"),
    writePermissions: ([spec]) => [
      // CreateCluster takes no resource, only conditions.
      ...statement("MakeCluster", ["eks:CreateCluster"], ["*"], hasOurTag("Request", spec)),
      ...eksWrites(spec, "cluster", "AssociateEncryptionConfig DeleteCluster UpdateClusterConfig UpdateClusterVersion"),
      // EKS makes its grant on a brought key as the caller.
      ...statement(
        "UseKey",
        actions("kms", "CreateGrant DescribeKey"),
        typeof spec.encryption === "object" ? [spec.encryption.kmsKeyArn] : [],
      ),
    ],
  },
  addon: {
    type: "aws:eks/addon:Addon",
    label: (name) => `add-on ${name}`,
    grantsAccess: false,
    typicalSeconds: { create: 25 },
    find: ({ clusterName, addonName }) => `${clusterName}:${addonName}`,
    isBusy: busyByStatus(async ({ inputs: { clusterName, addonName } }, aws) => {
      const { addon } = await aws.client(EKSClient).send(new DescribeAddonCommand({ clusterName, addonName }));
      return addon?.status;
    }),
    untag: untagInEks("arn"),
    volatileOutputs: [],
    isVital: false,
    changeEffects: {},
    removalEffects: losesIt,
    destroyed: "with-control-plane",
    readPermissions: eksReads("addon"),
    writePermissions: ([spec]) => eksWrites(spec, "addon", "CreateAddon DeleteAddon UpdateAddon"),
  },
  accessEntry: {
    type: "aws:eks/accessEntry:AccessEntry",
    label: (_, inputs) => `access for ${principalIn(inputs.principalArn)}`,
    grantsAccess: true,
    typicalSeconds: {},
    find: ({ clusterName, principalArn }) => `${clusterName}:${principalArn}`,
    isBusy: neverBusy,
    untag: untagInEks("accessEntryArn"),
    volatileOutputs: [],
    isVital: false,
    changeEffects: { kubernetesGroups: losesGrants((inputs) => inputs.kubernetesGroups ?? []) },
    // The revision tag of an entry under `access` starts with "named" or "unnamed". Any other entry is a node role's,
    // and goes with a group that is reported itself.
    removalEffects: (removal) =>
      /^(un)?named /.test(tagsIn(removal.inputs)[TAG.revision] ?? "") ? losesIt(removal) : [],
    destroyed: "with-control-plane",
    readPermissions: eksReads("access-entry"),
    writePermissions: ([spec]) =>
      eksWrites(spec, "access-entry", "CreateAccessEntry DeleteAccessEntry UpdateAccessEntry"),
  },
  accessPolicy: {
    type: "aws:eks/accessPolicyAssociation:AccessPolicyAssociation",
    label(name, { policyArn = "", principalArn }) {
      // A capability's role is not known while the capability is only planned.
      const holder = String(principalArn).startsWith("arn:") ? principalIn(principalArn) : name.split("/")[0];
      return `${nameInArn(policyArn)} for ${holder}`;
    },
    grantsAccess: true,
    typicalSeconds: {},
    find: ({ clusterName, principalArn, policyArn }) => `${clusterName}#${principalArn}#${policyArn}`,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    changeEffects: {
      accessScope: losesGrants(({ accessScope }) =>
        accessScope?.type === "namespace" ? accessScope.namespaces : undefined,
      ),
    },
    removalEffects: losesIt,
    destroyed: "with-control-plane",
    readPermissions: (place) => [...eksReads("access-entry")(place), ...unscopedReads("eks", "ListAccessPolicies")],
    writePermissions: ([spec]) => eksWrites(spec, "access-entry", "AssociateAccessPolicy DisassociateAccessPolicy"),
  },
  podIdentity: {
    type: "aws:eks/podIdentityAssociation:PodIdentityAssociation",
    label: (name) => `pod identity ${name}`,
    grantsAccess: true,
    typicalSeconds: {},
    async find({ clusterName, namespace, serviceAccount }, aws) {
      const client = aws.client(EKSClient);
      const pages = paginateListPodIdentityAssociations({ client }, { clusterName, namespace, serviceAccount });
      const associationId = (await collect(pages, (page) => page.associations))[0]?.associationId;
      return associationId && { id: associationId, associationId };
    },
    isBusy: neverBusy,
    untag: untagInEks("associationArn"),
    volatileOutputs: [],
    isVital: false,
    changeEffects: {},
    removalEffects: losesIt,
    destroyed: "with-control-plane",
    readPermissions: eksReads("podidentityassociation"),
    // An add-on may need these for its own associations, so they do not depend on the Spec.
    writePermissions: ([spec]) =>
      eksWrites(
        spec,
        "podidentityassociation",
        "CreatePodIdentityAssociation DeletePodIdentityAssociation UpdatePodIdentityAssociation",
      ),
  },
  capability: {
    type: "aws:eks/capability:Capability",
    label: (name) => `capability ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ clusterName, capabilityName }) => `${clusterName},${capabilityName}`,
    isBusy: busyByStatus(async ({ inputs: { clusterName, capabilityName } }, aws) => {
      const read = new DescribeCapabilityCommand({ clusterName, capabilityName });
      return (await aws.client(EKSClient).send(read)).capability?.status;
    }),
    untag: untagInEks("arn"),
    volatileOutputs: [],
    isVital: false,
    changeEffects: {},
    removalEffects: losesIt,
    destroyed: "before-control-plane",
    readPermissions: eksReads("capability"),
    writePermissions: ifAny(
      ({ capabilities = [] }) => capabilities.length > 0,
      (spec) => eksWrites(spec, "capability", "CreateCapability DeleteCapability UpdateCapability"),
    ),
  },
  identityProvider: {
    type: "aws:eks/identityProviderConfig:IdentityProviderConfig",
    label: () => "identity provider",
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ clusterName, oidc }) => `${clusterName}:${oidc.identityProviderConfigName}`,
    isBusy: busyByStatus(async ({ inputs: { clusterName, oidc } }, aws) => {
      const identityProviderConfig = { type: "oidc", name: oidc.identityProviderConfigName };
      const read = new DescribeIdentityProviderConfigCommand({ clusterName, identityProviderConfig });
      return (await aws.client(EKSClient).send(read)).identityProviderConfig?.oidc?.status;
    }),
    untag: untagInEks("arn"),
    volatileOutputs: [],
    isVital: false,
    changeEffects: {},
    removalEffects: losesIt,
    destroyed: "before-control-plane",
    readPermissions: eksReads("identityproviderconfig"),
    writePermissions: ifAny(
      ({ identityProvider }) => identityProvider !== undefined,
      (spec) =>
        eksWrites(spec, "identityproviderconfig", "AssociateIdentityProviderConfig DisassociateIdentityProviderConfig"),
    ),
  },
} satisfies Record<string, ResourceRow>;
