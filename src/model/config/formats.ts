import { isIPv4, isIPv6 } from "node:net";
import ipaddr from "ipaddr.js";
import * as z from "zod";

/** Text of one form. `what` completes "must be …". Forms and lengths are those of AWS's API models. */
export const format = (pattern: RegExp, what: string, example: string, base = z.string()) =>
  base.regex(pattern, { error: `must be ${what}` }).meta({ examples: [example] });

export const text = z.string().min(1);
export const between = (min: number, max: number) => z.int().min(min).max(max);
export const freeMap = z.record(z.string(), z.unknown());

/** A list that holds nothing twice. */
export const setOf = <T extends z.ZodType>(item: T) =>
  z.array(item).superRefine((items, context) => {
    const seen = new Set();
    items.forEach((input, index) => {
      if (seen.has(input)) context.addIssue({ code: "custom", path: [index], message: `repeats ${input}` });
      seen.add(input);
    });
  });

export const awsName = (limit: number, example: string) =>
  format(
    new RegExp(`^[0-9A-Za-z][A-Za-z0-9_-]{0,${limit - 1}}$`),
    `up to ${limit} letters, digits, hyphens and underscores, starting with a letter or digit`,
    example,
  );

export const region = format(/^[a-z]{2,4}(-[a-z]+)+-\d{1,2}$/, "an AWS region", "us-west-2");
export const zone = format(/^[a-z]{2,4}(-[a-z]+)+-\d{1,2}[a-z]$/, "the name of an availability zone", "us-west-2a");
export const version = format(/^1\.[1-9]\d{1,2}$/, "a Kubernetes version without the patch number", "1.36");
export const instanceType = format(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, "an EC2 instance type", "m7i.large");

export const ec2Id = (prefix: string, what: string) =>
  format(new RegExp(`^${prefix}-[0-9a-f]{1,17}$`), `the id of ${what}`, `${prefix}-0123456789abcdef0`);
export const subnetIds = setOf(ec2Id("subnet", "a subnet")).min(1);
export const securityGroupIds = setOf(ec2Id("sg", "a security group"));

const iamArn = (kind: string, what: string, example: string, owner = "\\d{12}") =>
  format(
    new RegExp(`^arn:aws(-[a-z]+)*:iam::${owner}:${kind}/([!-~]{1,510}/)?[\\w+=,.@-]{1,128}$`),
    `the ARN of ${what}`,
    `arn:aws:iam::111122223333:${example}`,
  );
export const roleArn = iamArn("role", "an IAM role", "role/my-role");
export const principalArn = iamArn("(role|user)", "an IAM role or user (not of a session)", "role/my-role");
export const policyArn = iamArn("policy", "an IAM policy", "policy/my-policy", "(\\d{12}|aws)");
export const oidcProviderArn = iamArn(
  "oidc-provider",
  "an IAM OIDC provider",
  "oidc-provider/oidc.eks.us-west-2.amazonaws.com/id/EXAMPLE",
);
export const instanceProfileName = format(/^[\w+=,.@-]{1,128}$/, "an instance profile's name (not its ARN)", "nodes");
export const kmsKeyArn = format(
  /^arn:aws(-[a-z]+)*:kms:[a-z0-9-]+:\d{12}:key\/[\w-]+$/,
  "the ARN of a KMS key (not of an alias)",
  "arn:aws:kms:us-west-2:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab",
);

function cidrProblem(value: string, ipv6: boolean): string | undefined {
  const [, address = "", bits] = /^([^/%]+)\/(0|[1-9]\d{0,2})$/.exec(value) ?? [];
  const width = isIPv4(address) ? 32 : ipv6 && isIPv6(address) ? 128 : -1;
  if (!(Number(bits) <= width)) return `must be an ${ipv6 ? "address" : "IPv4"} range in CIDR form, not "${value}"`;
  const start = (width === 32 ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(value).toString();
  if (start === ipaddr.parse(address).toString()) return undefined;
  return `does not start at the start of its range: write ${start}/${bits}, or ${address}/${width} for one address`;
}

export const cidr = (example: string, { ipv6 = false } = {}) =>
  z
    .string()
    .superRefine((value, context) => {
      const message = cidrProblem(value, ipv6);
      if (message) context.addIssue({ code: "custom", message });
    })
    .meta({ examples: [example] });

// IAM and CloudWatch Logs, which every tag reaches, are stricter about characters than EC2.
const tagText = (min: number, max: number, example: string) =>
  format(
    new RegExp(`^[\\p{L}\\p{Z}\\p{N}_.:/=+@-]{${min},${max}}$`, "u"),
    `up to ${max} letters, digits, spaces and _ . : / = + - @`,
    example,
    // An accent that is stored apart from its letter is not a letter to AWS.
    z.string().normalize(),
  );
export const tags = z.record(tagText(1, 128, "team"), tagText(0, 256, "platform"));

const LABEL_NAME = "[A-Za-z0-9]([A-Za-z0-9_.-]{0,61}[A-Za-z0-9])?";
const LABEL_RULE = "up to 63 letters, digits and - _ . with a letter or digit at each end";
const DOMAIN = "[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?";
export const labelKey = format(
  new RegExp(`^(${DOMAIN}/)?${LABEL_NAME}$`),
  `${LABEL_RULE}, after an optional domain/`,
  "example.com/tier",
);
export const labelValue = format(new RegExp(`^(${LABEL_NAME})?$`), LABEL_RULE, "web");
export const serviceAccount = format(new RegExp(`^${DOMAIN}$`), "a service account's name, in lower case", "api");
export const namespace = format(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, "a Kubernetes namespace", "apps");
export const namespacePattern = format(/^[a-z0-9*?][a-z0-9*?-]{0,62}$/, "a Kubernetes namespace or a pattern", "apps");
