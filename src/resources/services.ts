import { unless } from "../aws/errors.ts";
import type { Aws } from "../aws/session.ts";
import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import { logGroupName, namePrefix } from "../model/names.ts";
import { actions } from "../model/policy-documents.ts";
import type { Properties } from "../model/resource.ts";
import type { Place } from "../model/spec.ts";
import { hasKarpenter } from "../model/spec-queries.ts";
import { arnIn, hasOurTag, hasOurTagOrNone, ifAny, statement } from "../model/statements.ts";
import { identifyingTags } from "./ec2-shared.ts";
import type { Edit } from "./properties.ts";
import { asSetting, asStatements, harmlessChange, rule } from "./properties.ts";
import type { ResourceRow } from "./row.ts";
import { findByName, harmless, hasNoTags, losesIt, neverBusy, scopedReads, unscopedReads } from "./row.ts";

// Each client is loaded when it is first used, since most runs use none of them.
const events = () => import("@aws-sdk/client-eventbridge");
const kms = () => import("@aws-sdk/client-kms");
const logs = () => import("@aws-sdk/client-cloudwatch-logs");
const sqs = () => import("@aws-sdk/client-sqs");

/** Some of CloudWatch's actions take the ARN with `:*` and some without. */
const logGroupArns = (place: Place): string[] =>
  ["", ":*"].map((end) => arnIn(place, "logs")(`log-group:${logGroupName(place.name)}${end}`));
const keyArns = (place: Place): string[] => [arnIn(place, "kms")("key/*")];
const queueArns = (place: Place): string[] => [arnIn(place, "sqs")(`${namePrefix(place)}*`)];
const ruleArns = (place: Place): string[] => [arnIn(place, "events")(`rule/${namePrefix(place)}*`)];

const forKarpenter = (service: string, names: string, arns: (place: Place) => string[]) =>
  ifAny(hasKarpenter, (spec) => statement("KeepKarpentersQueue", actions(service, names), arns(spec)));

/** The newest, since an earlier cluster of this name may have left a key with the same tags. */
async function findKey(inputs: Properties, aws: Aws): Promise<string | undefined> {
  const { keysTagged } = await import("../aws/leftovers/keys.ts");
  return (await keysTagged(aws, identifyingTags(inputs)))[0];
}

/** A retention of 0 days is for ever. */
const losesLogs = ({ before, after }: Edit): Effect[] =>
  after && (!before || after < before) ? [loses(`the logs that are more than ${after} days old`)] : [];

/** What the cluster needs of KMS, CloudWatch Logs, SQS and EventBridge. */
export const SERVICE_ROWS = {
  logGroup: {
    type: "aws:cloudwatch/logGroup:LogGroup",
    label: () => "log group",
    grantsAccess: false,
    typicalSeconds: {},
    find: findByName,
    isBusy: neverBusy,
    async untag({ outputs }, tagKeys, aws) {
      const { CloudWatchLogsClient, UntagResourceCommand } = await logs();
      return aws.client(CloudWatchLogsClient).send(new UntagResourceCommand({ resourceArn: outputs.arn, tagKeys }));
    },
    volatileOutputs: [],
    isVital: false,
    properties: { retentionInDays: rule(asSetting("logs.retentionDays"), losesLogs) },
    removalEffects: losesIt,
    destroyed: "with-its-stack",
    readPermissions: (place) => [
      ...unscopedReads("logs", "DescribeLogGroups"),
      ...scopedReads("logs", "ListTagsForResource", logGroupArns(place)),
    ],
    writePermissions: ([spec]) =>
      statement(
        "KeepLogGroup",
        actions(
          "logs",
          "CreateLogGroup DeleteLogGroup DeleteRetentionPolicy PutRetentionPolicy TagLogGroup TagResource UntagResource",
        ),
        logGroupArns(spec),
      ),
  },
  key: {
    type: "aws:kms/key:Key",
    label: () => "encryption key",
    grantsAccess: false,
    typicalSeconds: {},
    find: findKey,
    isBusy: neverBusy,
    async untag({ id }, TagKeys, aws) {
      const { KMSClient, UntagResourceCommand } = await kms();
      return aws.client(KMSClient).send(new UntagResourceCommand({ KeyId: id, TagKeys }));
    },
    volatileOutputs: [],
    isVital: true,
    properties: {
      enableKeyRotation: harmlessChange(asSetting("rotation")),
      isEnabled: harmlessChange(asSetting("enabled")),
      description: harmlessChange(asSetting("description")),
    },
    // Only a key that the cluster never came to use can go, and KMS keeps it for 30 days.
    removalEffects: harmless,
    destroyed: "with-its-stack",
    readPermissions: (place) =>
      scopedReads("kms", "DescribeKey GetKeyPolicy GetKeyRotationStatus ListResourceTags", keyArns(place)),
    writePermissions: ifAny(
      ({ encryption }) => encryption === true,
      (spec) => [
        ...statement("MakeKey", actions("kms", "CreateKey TagResource"), ["*"], hasOurTagOrNone(spec)),
        ...statement(
          "KeepKey",
          actions(
            "kms",
            "CreateGrant EnableKey EnableKeyRotation ScheduleKeyDeletion TagResource UntagResource UpdateKeyDescription",
          ),
          keyArns(spec),
          hasOurTag("Resource", spec),
        ),
        ...statement("FindKeyAfterACrash", ["kms:ListKeys"], ["*"]),
      ],
    ),
  },
  queue: {
    type: "aws:sqs/queue:Queue",
    label: (name) => `queue ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    async find({ name }, aws) {
      const { GetQueueUrlCommand, QueueDoesNotExist, SQSClient } = await sqs();
      const read = aws.client(SQSClient).send(new GetQueueUrlCommand({ QueueName: name }));
      return (await unless(read, (error) => error instanceof QueueDoesNotExist))?.QueueUrl;
    },
    isBusy: neverBusy,
    async untag({ id }, TagKeys, aws) {
      const { SQSClient, UntagQueueCommand } = await sqs();
      return aws.client(SQSClient).send(new UntagQueueCommand({ QueueUrl: id, TagKeys }));
    },
    volatileOutputs: ["policy"],
    isVital: false,
    properties: {},
    removalEffects: harmless,
    destroyed: "beside-control-plane",
    readPermissions: (place) => scopedReads("sqs", "GetQueueAttributes GetQueueUrl ListQueueTags", queueArns(place)),
    writePermissions: forKarpenter("sqs", "CreateQueue DeleteQueue SetQueueAttributes TagQueue UntagQueue", queueArns),
  },
  queuePolicy: {
    type: "aws:sqs/queuePolicy:QueuePolicy",
    label: (name) => `policy of queue ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ queueUrl }) => queueUrl,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: { policy: { ...harmlessChange(asStatements("policy")), isShownWhenAdded: true } },
    removalEffects: harmless,
    destroyed: "beside-control-plane",
    readPermissions: (place) => scopedReads("sqs", "GetQueueAttributes", queueArns(place)),
    writePermissions: forKarpenter("sqs", "SetQueueAttributes", queueArns),
  },
  eventRule: {
    type: "aws:cloudwatch/eventRule:EventRule",
    label: (name) => `event rule ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: findByName,
    isBusy: neverBusy,
    async untag({ outputs }, TagKeys, aws) {
      const { EventBridgeClient, UntagResourceCommand } = await events();
      return aws.client(EventBridgeClient).send(new UntagResourceCommand({ ResourceARN: outputs.arn, TagKeys }));
    },
    volatileOutputs: [],
    isVital: false,
    properties: { eventPattern: harmlessChange(asSetting("events")) },
    removalEffects: harmless,
    destroyed: "beside-control-plane",
    readPermissions: (place) => scopedReads("events", "DescribeRule ListTagsForResource", ruleArns(place)),
    writePermissions: forKarpenter("events", "DeleteRule PutRule TagResource UntagResource", ruleArns),
  },
  eventTarget: {
    type: "aws:cloudwatch/eventTarget:EventTarget",
    label: (name) => `event target ${name}`,
    grantsAccess: false,
    typicalSeconds: {},
    find: ({ rule, targetId }) => `${rule}-${targetId}`,
    isBusy: neverBusy,
    untag: hasNoTags,
    volatileOutputs: [],
    isVital: false,
    properties: { arn: harmlessChange(asSetting("queue")) },
    removalEffects: harmless,
    destroyed: "beside-control-plane",
    readPermissions: (place) => scopedReads("events", "ListTargetsByRule", ruleArns(place)),
    writePermissions: forKarpenter("events", "PutTargets RemoveTargets", ruleArns),
  },
} satisfies Record<string, ResourceRow>;
