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
  const all = new Map<string, { tags?: Tags }>();
  const add = (arn: string | undefined, resource: { tags?: Tags } | undefined) =>
    arn && resource && all.set(arn, resource);
  for (const cluster of world.clusters.values()) {
    add(cluster.data.arn, cluster.data);
    add(cluster.identityProvider?.identityProviderConfigArn, cluster.identityProvider);
    for (const { data } of cluster.groups.values()) add(data.nodegroupArn, data);
    for (const { data } of cluster.addons.values()) add(data.addonArn, data);
    for (const { data } of cluster.entries.values()) add(data.accessEntryArn, data);
    for (const profile of cluster.profiles.values()) add(profile.fargateProfileArn, profile);
    for (const association of cluster.associations.values()) add(association.associationArn, association);
    for (const capability of cluster.capabilities.values()) add(capability.arn, capability);
  }
  return all;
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
