import * as classic from "@aws-sdk/client-elastic-load-balancing";
import * as v2 from "@aws-sdk/client-elastic-load-balancing-v2";
import { isNotFound, unless } from "../errors.ts";
import { collect } from "../pages.ts";
import type { Aws } from "../session.ts";
import { tagMap } from "../tags.ts";
import { isOwned, type Tags } from "./ownership.ts";
import type { Finder, Found, LeftoverScope } from "./types.ts";

/** DescribeTags takes no more at once. */
const TAG_BATCH = 20;

const WORKLOAD_TAGS = [
  "kubernetes.io/service-name",
  "service.k8s.aws/stack",
  "ingress.k8s.aws/stack",
  "service.eks.amazonaws.com/stack",
  "ingress.eks.amazonaws.com/stack",
];

type Tagged = { id: string; tags: Tags };

interface Listing {
  /** Those that the cluster owns, each with the Service or Ingress that it serves. */
  ours: { id: string; detail?: string }[];
  foreign: string[];
}

async function byOwner(
  name: string,
  ids: string[],
  describe: (batch: string[]) => Promise<Tagged[]>,
): Promise<Listing> {
  const read = (batch: string[]): Promise<Tagged[]> =>
    describe(batch).catch(async (error) => {
      if (!isNotFound(error)) throw error;
      // One that has gone since it was listed fails its whole batch.
      return batch.length === 1 ? [] : (await Promise.all(batch.map((id) => read([id])))).flat();
    });
  const tagged: Tagged[] = [];
  for (let start = 0; start < ids.length; start += TAG_BATCH) {
    tagged.push(...(await read(ids.slice(start, start + TAG_BATCH))));
  }
  return {
    ours: tagged
      .filter(({ tags }) => isOwned(tags, name))
      .map(({ id, tags }) => ({ id, detail: WORKLOAD_TAGS.map((key) => tags[key]).find(Boolean) })),
    foreign: tagged.filter(({ tags }) => !isOwned(tags, name)).map(({ id }) => id),
  };
}

/** The classic load balancers in the VPC, by name. */
async function readClassic(aws: Aws, { name, vpcId }: LeftoverScope): Promise<Listing> {
  const client = aws.client(classic.ElasticLoadBalancingClient);
  const all = await collect(
    classic.paginateDescribeLoadBalancers({ client }, {}),
    (page) => page.LoadBalancerDescriptions,
  );
  const ids = all.filter((it) => it.VPCId === vpcId).map((it) => `${it.LoadBalancerName}`);
  return byOwner(name, ids, async (LoadBalancerNames) => {
    const { TagDescriptions = [] } = await client.send(new classic.DescribeTagsCommand({ LoadBalancerNames }));
    return TagDescriptions.map((it) => ({ id: `${it.LoadBalancerName}`, tags: tagMap(it.Tags) }));
  });
}

export const classicLoadBalancers: Finder = async (aws, scope) => {
  const client = aws.client(classic.ElasticLoadBalancingClient);
  const { ours } = await readClassic(aws, scope);
  return ours.map(({ id, detail }) => ({
    kind: "load balancer",
    id,
    detail,
    remove: () => client.send(new classic.DeleteLoadBalancerCommand({ LoadBalancerName: id })),
  }));
};

const v2Tags = (client: v2.ElasticLoadBalancingV2Client) => async (ResourceArns: string[]) => {
  const { TagDescriptions = [] } = await client.send(new v2.DescribeTagsCommand({ ResourceArns }));
  return TagDescriptions.map((it) => ({ id: `${it.ResourceArn}`, tags: tagMap(it.Tags) }));
};

/** The ARNs end in `NAME/ID`. */
const nameIn = (arn: string): string => arn.split("/").at(-2) ?? arn;

/** The other load balancers in the VPC, by ARN. */
async function readV2(aws: Aws, { name, vpcId }: LeftoverScope): Promise<Listing> {
  const client = aws.client(v2.ElasticLoadBalancingV2Client);
  const all = await collect(v2.paginateDescribeLoadBalancers({ client }, {}), (page) => page.LoadBalancers);
  const arns = all.filter((it) => it.VpcId === vpcId).map((it) => `${it.LoadBalancerArn}`);
  return byOwner(name, arns, v2Tags(client));
}

/** The load balancers in the VPC that are not the cluster's, each as `load balancer NAME`. */
export async function foreignLoadBalancers(aws: Aws, scope: LeftoverScope): Promise<string[]> {
  const listings = await Promise.all([readClassic(aws, scope), readV2(aws, scope)]);
  return listings.flatMap(({ foreign }) => foreign).map((id) => `load balancer ${nameIn(id)}`);
}

export const loadBalancers: Finder = async (aws, scope) => {
  const client = aws.client(v2.ElasticLoadBalancingV2Client);
  const found: Found[] = [];
  for (const { id: LoadBalancerArn, detail } of (await readV2(aws, scope)).ours) {
    const read = client.send(new v2.DescribeLoadBalancerAttributesCommand({ LoadBalancerArn }));
    const attributes = tagMap((await unless(read, isNotFound))?.Attributes);
    found.push({
      kind: "load balancer",
      id: nameIn(LoadBalancerArn),
      detail,
      obstacle: attributes["deletion_protection.enabled"] === "true" ? "its deletion protection is on" : undefined,
      remove: () => client.send(new v2.DeleteLoadBalancerCommand({ LoadBalancerArn })),
    });
  }
  return found;
};

export const targetGroups: Finder = async (aws, { name, vpcId }) => {
  const client = aws.client(v2.ElasticLoadBalancingV2Client);
  const all = await collect(v2.paginateDescribeTargetGroups({ client }, {}), (page) => page.TargetGroups);
  const arns = all.filter((it) => it.VpcId === vpcId).map((it) => `${it.TargetGroupArn}`);
  return (await byOwner(name, arns, v2Tags(client))).ours.map(({ id, detail }) => ({
    kind: "target group",
    id: nameIn(id),
    detail,
    remove: () => client.send(new v2.DeleteTargetGroupCommand({ TargetGroupArn: id })),
  }));
};
