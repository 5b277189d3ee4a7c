import type { TagResourceRequest, UntagResourceRequest } from "@aws-sdk/client-eks";
import { EksError, invalid } from "./errors.ts";
import type { Checked, Handlers } from "./state.ts";
import type { World } from "./world.ts";

type Tags = Record<string, string>;

const MAX_TAGS = 50;

export function checkedTags(tags: Tags = {}): Tags {
  if (Object.keys(tags).length > MAX_TAGS) throw invalid(`A resource can have at most ${MAX_TAGS} tags.`);
  for (const [key, value] of Object.entries(tags)) {
    if (/^aws:/i.test(key)) throw invalid(`Tag keys starting with 'aws:' are reserved for internal use: ${key}`);
    if (/[^\p{L}\p{Z}\p{N}_.:/=+\-@]/u.test(key + value)) throw invalid(`The tag ${key} contains invalid characters.`);
  }
  return { ...tags };
}

/** Every resource by its ARN. */
export function resourcesOf(world: World): Map<string, { tags?: Tags }> {
  const all = [...world.clusters.values()].flatMap((cluster): [string | undefined, { tags?: Tags }][] => [
    [cluster.data.arn, cluster.data],
    ...[...cluster.groups.values()].map(({ data }): [string | undefined, object] => [data.nodegroupArn, data]),
    ...[...cluster.profiles.values()].map((data): [string | undefined, object] => [data.fargateProfileArn, data]),
    ...[...cluster.addons.values()].map(({ data }): [string, object] => [data.addonArn, data]),
    ...[...cluster.entries.values()].map(({ data }): [string | undefined, object] => [data.accessEntryArn, data]),
    ...[...cluster.associations.values()].map((data): [string, object] => [data.associationArn, data]),
  ]);
  return new Map(all.map(([arn = "", resource]) => [arn, resource]));
}

function resourceOf(world: World, arn: string): { tags?: Tags } {
  const resource = resourcesOf(world).get(arn);
  if (!resource) throw new EksError("NotFoundException", `Resource not found: ${arn}`);
  return resource;
}

export const tagHandlers: Handlers = {
  ListTagsForResource: ({ resourceArn }: { resourceArn: string }, { world }) => ({
    tags: resourceOf(world, resourceArn).tags,
  }),

  TagResource({ resourceArn, tags }: Checked<TagResourceRequest>, { world }) {
    const resource = resourceOf(world, resourceArn);
    resource.tags = checkedTags({ ...resource.tags, ...tags });
    return {};
  },

  UntagResource({ resourceArn, tagKeys }: Checked<UntagResourceRequest>, { world }) {
    const { tags = {} } = resourceOf(world, resourceArn);
    for (const key of tagKeys) delete tags[key];
    return {};
  },
};
