import * as aws from "@pulumi/aws";
import * as pulumi from "@pulumi/pulumi";
import { KARPENTER_DISCOVERY_TAG, physicalName } from "../../model/names.ts";
import { karpenterDiscovery } from "../../model/spec-queries.ts";
import type { ClusterContext } from "./context.ts";

/** The events on which Karpenter drains a node before it is lost. */
const WARNINGS = {
  health: ["aws.health", "AWS Health Event"],
  spot: ["aws.ec2", "EC2 Spot Instance Interruption Warning"],
  rebalance: ["aws.ec2", "EC2 Instance Rebalance Recommendation"],
  state: ["aws.ec2", "EC2 Instance State-change Notification"],
  reservation: ["aws.ec2", "EC2 Capacity Reservation Instance Interruption Warning"],
};

export function tagSecurityGroupForKarpenter({ spec, cluster, provider }: ClusterContext): void {
  const value = karpenterDiscovery(spec);
  if (!value) return;
  const args = { resourceId: cluster.clusterSecurityGroupId, key: KARPENTER_DISCOVERY_TAG, value };
  new aws.ec2.Tag("karpenter-discovery", args, { provider });
}

export function createKarpenterQueue({ spec, tags, provider }: ClusterContext, name: string): void {
  const queue = new aws.sqs.Queue(
    "karpenter",
    { name, messageRetentionSeconds: 300, sqsManagedSseEnabled: true, tags: tags() },
    { provider },
  );
  const rules = Object.entries(WARNINGS).map(([kind, [source, detailType]]) => {
    const key = `karpenter-${kind}`;
    const eventPattern = JSON.stringify({ source: [source], "detail-type": [detailType] });
    const rule = new aws.cloudwatch.EventRule(
      key,
      { name: physicalName(spec, key), eventPattern, tags: tags() },
      { provider },
    );
    new aws.cloudwatch.EventTarget(key, { rule: rule.name, targetId: "karpenter", arn: queue.arn }, { provider });
    return rule.arn;
  });
  const policy = {
    Version: "2012-10-17",
    Statement: [
      {
        Effect: "Allow",
        Principal: { Service: "events.amazonaws.com" },
        Action: "sqs:SendMessage",
        Resource: queue.arn,
        Condition: { ArnEquals: { "aws:SourceArn": rules } },
      },
    ],
  };
  new aws.sqs.QueuePolicy("karpenter", { queueUrl: queue.url, policy: pulumi.jsonStringify(policy) }, { provider });
}
