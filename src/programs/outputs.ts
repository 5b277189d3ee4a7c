import type { Subnet } from "../model/spec.ts";

export interface RoleOutput {
  arn: string;
  /** IAM's unique id, for a role that we make. */
  id?: string;
  instanceProfileName?: string;
}

export interface IamOutputs {
  /** By `RoleSpec.key`. */
  roles: Record<string, RoleOutput>;
  oidcProviderArn?: string;
}

export interface NetworkOutputs {
  vpcId: string;
  privateSubnets: Subnet[];
  publicSubnets: Subnet[];
  controlPlaneSubnetIds: string[];
}

export interface ClusterOutputs {
  arn: string;
  endpoint: string;
  /** Base64, as EKS gives it. */
  certificateAuthority: string;
  issuer: string;
  securityGroupId: string;
}

export interface Outputs {
  iam: IamOutputs;
  network: NetworkOutputs;
  cluster: ClusterOutputs;
}
