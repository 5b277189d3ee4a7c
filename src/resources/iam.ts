import { nameInArn, oidcProviderArn } from "../model/arns.ts";
import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import { namePrefix } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import { actionsTakenAway, statementsIn } from "../model/policy-statements.ts";
import { isUnknown } from "../model/resource.ts";
import { madeRoles } from "../model/spec-queries.ts";
import { hasOurTag, hasOurTagOrNone, ifAny, statement } from "../model/statements.ts";
import { unique } from "../model/values.ts";
import {
  attachmentPermissions,
  iamReads,
  inlinePolicyPermissions,
  rolePermissions,
  withAndWithoutPath,
} from "./iam-permissions.ts";
import type { Edit } from "./properties.ts";
import { asSetting, asStatements, FOLLOWS, harmlessChange, rule } from "./properties.ts";
import type { ResourceRow } from "./row.ts";
import { findByName, harmless, hasNoTags, losesIt, neverBusy } from "./row.ts";

// The client is loaded when it is first used, since most runs do not use it.
const iam = () => import("@aws-sdk/client-iam");

/** A policy's logical name starts with that of its role. */
const roleIn = (name: string): string | undefined => name.split("/")[0];

function boundaryEffects({ before, after, label }: Edit): Effect[] {
  if (!before || after) return [];
  const what = `The permissions boundary comes off ${label}.`;
  return [{ kind: "weakens", what, setting: ["iam", "permissionsBoundary"], toKeep: before, toChange: "none" }];
}

/** A pod keeps the kind of credentials that it started with. An add-on's pods are restarted by its update. */
function trustEffects({ name, before, after, label }: Edit): Effect[] {
  const usesIrsa = (trust: string): boolean => trust.includes("AssumeRoleWithWebIdentity");
  const isSwitched = name.startsWith("pod-") && !isUnknown(after) && usesIrsa(before) !== usesIrsa(after);
  return isSwitched ? [loses(`${label} from the pods that have it now, until they restart`)] : [];
}

function policyEffects({ before, after, label }: Edit): Effect[] {
  const taken = unique(actionsTakenAway(statementsIn(before), statementsIn(after)));
  return taken.length > 0 ? [loses(`${taken.join(", ")} from ${label}`)] : [];
}

/** The policies of a role that goes are not reported beside it. */
const losesPolicy: ResourceRow["removalEffects"] = (removal) =>
  madeRoles(removal.spec).some(({ key }) => key === roleIn(removal.name)) ? losesIt(removal) : [];

/** All that the iam stack declares. No other stack may declare any of these. */
export const IAM_ROWS = {
  role: {
    type: "aws:iam/role:Role",
    label: (name) => `role ${name}`,
    grantsAccess: true,
    typicalSeconds: {},
    find: findByName,
    isBusy: neverBusy,
    async untag({ id }, TagKeys, aws) {
      const { IAMClient, UntagRoleCommand } = await iam();
      return aws.client(IAMClient).send(new UntagRoleCommand({ RoleName: id, TagKeys }));
    },
    volatileOutputs: ["managedPolicyArns", "inlinePolicies"],
    isVital: false,
    properties: {
      assumeRolePolicy: { ...rule(asStatements("trust"), trustEffects), isShownWhenAdded: true },
      permissionsBoundary: rule(asSetting("permissionsBoundary"), boundaryEffects),
      forceDetachPolicies: FOLLOWS,
      maxSessionDuration: harmlessChange(asSetting("longest session in seconds")),
    },
    // With IRSA the role is all there is of a pod's identity. Any other role goes with something that is reported itself.
    removalEffects: (removal) =>
      String(removal.inputs.assumeRolePolicy).includes("AssumeRoleWithWebIdentity") ? losesIt(removal) : [],
    destroyed: "with-its-stack",
    readPermissions: iamReads("GetRole GetRolePolicy ListAttachedRolePolicies ListRolePolicies"),
    writePermissions: rolePermissions,
  },
  roleAttachment: {
    type: "aws:iam/rolePolicyAttachment:RolePolicyAttachment",
    label: (name, { policyArn = "" }) => `policy ${nameInArn(policyArn)} on role ${roleIn(name)}`,
    grantsAccess: true,
    typicalSeconds: {},
    find: ({ role, policyArn }) => `${role}/${policyArn}`,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: {},
    removalEffects: losesPolicy,
    destroyed: "with-its-stack",
    readPermissions: iamReads("ListAttachedRolePolicies"),
    writePermissions: attachmentPermissions,
  },
  rolePolicy: {
    type: "aws:iam/rolePolicy:RolePolicy",
    label: (name, inputs) => `inline policy ${inputs.name} on role ${roleIn(name)}`,
    grantsAccess: true,
    typicalSeconds: {},
    find: ({ role, name }) => `${role}:${name}`,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: { policy: { ...rule(asStatements("policy"), policyEffects), isShownWhenAdded: true } },
    removalEffects: losesPolicy,
    destroyed: "with-its-stack",
    readPermissions: iamReads("GetRolePolicy"),
    writePermissions: inlinePolicyPermissions,
  },
  instanceProfile: {
    type: "aws:iam/instanceProfile:InstanceProfile",
    label: (name) => `instance profile ${name}`,
    grantsAccess: true,
    typicalSeconds: {},
    find: findByName,
    isBusy: neverBusy,
    async untag({ id }, TagKeys, aws) {
      const { IAMClient, UntagInstanceProfileCommand } = await iam();
      return aws.client(IAMClient).send(new UntagInstanceProfileCommand({ InstanceProfileName: id, TagKeys }));
    },
    volatileOutputs: [],
    isVital: false,
    properties: { role: harmlessChange(asSetting("role")) },
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: iamReads("GetInstanceProfile"),
    writePermissions: (specs) =>
      statement(
        "KeepInstanceProfiles",
        actions(
          "iam",
          `AddRoleToInstanceProfile CreateInstanceProfile DeleteInstanceProfile RemoveRoleFromInstanceProfile
          TagInstanceProfile UntagInstanceProfile`,
        ),
        specs
          .filter((spec) => spec.iam.roles.some((role) => role.instanceProfile))
          .flatMap((spec) => withAndWithoutPath(spec, "instance-profile", `${namePrefix(spec)}*`)),
      ),
  },
  oidcProvider: {
    type: "aws:iam/openIdConnectProvider:OpenIdConnectProvider",
    label: () => "OIDC provider",
    grantsAccess: true,
    typicalSeconds: {},
    find: ({ url }, aws) => oidcProviderArn(aws, url),
    isBusy: neverBusy,
    async untag({ outputs }, TagKeys, aws) {
      const { IAMClient, UntagOpenIDConnectProviderCommand } = await iam();
      const command = new UntagOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: outputs.arn, TagKeys });
      return aws.client(IAMClient).send(command);
    },
    volatileOutputs: [],
    isVital: false,
    properties: {},
    removalEffects: losesIt,
    destroyed: "with-its-stack",
    readPermissions: iamReads("GetOpenIDConnectProvider"),
    writePermissions: ifAny(
      ({ iam: { oidc } }) => oidc !== undefined && !oidc.broughtArn,
      (spec) => {
        // The issuer's id is not known before the cluster exists, so the provider is known by its tag.
        const providers = [oidcProviderArn(spec, `oidc*.${spec.region}.*`)];
        const make = "CreateOpenIDConnectProvider TagOpenIDConnectProvider";
        const keep = `AddClientIDToOpenIDConnectProvider DeleteOpenIDConnectProvider RemoveClientIDFromOpenIDConnectProvider
          TagOpenIDConnectProvider UntagOpenIDConnectProvider`;
        return [
          ...statement("MakeOidcProvider", actions("iam", make), providers, hasOurTagOrNone(spec)),
          ...statement("KeepOidcProvider", actions("iam", keep), providers, hasOurTag("Resource", spec)),
        ];
      },
    ),
  },
} satisfies Record<string, ResourceRow>;
