import {
  DescribeAddonCommand,
  DescribeCapabilityCommand,
  DescribeIdentityProviderConfigCommand,
  EKSClient,
  paginateListPodIdentityAssociations,
} from "@aws-sdk/client-eks";
import { parse } from "yaml";
import { describeControlPlane } from "../aws/control-plane.ts";
import { collect } from "../aws/pages.ts";
import { nameInArn } from "../model/arns.ts";
import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import { TAG } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties } from "../model/resource.ts";
import { tagsIn } from "../model/resource.ts";
import { hasOurTag, ifAny, statement } from "../model/statements.ts";
import { unique } from "../model/values.ts";
import { compareVersions } from "../model/versions.ts";
import { CONTROL_PLANE_PROPERTIES } from "./control-plane-properties.ts";
import { eksReads, eksWrites, untagInEks } from "./eks-shared.ts";
import type { Edit } from "./properties.ts";
import {
  asSetting,
  asSettings,
  describePrivately,
  FOLLOWS,
  harmlessChange,
  leavesOf,
  missingFrom,
  rule,
} from "./properties.ts";
import type { ResourceRow } from "./row.ts";
import { busyByStatus, findByName, hasNoTags, losesIt, neverBusy, unscopedReads } from "./row.ts";

/** Such as `role/platform/deployer`. */
const principalIn = (arn = ""): string => arn.slice(arn.lastIndexOf(":") + 1);

/** For a list in which each item grants something. `grantsIn` gives undefined where everything is granted. */
const losesGrants =
  (grantsIn: (value: Properties[string]) => string[] | undefined) =>
  ({ before, after, label }: Edit): Effect[] => {
    const [had, has] = [grantsIn(before), grantsIn(after)];
    const keepsAll = has === undefined || had?.every((grant) => has.includes(grant));
    return keepsAll ? [] : [loses(`part of ${label}`)];
  };

const namespacesIn = (scope?: Properties): string[] | undefined =>
  scope?.type === "namespace" ? scope.namespaces : undefined;

/** EKS takes an add-on's values as JSON or YAML. */
const valuesIn = (text?: string): Record<string, unknown> => leavesOf(parse(text || "{}") ?? {}, "values");

const losesValues = ({ before, after, label }: Edit): Effect[] =>
  missingFrom(Object.keys(valuesIn(before)), Object.keys(valuesIn(after))).map((path) => loses(`${path} of ${label}`));

/** An add-on has its role in one of two ways, and may change between them. */
const losesRole = ({ inputs, label }: Edit): Effect[] =>
  inputs.serviceAccountRoleArn || inputs.podIdentityAssociations?.length ? [] : [loses(`the role of ${label}`)];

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
    properties: CONTROL_PLANE_PROPERTIES,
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
    properties: {
      addonVersion: rule(asSetting("version"), ({ before, after, label }) =>
        compareVersions(after, before) < 0 ? [loses(`version ${before} of ${label}`)] : [],
      ),
      configurationValues: rule((before, after) => describePrivately(valuesIn(before), valuesIn(after)), losesValues),
      serviceAccountRoleArn: rule(asSetting("its role through IRSA"), losesRole),
      podIdentityAssociations: rule(
        asSettings((list: Properties[] = []) => ({
          "its role through Pod Identity": unique(list.map(({ roleArn }) => roleArn)),
        })),
        losesRole,
      ),
      resolveConflictsOnCreate: FOLLOWS,
      resolveConflictsOnUpdate: FOLLOWS,
    },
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
    properties: {
      kubernetesGroups: rule(
        asSetting("groups"),
        losesGrants((groups) => groups ?? []),
      ),
      userName: rule(asSetting("username"), ({ oldInputs, label }) =>
        oldInputs.userName ? [loses(`the username ${oldInputs.userName} of ${label}`)] : [],
      ),
      clusterName: FOLLOWS,
    },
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
    properties: {
      accessScope: {
        ...rule(
          asSettings((scope) => ({ namespaces: scope && (namespacesIn(scope) ?? "all") })),
          losesGrants(namespacesIn),
        ),
        isShownWhenAdded: true,
      },
      clusterName: FOLLOWS,
      principalArn: FOLLOWS,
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
    properties: {
      roleArn: harmlessChange(asSetting("roleArn")),
      disableSessionTags: harmlessChange(asSetting("disableSessionTags")),
      targetRoleArn: rule(asSetting("targetRoleArn"), ({ before, after, label }) =>
        before && !after ? [loses(`the target role of ${label}`)] : [],
      ),
    },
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
    properties: { roleArn: harmlessChange(asSetting("roleArn")) },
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
    properties: {
      // EKS cannot change one in place, so its users are signed out until the new one is there.
      oidc: rule(
        asSettings((oidc = {}) => leavesOf({ ...oidc, __defaults: undefined }, "identityProvider")),
        ({ label }) => [loses(`the ${label}, until it is made again`)],
      ),
    },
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
