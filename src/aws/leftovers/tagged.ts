import { paginateDescribeVpcs } from "@aws-sdk/client-ec2";
import { GetRoleCommand, IAMClient } from "@aws-sdk/client-iam";
import { TAG } from "../../model/names.ts";
import type { Spec } from "../../model/spec.ts";
import { madeRoles } from "../../model/spec-queries.ts";
import { paged, where } from "../ec2.ts";
import { isNotFound, unless } from "../errors.ts";
import { fewAtOnce } from "../few-at-once.ts";
import { collect } from "../pages.ts";
import type { Aws } from "../session.ts";
import { tagMap } from "../tags.ts";

// What the account holds of a cluster's stacks, as far as it can be told without their state.

/** Those of the Spec's own roles that exist with the cluster's tags, each as `role NAME`. */
export async function taggedRoles(aws: Aws, spec: Spec): Promise<string[]> {
  const roles = await fewAtOnce(madeRoles(spec), async ({ name: RoleName }) => {
    const reply = await unless(aws.client(IAMClient).send(new GetRoleCommand({ RoleName })), isNotFound);
    const tags = tagMap(reply?.Role?.Tags);
    return tags[TAG.cluster] === spec.name && tags[TAG.region] === spec.region ? [`role ${RoleName}`] : [];
  });
  return roles.flat();
}

/** The VPCs that have the cluster's tag, each as `VPC ID`. */
export async function taggedVpcs(aws: Aws, { name, network }: Spec): Promise<string[]> {
  if (network.kind === "brought") return [];
  const vpcs = await collect(paginateDescribeVpcs(paged(aws), where(`tag:${TAG.cluster}`, name)), (page) => page.Vpcs);
  return vpcs.map(({ VpcId }) => `VPC ${VpcId}`);
}
