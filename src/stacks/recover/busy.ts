import { AutoScalingClient, DescribeAutoScalingGroupsCommand } from "@aws-sdk/client-auto-scaling";
import { DescribeNatGatewaysCommand, DescribeVpcEndpointsCommand, EC2Client } from "@aws-sdk/client-ec2";
import {
  DescribeAddonCommand,
  DescribeCapabilityCommand,
  DescribeClusterCommand,
  DescribeFargateProfileCommand,
  DescribeIdentityProviderConfigCommand,
  DescribeNodegroupCommand,
  EKSClient,
} from "@aws-sdk/client-eks";
import { isNotFound, unless } from "../../aws/errors.ts";
import type { Aws } from "../../aws/session.ts";
import { TYPE } from "../../programs/types.ts";
import type { StateResource } from "../../state/checkpoint.ts";

async function statusOf(aws: Aws, { type, id = "", inputs = {} }: StateResource): Promise<string | undefined> {
  const [eks, ec2] = [aws.client(EKSClient), aws.client(EC2Client)];
  const { clusterName, nodeGroupName: nodegroupName, addonName, fargateProfileName, capabilityName } = inputs;
  switch (type) {
    case TYPE.cluster:
      return (await eks.send(new DescribeClusterCommand({ name: id }))).cluster?.status;
    case TYPE.nodeGroup:
      return (await eks.send(new DescribeNodegroupCommand({ clusterName, nodegroupName }))).nodegroup?.status;
    case TYPE.addon:
      return (await eks.send(new DescribeAddonCommand({ clusterName, addonName }))).addon?.status;
    case TYPE.fargateProfile:
      return (await eks.send(new DescribeFargateProfileCommand({ clusterName, fargateProfileName }))).fargateProfile
        ?.status;
    case TYPE.capability:
      return (await eks.send(new DescribeCapabilityCommand({ clusterName, capabilityName }))).capability?.status;
    case TYPE.identityProvider: {
      const identityProviderConfig = { type: "oidc", name: inputs.oidc.identityProviderConfigName };
      const read = new DescribeIdentityProviderConfigCommand({ clusterName, identityProviderConfig });
      return (await eks.send(read)).identityProviderConfig?.oidc?.status;
    }
    case TYPE.natGateway:
      return (await ec2.send(new DescribeNatGatewaysCommand({ NatGatewayIds: [id] }))).NatGateways?.[0]?.State;
    case TYPE.endpoint:
      return (await ec2.send(new DescribeVpcEndpointsCommand({ VpcEndpointIds: [id] }))).VpcEndpoints?.[0]?.State;
    case TYPE.autoScalingGroup: {
      const read = new DescribeAutoScalingGroupsCommand({ AutoScalingGroupNames: [id] });
      // A group has a status only while it is being deleted.
      return (await aws.client(AutoScalingClient).send(read)).AutoScalingGroups?.[0]?.Status && "deleting";
    }
  }
  return undefined;
}

/** Whether AWS is still creating, changing or deleting it. */
export const isBusy = async (aws: Aws, resource: StateResource): Promise<boolean> =>
  /^(creating|pending|updating|deleting)$/i.test((await unless(statusOf(aws, resource), isNotFound)) ?? "");
