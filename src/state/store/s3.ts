import { setTimeout as sleep } from "node:timers/promises";
import {
  DeleteObjectCommand,
  GetObjectCommand,
  ListObjectsV2Command,
  type ListObjectsV2CommandOutput,
  PutObjectCommand,
  paginateListObjectsV2,
  type S3Client,
} from "@aws-sdk/client-s3";
import { fewAtOnce } from "../../aws/few-at-once.ts";
import { collect } from "../../aws/pages.ts";
import { Refusal } from "../../model/errors.ts";
import type { Store } from "./types.ts";

export interface Bucket {
  s3: S3Client;
  name: string;
  region: string;
  /** The account that must own it. Anyone can take a bucket name that follows from an account id. */
  owner?: string;
  /** Whether this run has turned its versioning on. For some minutes S3 may then say 404 of an object that is there. */
  isSettling?: boolean;
  prepare(): Promise<void>;
}

export const statusOf = (error: unknown): number | undefined =>
  (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;

/** Repeats a call, for about six seconds, while it fails in a way that S3 says will pass and the SDK does not retry. */
export async function persist<T>(
  call: () => Promise<T>,
  willPass: (error: Error) => boolean | Promise<boolean>,
): Promise<T> {
  for (let delay = 100; ; delay *= 2) {
    try {
      return await call();
    } catch (error) {
      if (delay > 3200 || !(await willPass(error as Error))) throw error;
    }
    await sleep(delay);
  }
}

export function s3Store(bucket: Bucket, path: string[]): Store {
  const { s3 } = bucket;
  const url = ["s3:/", bucket.name, ...path].join("/");
  const Prefix = path.map((part) => `${part}/`).join("");
  const common = { Bucket: bucket.name, ExpectedBucketOwner: bucket.owner };
  const at = (key: string) => ({ ...common, Key: Prefix + key });

  /** Before the first `up` there is no bucket, which is the same as an empty one. */
  const missing =
    <T>(value: T) =>
    (cause: unknown): T => {
      if (statusOf(cause) === 404) return value;
      if (statusOf(cause) !== 403) throw cause;
      throw new Refusal("state-denied", `Cannot read the state at ${url}: access is denied.`, {
        hint:
          "These credentials need s3:ListBucket and s3:GetObject on it." +
          (bucket.owner ? " If another account owns that bucket, name one of yours with --state s3://…" : ""),
        cause,
      });
    };
  const list = (Delimiter: string | undefined, pick: (page: ListObjectsV2CommandOutput) => string[] | undefined) =>
    collect(paginateListObjectsV2({ client: s3 }, { ...common, Prefix, Delimiter }), pick).then(
      (keys) => keys.map((key) => key.slice(Prefix.length).replace(/\/$/, "")),
      missing([]),
    );
  async function isListed(key: string): Promise<boolean> {
    const { Contents } = await s3.send(new ListObjectsV2Command({ ...common, Prefix: Prefix + key, MaxKeys: 1 }));
    return Contents?.[0]?.Key === Prefix + key;
  }

  return {
    url,
    backendUrl: `${encodeURI(url)}?awssdk=v2&region=${bucket.region}`,
    within: (prefix) => s3Store(bucket, [...path, ...prefix.split("/")]),
    prepare: bucket.prepare,
    read: (key) =>
      persist(
        () => s3.send(new GetObjectCommand(at(key))),
        (error) => Boolean(bucket.isSettling) && statusOf(error) === 404 && isListed(key),
      ).then(({ Body }) => Body?.transformToString(), missing(undefined)),
    async write(key, Body) {
      await s3.send(new PutObjectCommand({ ...at(key), Body }));
    },
    create: (key, Body) =>
      persist(
        () => s3.send(new PutObjectCommand({ ...at(key), Body, IfNoneMatch: "*" })),
        // Another request for the key overlapped this one, which does not say that the key is taken.
        (error) => statusOf(error) === 409,
      ).then(
        () => true,
        (error: unknown) => {
          if (statusOf(error) === 412) return false;
          throw error;
        },
      ),
    async remove(keys) {
      await fewAtOnce(keys, (key) => s3.send(new DeleteObjectCommand(at(key))));
    },
    keys: () => list(undefined, (page) => page.Contents?.flatMap(({ Key }) => Key ?? [])),
    folders: () => list("/", (page) => page.CommonPrefixes?.flatMap((entry) => entry.Prefix ?? [])),
  };
}
