import type { Field, Schema } from "./shape.ts";
import type { Bag } from "./values.ts";

// What pulumi-aws adds to the Terraform resources that this adapter serves.

interface AutoName {
  field: string;
  maxLength: number;
  prefix?: string;
}

const AUTO_NAMES: Record<string, AutoName> = {
  aws_cloudwatch_event_rule: { field: "name", maxLength: 64 },
  aws_cloudwatch_event_target: { field: "target_id", maxLength: 255 },
  aws_eks_fargate_profile: { field: "fargate_profile_name", maxLength: 255 },
  aws_eks_node_group: { field: "node_group_name", maxLength: 255 },
  aws_iam_role: { field: "name", maxLength: 64 },
  aws_key_pair: { field: "key_name", maxLength: 255 },
  aws_kms_alias: { field: "name", maxLength: 238, prefix: "alias/" },
  aws_sqs_queue: { field: "name", maxLength: 80 },
};

/** The field that is given a name when the program leaves it out. */
export function autoNameOf(schema: Schema): (Omit<AutoName, "field"> & { field: Field }) | undefined {
  const rule = AUTO_NAMES[schema.type] ?? { field: "name", maxLength: 255 };
  const field = schema.fields.find(({ terraform }) => terraform === rule.field);
  return field?.optional || field?.required ? { ...rule, field } : undefined;
}

export const PULUMI_DEFAULTS: Record<string, Record<string, string>> = {
  aws_security_group: { description: "Managed by Pulumi" },
};

/** Assumed where stored outputs lack them. */
export const STATE_DEFAULTS: Record<string, Bag> = {
  aws_eks_cluster: { bootstrapSelfManagedAddons: true },
};

/** Filled in where the provider's answer lacks them, as it does after an import. */
export const OUTPUT_DEFAULTS: Record<string, Bag> = {
  aws_autoscaling_group: { forceDelete: false, forceDeleteWarmPool: false, waitForCapacityTimeout: "10m" },
};

export const ALWAYS_DELETE_FIRST = new Set([
  "aws_iam_group_policy_attachment",
  "aws_iam_policy_attachment",
  "aws_iam_role_policy_attachment",
  "aws_iam_user_policy_attachment",
  "aws_security_group_rule",
]);
