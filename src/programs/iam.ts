import * as aws from "@pulumi/aws";
import type * as pulumi from "@pulumi/pulumi";
import { nameInArn } from "../model/arns.ts";
import { digest } from "../model/names.ts";
import type { IamSpec, PolicyDocument, RoleSpec } from "../model/spec.ts";
import type { IamInput } from "./inputs.ts";
import { irsaTrust } from "./irsa-trust.ts";
import type { IamOutputs, RoleOutput } from "./outputs.ts";
import { openScope, type Pending, type Scope } from "./scope.ts";

/** Every role, policy, instance profile and OIDC provider that a cluster needs and the user did not bring. */
export function iamProgram({ spec, issuer, keepTrust }: IamInput): Pending<IamOutputs> {
  const scope = openScope("iam", spec);
  const { iam } = spec;
  const oidcProviderArn = iam.oidc && issuer ? (iam.oidc.broughtArn ?? createOidcProvider(scope, issuer)) : undefined;

  const roles: Record<string, Pending<RoleOutput>> = {};
  for (const role of iam.roles) {
    const { trust } = role;
    const written = (policy: PolicyDocument): string =>
      JSON.stringify({ ...policy, Statement: [...policy.Statement, ...(keepTrust?.[role.key] ?? [])] });
    if (role.brought) {
      const name = nameInArn(role.brought.arn);
      roles[role.key] = { arn: role.brought.arn, ...createInstanceProfile(scope, iam, role, name) };
    } else if (trust.kind === "document") {
      roles[role.key] = createRole(scope, iam, role, written(trust.document));
    } else if (issuer) {
      const document = written(irsaTrust({ ...spec, issuer, broughtArn: iam.oidc?.broughtArn }, trust));
      // IAM refuses a trust policy that names a provider which does not exist yet.
      const policy = typeof oidcProviderArn === "object" ? oidcProviderArn.apply(() => document) : document;
      roles[role.key] = createRole(scope, iam, role, policy);
    }
  }
  return { roles, ...(oidcProviderArn && { oidcProviderArn }) };
}

function createOidcProvider({ provider, tags }: Scope, issuer: string): pulumi.Output<string> {
  // IAM checks EKS's issuer against its own list of authorities, so there is no thumbprint to keep up.
  const args = { url: issuer, clientIdLists: ["sts.amazonaws.com"], tags: tags() };
  return new aws.iam.OpenIdConnectProvider("oidc", args, { provider }).arn;
}

function createRole(scope: Scope, iam: IamSpec, spec: RoleSpec, trust: pulumi.Input<string>): Pending<RoleOutput> {
  const { provider } = scope;
  const role = new aws.iam.Role(
    spec.key,
    {
      name: spec.name,
      path: iam.path,
      assumeRolePolicy: trust,
      permissionsBoundary: spec.permissionsBoundary ?? iam.permissionsBoundary,
      // A policy that someone else attached must not keep the role from going.
      forceDetachPolicies: true,
      tags: scope.tags(),
    },
    { provider },
  );
  for (const policyArn of spec.policyArns) {
    new aws.iam.RolePolicyAttachment(
      `${spec.key}/${digest(policyArn, 10)}`,
      { role: role.name, policyArn },
      { provider },
    );
  }
  for (const [name, document] of Object.entries(spec.inlinePolicies)) {
    new aws.iam.RolePolicy(
      `${spec.key}/${name}`,
      { role: role.name, name, policy: JSON.stringify(document) },
      { provider },
    );
  }
  return { arn: role.arn, id: role.uniqueId, ...createInstanceProfile(scope, iam, spec, role.name) };
}

function createInstanceProfile(
  { provider, tags }: Scope,
  iam: IamSpec,
  spec: RoleSpec,
  role: pulumi.Input<string>,
): Pending<Pick<RoleOutput, "instanceProfileName">> {
  if (!spec.instanceProfile) return {};
  const args = { name: spec.name, path: iam.path, role, tags: tags() };
  return { instanceProfileName: new aws.iam.InstanceProfile(spec.key, args, { provider }).name };
}
