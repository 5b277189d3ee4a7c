import {
  DescribeKeyCommand,
  GetKeyRotationStatusCommand,
  KMSClient,
  ListResourceTagsCommand,
  paginateListKeys,
  ScheduleKeyDeletionCommand,
} from "@aws-sdk/client-kms";
import { physicalName, TAG } from "../../model/names.ts";
import { isDenied, isNotFound, unless } from "../errors.ts";
import { fewAtOnce } from "../few-at-once.ts";
import { collect } from "../pages.ts";
import type { Aws } from "../session.ts";

/** The ids of the enabled keys that have all of these tags, newest first. A key has no name, and KMS cannot list by tag. */
export async function keysTagged(aws: Aws, tags: Record<string, string>): Promise<string[]> {
  const client = aws.client(KMSClient);
  const listed = await collect(paginateListKeys({ client }, {}), (page) => page.Keys);
  const keys = await fewAtOnce(listed, async ({ KeyId }) => {
    const key = (await unless(client.send(new DescribeKeyCommand({ KeyId })), isDenied, isNotFound))?.KeyMetadata;
    if (key?.KeyState !== "Enabled" || key.KeyManager === "AWS") return [];
    const { Tags = [] } = (await unless(client.send(new ListResourceTagsCommand({ KeyId })), isDenied)) ?? {};
    const has = ([name, value]: [string, string]): boolean =>
      Tags.some((tag) => tag.TagKey === name && tag.TagValue === value);
    return Object.entries(tags).every(has) ? [{ id: `${KeyId}`, created: Number(key.CreationDate) }] : [];
  });
  return keys
    .flat()
    .sort((a, b) => b.created - a.created)
    .map(({ id }) => id);
}

/**
 * CreateKey takes no request token, so when its answer is lost the provider's retry makes a second key. The provider
 * turns rotation on only for the key that it learns of. A key that rotates has therefore been in use, and stays: it may
 * be an earlier cluster's, whose deletion someone called off.
 */
export async function removeUnusedKeys(aws: Aws, name: string): Promise<void> {
  const client = aws.client(KMSClient);
  const tags = { [TAG.cluster]: name, Name: physicalName({ name, region: aws.region }, "secrets", 255) };
  for (const KeyId of await keysTagged(aws, tags)) {
    const { KeyRotationEnabled } = await client.send(new GetKeyRotationStatusCommand({ KeyId }));
    if (KeyRotationEnabled) continue;
    // A read can lag behind the deletion of the cluster's own key.
    const isGoing = (error: unknown): boolean => (error as Error).name === "KMSInvalidStateException";
    await unless(client.send(new ScheduleKeyDeletionCommand({ KeyId })), isGoing);
  }
}
