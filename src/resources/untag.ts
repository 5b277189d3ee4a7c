import { AutoScalingClient, DeleteTagsCommand as UntagScalingGroup } from "@aws-sdk/client-auto-scaling";
import { CloudWatchLogsClient, UntagResourceCommand as UntagLogGroup } from "@aws-sdk/client-cloudwatch-logs";
import { DeleteTagsCommand, EC2Client, paginateDescribeTags } from "@aws-sdk/client-ec2";
import { EKSClient, UntagResourceCommand as UntagEks } from "@aws-sdk/client-eks";
import { EventBridgeClient, UntagResourceCommand as UntagRule } from "@aws-sdk/client-eventbridge";
import {
  IAMClient,
  UntagInstanceProfileCommand,
  UntagOpenIDConnectProviderCommand,
  UntagRoleCommand,
} from "@aws-sdk/client-iam";
import { KMSClient, UntagResourceCommand as UntagKey } from "@aws-sdk/client-kms";
import { SQSClient, UntagQueueCommand } from "@aws-sdk/client-sqs";
import { isNotFound, unless } from "../aws/errors.ts";
import { fewAtOnce } from "../aws/few-at-once.ts";
import { collect } from "../aws/pages.ts";
import type { Aws } from "../aws/session.ts";
import { TAG } from "../model/names.ts";
import { TYPE } from "../programs/types.ts";
import type { StateResource } from "../state/checkpoint.ts";

const OURS: string[] = Object.values(TAG);

function untag(aws: Aws, { type, id = "", outputs = {} }: StateResource): Promise<unknown> | undefined {
  const tags = Array.isArray(outputs.tags) ? outputs.tags.map(({ key }) => key) : Object.keys(outputs.tags ?? {});
  const TagKeys = OURS.filter((key) => tags.includes(key));
  if (TagKeys.length === 0) return undefined;
  const arn = outputs.arn ?? outputs.accessEntryArn ?? outputs.associationArn;
  if (type.startsWith("aws:eks/"))
    return aws.client(EKSClient).send(new UntagEks({ resourceArn: arn, tagKeys: TagKeys }));
  switch (type) {
    case TYPE.role:
      return aws.client(IAMClient).send(new UntagRoleCommand({ RoleName: id, TagKeys }));
    case TYPE.instanceProfile:
      return aws.client(IAMClient).send(new UntagInstanceProfileCommand({ InstanceProfileName: id, TagKeys }));
    case TYPE.oidcProvider:
      return aws
        .client(IAMClient)
        .send(new UntagOpenIDConnectProviderCommand({ OpenIDConnectProviderArn: arn, TagKeys }));
    case TYPE.key:
      return aws.client(KMSClient).send(new UntagKey({ KeyId: id, TagKeys }));
    case TYPE.logGroup:
      return aws.client(CloudWatchLogsClient).send(new UntagLogGroup({ resourceArn: arn, tagKeys: TagKeys }));
    case TYPE.queue:
      return aws.client(SQSClient).send(new UntagQueueCommand({ QueueUrl: id, TagKeys }));
    case TYPE.eventRule:
      return aws.client(EventBridgeClient).send(new UntagRule({ ResourceARN: arn, TagKeys }));
    case TYPE.autoScalingGroup: {
      const Tags = TagKeys.map((Key) => ({ ResourceId: id, ResourceType: "auto-scaling-group", Key }));
      return aws.client(AutoScalingClient).send(new UntagScalingGroup({ Tags }));
    }
  }
  return undefined;
}

/** Takes our tags off a cluster's resources. EC2's are found by tag, since instances and volumes are not in the state. */
export async function removeOwnershipTags(aws: Aws, name: string, resources: StateResource[]): Promise<void> {
  const client = aws.client(EC2Client);
  const Filters = [
    { Name: "key", Values: [TAG.cluster] },
    { Name: "value", Values: [name] },
  ];
  const ids = await collect(paginateDescribeTags({ client }, { Filters }), (page) =>
    page.Tags?.flatMap((tag) => tag.ResourceId ?? []),
  );
  const Tags = OURS.map((Key) => ({ Key }));
  // One at a time: a resource that has just gone would fail a whole batch.
  const calls = [
    ...ids.map((id) => () => client.send(new DeleteTagsCommand({ Resources: [id], Tags }))),
    ...resources.map((resource) => async () => untag(aws, resource)),
  ];
  await fewAtOnce(calls, (call) => unless<unknown>(call(), isNotFound));
}
