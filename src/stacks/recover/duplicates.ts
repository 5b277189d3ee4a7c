import {
  DeleteInternetGatewayCommand,
  DeleteVpcCommand,
  DescribeAddressesCommand,
  DescribeInternetGatewaysCommand,
  DescribeVpcsCommand,
  EC2Client,
  ReleaseAddressCommand,
} from "@aws-sdk/client-ec2";
import { isDenied, isNotFound, unless } from "../../aws/errors.ts";
import { namePrefix, TAG } from "../../model/names.ts";
import type { RunContext } from "../run.ts";

const isInUse = (error: unknown): boolean => error instanceof Error && error.name === "DependencyViolation";

/**
 * Runs once the network stack is gone. VPCs, internet gateways and addresses have neither a unique name nor a request
 * token, so when AWS's answer to a create is lost, the provider's retry makes a second one. The first is in no state.
 */
export async function removeDuplicateNetworkResources({ aws, name }: RunContext): Promise<void> {
  const ec2 = aws.client(EC2Client);
  const Filters = [
    { Name: `tag:${TAG.cluster}`, Values: [name] },
    { Name: "tag:Name", Values: [`${namePrefix({ name, region: aws.region })}*`] },
  ];
  const [{ Vpcs = [] }, { InternetGateways = [] }, { Addresses = [] }] = await Promise.all([
    ec2.send(new DescribeVpcsCommand({ Filters })),
    ec2.send(new DescribeInternetGatewaysCommand({ Filters })),
    ec2.send(new DescribeAddressesCommand({ Filters })),
  ]);
  const removals = [
    ...Vpcs.map(({ VpcId }) => ec2.send(new DeleteVpcCommand({ VpcId }))),
    ...InternetGateways.map(({ InternetGatewayId }) =>
      ec2.send(new DeleteInternetGatewayCommand({ InternetGatewayId })),
    ),
    ...Addresses.filter(({ AssociationId }) => !AssociationId).map(({ AllocationId }) =>
      ec2.send(new ReleaseAddressCommand({ AllocationId })),
    ),
  ];
  await Promise.all(removals.map((removal) => unless<unknown>(removal, isNotFound, isInUse)));
}

/** Runs once the cluster stack is gone, and with it the key that the state held. */
export async function removeDuplicateKeys({ aws, name, host }: RunContext): Promise<void> {
  const { removeUnusedKeys } = await import("../../aws/leftovers/keys.ts");
  await removeUnusedKeys(aws, name).catch((error: unknown) => {
    if (!isDenied(error)) throw error;
    const message = `These credentials may not look for and remove a second KMS key of ${name}, so any will stay.`;
    host.notify({ type: "note", level: "warning", message });
  });
}
