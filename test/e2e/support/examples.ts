import { readdirSync, readFileSync } from "node:fs";
import { parse } from "yaml";
import { makeFoundation } from "../rig/eks-foundation.ts";
import { accountOf } from "./account.ts";

const FOLDER = new URL("../../../examples/", import.meta.url);

export const EXAMPLES = readdirSync(FOLDER).map((file) => file.replace(".yaml", ""));

/** An example's config. For the one that brings things, they are made first and their ids put in. */
export async function exampleConfig(rig, example) {
  const config = parse(readFileSync(new URL(`${example}.yaml`, FOLDER), "utf8"));
  if (!config.network?.vpcId) return config;
  const { clusterRole, nodeRole, subnets, publicSubnet } = await makeFoundation(rig);
  const { ec2, iam } = accountOf(rig, config.name);
  const InstanceProfileName = config.nodeGroups.find((group) => group.instanceProfileName).instanceProfileName;
  await iam.createInstanceProfile({ InstanceProfileName });
  await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName: nodeRole.split("/").at(-1) });
  const vpcId = (await ec2.describeSubnets({ SubnetIds: subnets })).Subnets[0].VpcId;
  return {
    ...config,
    iam: { ...config.iam, clusterRoleArn: clusterRole, nodeRoleArn: nodeRole },
    network: { vpcId, privateSubnetIds: subnets, publicSubnetIds: [publicSubnet] },
  };
}
