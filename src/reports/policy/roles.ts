import type { Data } from "../../config/finding.ts";
import { shortForm } from "../../config/parse.ts";
import { nameInArn, oidcProviderArn, roleArn } from "../../model/arns.ts";
import type { Config } from "../../model/config.ts";
import type { PolicyDocument, RoleSpec, Spec } from "../../model/spec.ts";
import { boundaryOf, madeRoles } from "../../model/spec-queries.ts";
import { asStored } from "../../model/values.ts";
import { irsaTrust } from "../../programs/irsa-trust.ts";
import { linkedServices } from "./linked-roles.ts";

/** Stands in trust policies until there is a cluster. */
export const UNKNOWN_ISSUER = "OIDC_ISSUER";

/** What an IAM team makes, so that the deployer need not. */
export interface RolesToMake {
  roles: {
    name: string;
    arn: string;
    path: string;
    purpose: string;
    permissionsBoundary?: string;
    trust: PolicyDocument;
    policyArns: string[];
    inlinePolicies: Record<string, PolicyDocument>;
  }[];
  instanceProfiles: { name: string; path: string; role: string }[];
  /** By service. An account needs each only once. */
  serviceLinkedRoles: string[];
  /** The issuer's URL, when IRSA needs a provider for it. */
  oidcProvider?: string;
  /** The whole config, with all of the above brought. */
  config: Data;
  /** Its top-level keys that have changed. */
  changed: string[];
}

/** Karpenter makes its own profile around a brought role. */
const needsProfile = (spec: Spec, role: RoleSpec): boolean =>
  role.instanceProfile && spec.nodeGroups.some((group) => group.role === role.key);

/** These shape a role that we make, and mean nothing beside one that is brought. */
const SHAPING = { policyArns: undefined, policy: undefined, roleName: undefined, permissionsBoundary: undefined };

function bringAll(config: Config, spec: Spec, providerArn: string | undefined): Config {
  const brought = structuredClone(config);
  const iam: Data = Object.assign(brought.iam, {
    create: false,
    path: "/",
    nodePolicyArns: [],
    oidcProviderArn: providerArn,
  });
  iam.permissionsBoundary = undefined;
  iam.clusterPolicyArns = undefined;
  if (iam.oidc) iam.oidc = undefined;

  for (const role of spec.iam.roles) {
    const arn = roleArn(spec, role);
    const [, list, index] = /^(\w+)\[(\d+)]\.roleArn$/.exec(role.setting) ?? [];
    const groups = brought.nodeGroups.filter(({ name }) =>
      spec.nodeGroups.some((group) => group.name === name && group.role === role.key),
    );
    if (role.brought && !role.instanceProfile) continue;
    if (role.setting.startsWith("iam.") && !role.brought) {
      iam[role.setting.slice("iam.".length)] = needsProfile(spec, role) ? role.name : arn;
    } else if (groups.length > 0) {
      for (const group of groups) {
        if (group.type === "managed") group.nodeRoleArn ??= arn;
        if (group.type === "self-managed") group.instanceProfileName ??= role.name;
      }
    } else if (list) {
      const entry = (brought as unknown as Record<string, Data[]>)[list]?.[Number(index)] ?? {};
      Object.assign(entry, SHAPING, { roleArn: arn }, list !== "addons" && { policyArns: [] });
    } else {
      // An add-on that is there by default has no entry yet.
      brought.addons.push({ name: role.key.slice("addon-".length), enabled: true, values: {}, roleArn: arn });
    }
  }
  return asStored(brought);
}

/** `issuer` is known once the cluster exists. */
export function rolesToMake(config: Config, spec: Spec, issuer?: string): RolesToMake {
  const { path, oidc } = spec.iam;
  const cluster = { ...spec, issuer: issuer ?? `https://${UNKNOWN_ISSUER}`, broughtArn: oidc?.broughtArn };
  const provider = issuer && oidc && oidcProviderArn(spec, issuer);
  const before = shortForm(config);
  const after = shortForm(bringAll(config, spec, oidc?.broughtArn ?? (provider || undefined)));
  return {
    roles: madeRoles(spec).map((role) => ({
      name: role.name,
      arn: roleArn(spec, role),
      path,
      purpose: role.purpose,
      permissionsBoundary: boundaryOf(spec, role),
      trust: role.trust.kind === "document" ? role.trust.document : irsaTrust(cluster, role.trust),
      policyArns: role.policyArns,
      inlinePolicies: role.inlinePolicies,
    })),
    instanceProfiles: spec.iam.roles
      .filter((role) => needsProfile(spec, role))
      .map((role) => ({ name: role.name, path, role: nameInArn(roleArn(spec, role)) })),
    serviceLinkedRoles: linkedServices(spec),
    oidcProvider: oidc && !oidc.broughtArn ? cluster.issuer : undefined,
    config: after,
    changed: Object.keys(after).filter((key) => JSON.stringify(after[key]) !== JSON.stringify(before[key])),
  };
}
