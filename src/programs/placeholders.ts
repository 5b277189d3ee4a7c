import { roleArn } from "../model/arns.ts";
import { digest } from "../model/names.ts";
import type { Spec, Subnet } from "../model/spec.ts";
import type { IamOutputs, NetworkOutputs } from "./outputs.ts";

// Stand-ins for what a plan will create. Unknown values in their place would show false replacements downstream.

export const PLACEHOLDER_ISSUER = "https://oidc.invalid/id/0";

const id = (kind: string, key: string): string => `${kind}-${digest(key, 17)}`;

export function iamPlaceholders(spec: Spec): IamOutputs {
  const roles = spec.iam.roles.map(({ key, name, brought, instanceProfile }) => [
    key,
    {
      ...(brought ?? { arn: roleArn(spec, { name }), id: "new" }),
      ...(instanceProfile && { instanceProfileName: name }),
    },
  ]);
  return { roles: Object.fromEntries(roles) };
}

export function networkPlaceholders({ network }: Spec): NetworkOutputs {
  if (network.kind === "brought") {
    const { vpcId, privateSubnets, publicSubnets, controlPlaneSubnetIds } = network;
    return { vpcId, privateSubnets, publicSubnets, controlPlaneSubnetIds };
  }
  const subnets = (tier: string): Subnet[] =>
    network.zones.map(({ name }) => ({ id: id("subnet", `${tier}-${name}`), zone: name }));
  return {
    vpcId: id("vpc", "vpc"),
    privateSubnets: subnets("private"),
    publicSubnets: subnets("public"),
    controlPlaneSubnetIds: subnets("private").map((subnet) => subnet.id),
  };
}
