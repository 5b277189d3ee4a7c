import { usesEnvironmentKeys } from "../aws/session.ts";
import { logGroupName, TAG } from "../model/names.ts";
import { added, type Check, changed, type GuardInput } from "./types.ts";

/** About what AWS takes: a control plane and nodes, a roll of nodes, or a smaller change. */
function minutesNeeded(input: GuardInput): number {
  if (changed(input, (spec) => spec.version)) return 20;
  if (changed(input, (spec) => spec.nodeGroups)) return 10;
  return changed(input, (spec) => spec) ? 3 : 0;
}

/** Profiles, SSO and instance roles renew themselves. Keys in the environment do not. */
export const credentials: Check = async (input, report) => {
  const { config } = input.aws;
  const { expiration } = await config.credentials();
  if (!expiration || !usesEnvironmentKeys(config.profile)) return;
  const [left, needed] = [Math.floor((expiration.getTime() - Date.now()) / 60_000), minutesNeeded(input)];
  if (left >= needed || needed === 0) return;
  report.refuse(
    `The credentials in the environment expire in ${Math.max(left, 0)} minutes, and this run takes about ${needed}.`,
    'Get fresh ones, as with: eval "$(aws configure export-credentials --format env)", or use --profile, which renews them.',
  );
};

export const support: Check = async (input, report) => {
  const { spec, facts } = input;
  const profiles = added(input, ({ nodeGroups }) => nodeGroups.filter(({ type }) => type === "fargate"));
  if (profiles.length > 0 && spec.partition === "aws-us-gov") {
    report.refuse("EKS does not offer Fargate in GovCloud.", "Use a managed or self-managed group.");
  }
  if (!changed(input, ({ version, supportPolicy }) => [version, supportPolicy])) return;
  const offered = await facts.kubernetesVersions();
  if (offered.find(({ version }) => version === spec.version)?.support !== "extended") return;
  const standard = offered.filter((offer) => offer.support === "standard").map(({ version }) => version);
  if (spec.supportPolicy === "STANDARD") {
    return report.refuse(
      `Kubernetes ${spec.version} is past standard support, and supportPolicy is STANDARD.`,
      `Use one of ${standard.join(", ")}, or set supportPolicy: EXTENDED.`,
    );
  }
  report.warn(
    `Kubernetes ${spec.version} is in extended support, where the control plane costs six times as much as with ${standard.join(", ")}.`,
  );
};

/** EKS dictates the log group's name, so one that an earlier cluster left stands in the way of ours. */
export const logGroup: Check = async ({ aws, spec, live, previous }, report) => {
  if (live.cluster) return;
  const sdk = await import("@aws-sdk/client-cloudwatch-logs");
  const client = aws.client(sdk.CloudWatchLogsClient);
  const name = logGroupName(spec.name);
  const { logGroups = [] } = await client.send(new sdk.DescribeLogGroupsCommand({ logGroupNamePrefix: name }));
  const arn = logGroups.find((group) => group.logGroupName === name)?.arn;
  if (!arn) return;
  const { tags } = await client.send(new sdk.ListTagsForResourceCommand({ resourceArn: arn.replace(/:\*$/, "") }));
  if (previous && tags?.[TAG.cluster] === spec.name) return;
  report.refuse(
    `The log group ${name} exists, left by an earlier cluster of this name.`,
    `Choose another name or, if its logs can go, run: aws logs delete-log-group --region ${aws.region} --log-group-name ${name}`,
  );
};
