import { nameInArn, oidcProviderArn } from "../model/arns.ts";
import { namePrefix } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import { hasOurTag, hasOurTagOrNone, ifAny, statement } from "../model/statements.ts";
import {
  attachmentPermissions,
  iamReads,
  inlinePolicyPermissions,
  rolePermissions,
  withAndWithoutPath,
} from "./iam-permissions.ts";
import type { ResourceRow } from "./row.ts";
import { findByName, harmless, hasNoTags, losesIt, neverBusy } from "./row.ts";

// The client is loaded when it is first used, since most runs do not use it.
const iam = () => import("@aws-sdk/client-iam");

/** A policy's logical name starts with that of its role. */
const roleIn = (name: string): string | undefined => name.split("/")[0];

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
    changeEffects: {},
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
    changeEffects: {},
    removalEffects: harmless,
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
    changeEffects: {},
    removalEffects: harmless,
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
    changeEffects: {},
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
    changeEffects: {},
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
