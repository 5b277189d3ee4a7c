import {
  DeleteObjectCommand,
  GetObjectCommand,
  type ListObjectsV2CommandOutput,
  PutObjectCommand,
  paginateListObjectsV2,
  type S3Client,
} from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { collect } from "../../aws/pages.ts";
import { Refusal } from "../../errors.ts";
import type { Store } from "./types.ts";

export interface Bucket {
  s3: S3Client;
  name: string;
  region: string;
  /** The account that must own it. Anyone can take a bucket name that follows from an account id. */
  owner?: string;
  prepare(): Promise<void>;
}

export const statusOf = (error: unknown): number | undefined =>
  (error as { $metadata?: { httpStatusCode?: number } }).$metadata?.httpStatusCode;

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

  return {
    url,
    backendUrl: `${encodeURI(url)}?awssdk=v2&region=${bucket.region}`,
    within: (prefix) => s3Store(bucket, [...path, ...prefix.split("/")]),
    prepare: bucket.prepare,
    read: (key) =>
      s3.send(new GetObjectCommand(at(key))).then(({ Body }) => Body?.transformToString(), missing(undefined)),
    async write(key, Body) {
      await s3.send(new PutObjectCommand({ ...at(key), Body }));
    },
    create: (key, Body) =>
      s3.send(new PutObjectCommand({ ...at(key), Body, IfNoneMatch: "*" })).then(
        () => true,
        (error: unknown) => {
          // 409 is S3's answer to two conditional writes at the same moment.
          if (statusOf(error) === 412 || statusOf(error) === 409) return false;
          throw error;
        },
      ),
    async remove(keys) {
      const limit = pLimit(16);
      await Promise.all(keys.map((key) => limit(() => s3.send(new DeleteObjectCommand(at(key))))));
    },
    keys: () => list(undefined, (page) => page.Contents?.flatMap(({ Key }) => Key ?? [])),
    folders: () => list("/", (page) => page.CommonPrefixes?.flatMap((entry) => entry.Prefix ?? [])),
  };
}
