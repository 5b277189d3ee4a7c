import { createHash } from "node:crypto";
import type { DescribeInsightRequest, Insight, InsightStatusValue, ListInsightsRequest } from "@aws-sdk/client-eks";
import { found } from "./errors.ts";
import { page } from "./model.ts";
import type { Call, Checked, ClusterState, Handlers } from "./state.ts";
import { refresh } from "./sync.ts";
import { findVersion, minorOf } from "./versions.ts";
import { liveClusterOf, type World } from "./world.ts";

const MAX_SKEW = 3;

function skewInsight(component: string, next: string, versions: string[]): Insight {
  const lag = Math.max(0, ...versions.map((version) => minorOf(next) - minorOf(version)));
  const [status, verdict]: [InsightStatusValue, string] =
    lag > MAX_SKEW ? ["ERROR", "would be too far behind"] : lag > 1 ? ["WARNING", "are behind"] : ["PASSING", "match"];
  return {
    name: `${component} version skew`,
    description: `Checks whether an upgrade would leave ${component} outside Kubernetes's version skew policy.`,
    insightStatus: { status, reason: `${component} versions ${verdict} the cluster control plane version.` },
    recommendation: `Upgrade ${component} to the control plane's version.`,
  };
}

function addonInsight(world: World, { addons }: ClusterState, next: string): Insight {
  const details = [...addons.values()].map(({ data }) => {
    const releases = world.addons.find(({ name }) => name === data.addonName)?.releases ?? [];
    return {
      data,
      compatibleVersions: releases.filter(({ compatible }) => compatible.includes(next)).map(({ version }) => version),
    };
  });
  const behind = details.filter(({ data, compatibleVersions }) => !compatibleVersions.includes(data.addonVersion));
  const insightStatus: Insight["insightStatus"] =
    behind.length > 0
      ? {
          status: "ERROR",
          reason: "At least one installed EKS add-on is not compatible with the next Kubernetes version.",
        }
      : { status: "PASSING", reason: "All installed EKS add-on versions are compatible with next Kubernetes version." };
  return {
    name: "EKS add-on version compatibility",
    description: "Checks whether the installed EKS add-ons run on the next version of Kubernetes.",
    insightStatus,
    recommendation: "Upgrade your EKS add-on to a newer version that is compatible with the next Kubernetes version.",
    resources: behind.map(({ data }) => ({ insightStatus, arn: data.addonArn })),
    categorySpecificSummary: {
      addonCompatibilityDetails: details.map(({ data, compatibleVersions }) => ({
        name: data.addonName,
        compatibleVersions,
      })),
    },
  };
}

async function insightsOf(call: Call, name: string): Promise<Insight[]> {
  const cluster = liveClusterOf(call, name);
  await refresh(call.world, cluster);
  const next = `1.${minorOf(cluster.data.version) + 1}`;
  const kubelets = (cluster.snapshot?.nodes ?? []).flatMap(({ status }) => status?.nodeInfo?.kubeletVersion ?? []);
  const proxy = cluster.addons.get("kube-proxy")?.data.addonVersion;
  const worked = [
    skewInsight("Kubelet", next, kubelets),
    skewInsight("kube-proxy", next, proxy ? [proxy] : []),
    addonInsight(call.world, cluster, next),
  ];
  return [...cluster.insights, ...(findVersion(next) ? worked : [])].map((insight) => ({
    id: createHash("md5")
      .update(`${insight.name} ${insight.kubernetesVersion ?? next}`)
      .digest("hex")
      .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    category: "UPGRADE_READINESS",
    kubernetesVersion: next,
    lastRefreshTime: new Date(),
    lastTransitionTime: cluster.data.createdAt,
    resources: [],
    ...insight,
  }));
}

export const insightHandlers: Handlers = {
  async ListInsights(input: Checked<ListInsightsRequest>, call) {
    const { categories, kubernetesVersions, statuses } = input.filter ?? {};
    const passes = <T>(wanted: T[] | undefined, value: T | undefined): boolean =>
      !wanted?.length || wanted.some((one) => one === value);
    const summaries = (await insightsOf(call, input.clusterName))
      .filter((one) => passes(categories, one.category) && passes(kubernetesVersions, one.kubernetesVersion))
      .filter((one) => passes(statuses, one.insightStatus?.status))
      .map(({ recommendation, additionalInfo, resources, categorySpecificSummary, ...summary }) => summary);
    return page("insights", summaries, input);
  },

  async DescribeInsight({ clusterName, id }: Checked<DescribeInsightRequest>, call) {
    const insight = (await insightsOf(call, clusterName)).find((one) => one.id === id);
    return { insight: found(insight, `No insight found for ID: ${id}`) };
  },

  // Insights are worked out on each read, so a refresh has nothing left to do.
  StartInsightsRefresh({ clusterName }: { clusterName: string }, call) {
    liveClusterOf(call, clusterName);
    return { status: "IN_PROGRESS", message: "Insights refresh started." };
  },

  DescribeInsightsRefresh({ clusterName }: { clusterName: string }, call) {
    liveClusterOf(call, clusterName);
    return { status: "COMPLETED", message: "Insights refresh completed.", startedAt: new Date(), endedAt: new Date() };
  },
};
