import {
  type BucketLocationConstraint,
  CreateBucketCommand,
  GetBucketVersioningCommand,
  HeadBucketCommand,
  PutBucketEncryptionCommand,
  PutBucketLifecycleConfigurationCommand,
  PutBucketVersioningCommand,
  PutPublicAccessBlockCommand,
  S3Client,
} from "@aws-sdk/client-s3";
import { isDenied, unless } from "../../aws/errors.ts";
import type { Aws } from "../../aws/session.ts";
import { Refusal } from "../../model/errors.ts";
import { stateBucket } from "../../model/names.ts";
import { type Bucket, persist, statusOf } from "./s3.ts";

const KEEP_OLD_VERSIONS_DAYS = 90;

/** A new bucket takes a moment to show everywhere, and S3 aborts a change that overlaps another run's. */
const change = (call: () => Promise<unknown>): Promise<unknown> =>
  persist(call, ({ name }) => name === "NoSuchBucket" || name === "OperationAborted");

/** The account's own bucket for this region, made on first use. */
export function defaultBucket(aws: Aws): Bucket {
  const s3 = aws.client(S3Client);
  const name = stateBucket(aws.account, aws.region);
  const common = { Bucket: name, ExpectedBucketOwner: aws.account };

  async function create(): Promise<void> {
    const LocationConstraint = aws.region as BucketLocationConstraint;
    // S3 refuses us-east-1 as a location: it is what no location means.
    const CreateBucketConfiguration = aws.region === "us-east-1" ? undefined : { LocationConstraint };
    await change(() => s3.send(new CreateBucketCommand({ Bucket: name, CreateBucketConfiguration }))).catch(
      (error: Error) => {
        if (error.name !== "BucketAlreadyOwnedByYou") throw error;
      },
    );
  }

  async function prepare(): Promise<void> {
    const versioning = await s3.send(new GetBucketVersioningCommand(common)).catch(async (error: unknown) => {
      if (statusOf(error) !== 404) throw error;
      await create();
    });
    // Versioning comes last, so it marks a finished bucket, whose settings are then its owner's to change.
    if (versioning?.Status) return;
    const PublicAccessBlockConfiguration = {
      BlockPublicAcls: true,
      BlockPublicPolicy: true,
      IgnorePublicAcls: true,
      RestrictPublicBuckets: true,
    };
    const encryption = { ApplyServerSideEncryptionByDefault: { SSEAlgorithm: "AES256" as const } };
    const expiry = {
      ID: "old-versions",
      Status: "Enabled" as const,
      Filter: { Prefix: "" },
      NoncurrentVersionExpiration: { NoncurrentDays: KEEP_OLD_VERSIONS_DAYS },
      Expiration: { ExpiredObjectDeleteMarker: true },
    };
    const ServerSideEncryptionConfiguration = { Rules: [encryption] };
    const LifecycleConfiguration = { Rules: [expiry] };
    // Organisations often forbid these to everyone, and S3 makes every new bucket private and encrypted by itself.
    for (const call of [
      () => s3.send(new PutPublicAccessBlockCommand({ ...common, PublicAccessBlockConfiguration })),
      () => s3.send(new PutBucketEncryptionCommand({ ...common, ServerSideEncryptionConfiguration })),
      () => s3.send(new PutBucketLifecycleConfigurationCommand({ ...common, LifecycleConfiguration })),
    ]) {
      await unless(change(call), isDenied);
    }
    await change(() =>
      s3.send(new PutBucketVersioningCommand({ ...common, VersioningConfiguration: { Status: "Enabled" } })),
    );
    bucket.isSettling = true;
  }

  const bucket: Bucket = { s3, name, region: aws.region, owner: aws.account, prepare };
  return bucket;
}

/** A bucket that the user named. It may be in another region or account, and is never made or changed. */
export async function broughtBucket(aws: Aws, name: string): Promise<Bucket> {
  const region = await aws
    .client(S3Client)
    .send(new HeadBucketCommand({ Bucket: name }))
    .then(
      ({ BucketRegion }) => BucketRegion,
      (cause: { $response?: { headers: Record<string, string> } }) => {
        // S3 names the region in a redirect, and also when it denies a listing of the whole bucket.
        const status = statusOf(cause);
        if (status === 404) {
          const hint = "Create it, or leave --state out to use a bucket that eks-install makes.";
          throw new Refusal("no-bucket", `There is no bucket named ${name}.`, { hint, cause });
        }
        if (status === undefined || status >= 500) throw cause;
        return cause.$response?.headers["x-amz-bucket-region"];
      },
    )
    .then((found) => found ?? aws.region);
  return { s3: aws.client(S3Client, region), name, region, prepare: async () => {} };
}
