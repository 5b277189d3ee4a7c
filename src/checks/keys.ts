import type { KeyMetadata } from "@aws-sdk/client-kms";
import type { Aws } from "../aws/session.ts";
import { iamArn } from "../model/arns.ts";
import type { Spec } from "../model/spec.ts";
import { isInstanceGroup } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import { added, type Check, type Report } from "./types.ts";

const ec2 = () => import("../aws/ec2-checks.ts");
const kms = () => import("../aws/kms-checks.ts");

/** It starts the nodes of managed and self-managed groups alike. */
const SCALING_ROLE = "AWSServiceRoleForAutoScaling";

/** The key, unless it is refused. `about` names it in a sentence. */
async function usableKey(
  aws: Aws,
  report: Report,
  id: string,
  about = `KMS key ${id}`,
): Promise<KeyMetadata | undefined> {
  const key = await (await kms()).describeKey(aws, id);
  const hint = `Use an enabled, symmetric key in ${aws.region}.`;
  if (!key) report.refuse(`There is no ${about}.`, hint);
  else if (key.KeyState !== "Enabled") report.refuse(`The ${about} is in the state ${key.KeyState}.`, hint);
  else if (key.KeySpec !== "SYMMETRIC_DEFAULT") report.refuse(`The ${about} is of the kind ${key.KeySpec}.`, hint);
  else return key;
  return undefined;
}

/** Without the use of its disk's key a node is terminated as it starts, again and again until EKS gives up. */
async function suitsDisks(aws: Aws, report: Report, named: string | undefined): Promise<void> {
  const id = named ?? (await (await ec2()).defaultDiskKey(aws));
  if (!id) return;
  const about = named ? `KMS key ${id}` : `KMS key ${id} (the account's default for EBS)`;
  const key = await usableKey(aws, report, id, about);
  if (!key?.Arn || key.KeyManager === "AWS" || (await (await kms()).mayAdmit(aws, key.Arn, SCALING_ROLE))) return;
  const role = iamArn(aws, `role/aws-service-role/autoscaling.amazonaws.com/${SCALING_ROLE}`);
  report.refuse(
    `Auto Scaling may not use the ${about}, so no node could start.`,
    `Set the groups' disk.kmsKeyArn to a key that it may use, or run: aws kms create-grant --region ${aws.region} --key-id ${key.Arn} --grantee-principal ${role} --operations CreateGrant Decrypt DescribeKey Encrypt GenerateDataKey GenerateDataKeyWithoutPlaintext ReEncryptFrom ReEncryptTo`,
  );
}

/** Undefined stands for the account's default. A brought launch template has disks of its own. */
const diskKeys = ({ nodeGroups }: Spec): (string | undefined)[] =>
  unique(
    nodeGroups
      .filter(isInstanceGroup)
      .filter((group) => group.type !== "managed" || !group.launchTemplate)
      .map(({ disk }) => disk.kmsKeyArn),
  );

export const keys: Check = async (input, report) => {
  const { aws } = input;
  const secrets = added(input, ({ encryption }) => (typeof encryption === "object" ? [encryption.kmsKeyArn] : []));
  const pairs = added(input, ({ nodeGroups }) =>
    unique(nodeGroups.filter(isInstanceGroup).flatMap(({ ssh }) => ssh?.keyName ?? [])),
  );
  await Promise.all([
    report.each(secrets, async (arn) => void (await usableKey(aws, report, arn))),
    report.each(added(input, diskKeys), (arn) => suitsDisks(aws, report, arn)),
    report.each(pairs, async (name) => {
      if (await (await ec2()).hasKeyPair(aws, name)) return;
      report.refuse(
        `There is no EC2 key pair "${name}" in ${aws.region}.`,
        "Check its name, or give ssh.publicKey in its place.",
      );
    }),
  ]);
};
