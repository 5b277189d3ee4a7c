import { CLUSTER_NAME_TAG, clusterTag } from "../../model/names.ts";

export type Tags = Record<string, string | undefined>;

/** Whether the tags give a resource to this cluster and to no other. */
export function isOwned(tags: Tags, name: string): boolean {
  const verdicts = [
    ...Object.values(CLUSTER_NAME_TAG).flatMap((key) => (key in tags ? [tags[key] === name] : [])),
    ...Object.keys(tags)
      .filter((key) => key.startsWith(clusterTag("")))
      .map((key) => key === clusterTag(name) && tags[key] === "owned"),
  ];
  return verdicts.length > 0 && verdicts.every(Boolean);
}
