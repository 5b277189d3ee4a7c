import type { Place, RoleSpec } from "./spec.ts";

type Account = Pick<Place, "partition" | "account">;

/** `resource` is such as `role/platform/deployer`. */
export const iamArn = ({ partition, account }: Account, resource: string): string =>
  `arn:${partition}:iam::${account}:${resource}`;

/** It is known before the role exists, since we choose the role's path and name. */
export const roleArn = (spec: Account & { iam: { path: string } }, role: Pick<RoleSpec, "name" | "brought">): string =>
  role.brought?.arn ?? iamArn(spec, `role${spec.iam.path}${role.name}`);

/** An issuer's URL as IAM names it, in a provider's ARN and in a trust policy's conditions. */
export const issuerHost = (issuer: string): string => issuer.replace("https://", "");

export const oidcProviderArn = (account: Account, issuer: string): string =>
  iamArn(account, `oidc-provider/${issuerHost(issuer)}`);

export const clusterArn = ({ partition, region, account, name }: Place): string =>
  `arn:${partition}:eks:${region}:${account}:cluster/${name}`;

/** The last part of an ARN, which for IAM is the name without its path. */
export const nameInArn = (arn: string): string => arn.slice(arn.lastIndexOf("/") + 1);
