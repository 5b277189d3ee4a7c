import type { Place, PolicyDocument } from "./spec.ts";

export const document = (...Statement: PolicyDocument["Statement"]): PolicyDocument => ({
  Version: "2012-10-17",
  Statement,
});

export const allow = (Action: string[], Resource: string | string[] = "*", Condition?: Record<string, unknown>) => ({
  Effect: "Allow",
  Action,
  Resource,
  ...(Condition && { Condition }),
});

/** `actions("ec2", "DescribeVpcs DescribeSubnets")`. */
export const actions = (service: string, names: string): string[] =>
  names
    .trim()
    .split(/\s+/)
    .map((name) => `${service}:${name}`);

/** IAM's limit on all the inline policies of a role, white space aside. */
export const INLINE_LIMIT = 10_240;

export const awsPolicy = ({ partition }: Pick<Place, "partition">, name: string): string =>
  `arn:${partition}:iam::aws:policy/${name}`;

const EC2_PRINCIPALS: Record<string, string> = {
  "aws-cn": "ec2.amazonaws.com.cn",
  "aws-iso": "ec2.c2s.ic.gov",
  "aws-iso-b": "ec2.sc2s.sgov.gov",
};

export const ec2Principal = ({ partition }: Pick<Place, "partition">): string =>
  EC2_PRINCIPALS[partition] ?? "ec2.amazonaws.com";
