import type { AwsRequest } from "../types.ts";
import { s3Operation } from "./s3.ts";

/** One line of `RIG_CALLS`. */
export interface Call {
  /** The IAM prefix, such as `ec2` or `elasticloadbalancing`. */
  service: string;
  /** The API operation, such as `CreateVpc` or `HeadBucket`. */
  action: string;
  write: boolean;
  /** The IAM action that allows it, such as `ec2:CreateVpc` or `s3:ListBucket`. */
  permission: string;
  region: string;
  /** The signer's ARN. */
  caller: string;
  /** The ids and ARNs that the request names. Resources named in other ways are in `params` and `path`. */
  resources: string[];
  /** The tags that the request sets. */
  tags: Record<string, string>;
  /** The roles that it hands to a service, which needs `iam:PassRole`. */
  passedRoles: string[];
  bucket?: string;
  key?: string;
  path: string;
  /** Query and body, flattened with dots: `Filter.1.Name`, `resourcesVpcConfig.subnetIds.0`. Without S3 bodies. */
  params: Record<string, string>;
  /** When it arrived, in milliseconds since the epoch. */
  time: number;
  /** The HTTP status of the answer; 0 until there is one, and for a dropped connection. */
  status: number;
  error?: string;
}

const IAM_PREFIXES: Record<string, string> = { monitoring: "cloudwatch", tagging: "tag" };
const READ = /^(Describe|Get|List|Head|BatchGet|Search|Lookup|Filter|Simulate|Decode|AssumeRole)/;
const IDENTIFIER = /^(arn:|[a-z]+(-[a-z]+)?-[0-9a-f]{8,17}$)/;

function flatten(value: unknown, path: string[] = []): [string, string][] {
  if (typeof value !== "object" || value === null) return [[path.join("."), String(value)]];
  return Object.entries(value).flatMap(([key, item]) => flatten(item, [...path, key]));
}

function paramsOf({ service, url, headers, body }: AwsRequest): Record<string, string> {
  const query = [...url.searchParams].filter(([name]) => !name.startsWith("X-Amz-"));
  if (service === "s3" || body.length === 0) return Object.fromEntries(query);
  const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
  return Object.fromEntries([
    ...query,
    ...(isForm ? new URLSearchParams(String(body)) : flatten(JSON.parse(`${body}`))),
  ]);
}

function tagsOf(params: Record<string, string>): Record<string, string> {
  const tags = Object.entries(params).flatMap(([name, value]) => {
    // Tags inside a launch template are for the instances made from it later.
    if (name.startsWith("LaunchTemplateData.")) return [];
    if (/(^|\.)Tags?(\.member)?\.\d+\.(Tag)?Key$/.test(name))
      return [[value, params[name.replace(/Key$/, "Value")] ?? ""]];
    return /^tags\.(?!\d+\.(Tag)?Value$)/i.test(name) && !name.startsWith("Tags.member.")
      ? [[name.slice(5), value]]
      : [];
  });
  return Object.fromEntries(tags);
}

function passedRolesOf(service: string, params: Record<string, string>): string[] {
  if (service === "iam" || service === "sts") return [];
  const isPassed = (name: string) => /role(Arn)?$/i.test(name) && !/^(tags|labels)\.|^targetRoleArn$/.test(name);
  return Object.entries(params).flatMap(([name, value]) => (isPassed(name) && value.startsWith("arn:") ? [value] : []));
}

/** `action` is given for services that name their operations by URL. */
export function describeCall(request: AwsRequest, action?: string): Call {
  const params = paramsOf(request);
  const service = IAM_PREFIXES[request.service] ?? request.service;
  const name = action ?? params.Action ?? String(request.headers["x-amz-target"]).replace(/.*\./, "");
  const named = [...request.url.pathname.split("/").map(decodeURIComponent), ...Object.values(params)];
  const operation =
    service === "s3"
      ? s3Operation(request)
      : {
          action: name,
          permission: `${service}:${name}`,
          resources: [...new Set(named.filter((value) => IDENTIFIER.test(value)))],
        };
  const { action: operationName, ...details } = operation;
  return {
    service,
    action: operationName,
    write: !READ.test(operationName) && params.DryRun !== "true",
    ...details,
    region: request.region,
    caller: request.caller.arn,
    tags: tagsOf(params),
    passedRoles: passedRolesOf(service, params),
    path: request.url.pathname,
    params,
    time: Date.now(),
    status: 0,
  };
}
