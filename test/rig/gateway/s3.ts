import type { AwsRequest } from "../types.ts";

/** Query parameter → the noun in the operation's name, and in the IAM action's where that differs. */
const BUCKET_SETTINGS: Record<string, [operation: string, permission?: string]> = {
  acl: ["BucketAcl"],
  cors: ["BucketCors", "BucketCORS"],
  encryption: ["BucketEncryption", "EncryptionConfiguration"],
  lifecycle: ["BucketLifecycleConfiguration", "LifecycleConfiguration"],
  location: ["BucketLocation"],
  ownershipControls: ["BucketOwnershipControls"],
  policy: ["BucketPolicy"],
  publicAccessBlock: ["PublicAccessBlock", "BucketPublicAccessBlock"],
  tagging: ["BucketTagging"],
  versioning: ["BucketVersioning"],
};
const VERBS: Record<string, string> = { GET: "Get", HEAD: "Head", PUT: "Put", POST: "Put", DELETE: "Delete" };

type Names = [action: string, permission?: string];

function bucketOperation(verb: string, query: URLSearchParams): Names {
  const setting = Object.entries(BUCKET_SETTINGS).find(([name]) => query.has(name))?.[1];
  if (setting) {
    const [noun, permission = noun] = setting;
    // Only a policy has a delete permission of its own.
    return [verb + noun, (verb === "Delete" && noun !== "BucketPolicy" ? "Put" : verb) + permission];
  }
  if (query.has("delete")) return ["DeleteObjects", "DeleteObject"];
  if (query.has("versions")) return ["ListObjectVersions", "ListBucketVersions"];
  if (query.has("uploads")) return ["ListMultipartUploads", "ListBucketMultipartUploads"];
  if (verb === "Get") return [query.has("list-type") ? "ListObjectsV2" : "ListObjects", "ListBucket"];
  if (verb === "Head") return ["HeadBucket", "ListBucket"];
  return [verb === "Put" ? "CreateBucket" : "DeleteBucket"];
}

function objectOperation(verb: string, { url, method, headers }: AwsRequest): Names {
  const query = url.searchParams;
  if (query.has("uploads")) return ["CreateMultipartUpload", "PutObject"];
  if (query.has("uploadId")) {
    if (verb === "Delete") return ["AbortMultipartUpload"];
    if (verb === "Get") return ["ListParts", "ListMultipartUploadParts"];
    return [method === "PUT" ? "UploadPart" : "CompleteMultipartUpload", "PutObject"];
  }
  if (query.has("tagging")) return [`${verb}ObjectTagging`];
  if (headers["x-amz-copy-source"]) return ["CopyObject", "PutObject"];
  return [`${verb}Object`, `${verb === "Head" ? "Get" : verb}Object${query.has("versionId") ? "Version" : ""}`];
}

/** S3 names its operations by method and URL. Clients use path-style URLs, since the endpoint is an IP address. */
export function s3Operation(request: AwsRequest) {
  const [bucket, ...path] = request.url.pathname.slice(1).split("/").map(decodeURIComponent);
  const key = path.join("/") || undefined;
  const verb = VERBS[request.method] ?? request.method;
  if (!bucket) return { action: "ListBuckets", permission: "s3:ListAllMyBuckets", resources: [] };
  const [action, permission = action] = key
    ? objectOperation(verb, request)
    : bucketOperation(verb, request.url.searchParams);
  const arn = `arn:${request.caller.partition}:s3:::${bucket}${key ? `/${key}` : ""}`;
  return { action, permission: `s3:${permission}`, bucket, key, resources: [arn] };
}
