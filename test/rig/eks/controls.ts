import type { AddonIssue, Insight } from "@aws-sdk/client-eks";
import { KubeClient } from "../kube/client.ts";
import type { Labels } from "../kube/objects.ts";
import { failedLaunchMessage } from "./health.ts";
import { Leftovers } from "./leftovers.ts";
import type { ClusterState } from "./state.ts";
import { refresh, settle } from "./sync.ts";
import { KUBERNETES_VERSIONS } from "./versions.ts";
import type { Hold, SlowAction, World } from "./world.ts";

interface FailedLaunch {
  description: string;
  statusMessage: string;
  startTime: Date;
}

interface App {
  name: string;
  namespace?: string;
  replicas?: number;
  nodeSelector?: Labels;
  /** `{ maxUnavailable: 0 }` blocks every drain. */
  budget?: { minAvailable?: number | string; maxUnavailable?: number | string };
}

const UNHEALTHY: AddonIssue = {
  code: "InsufficientNumberOfReplicas",
  message: "The add-on is unhealthy because it doesn't have the desired number of replicas.",
};

/** What tests can do to EKS that its API cannot. Clusters go by name. */
export function controlsOf(world: World) {
  function clusterNamed(name: string): ClusterState {
    const cluster = [...world.clusters.values()].find(({ data }) => data.name === name);
    if (!cluster) throw new Error(`The rig has no cluster named ${name}.`);
    return cluster;
  }

  const refreshAll = () => Promise.all([...world.clusters.values()].map((cluster) => refresh(world, cluster)));

  function kube(name: string): KubeClient {
    return new KubeClient(async (method, path, body) => {
      const cluster = clusterNamed(name);
      if (!cluster.kube) throw new Error(`The cluster ${name} has no control plane.`);
      await refresh(world, cluster);
      const reply = await cluster.kube.admin.send(method, path, body);
      if (method !== "GET") await settle(world, cluster);
      return reply;
    });
  }

  return {
    /** The gateway calls this after a write to another service, since nodes depend on the rest of the account. */
    accountChanged(): void {
      world.revision++;
    },

    /** The launches of an Auto Scaling group that failed for want of capacity, or for the account's plan. */
    async scalingActivities(groupName: string): Promise<FailedLaunch[]> {
      if (world.noCapacity.length === 0 && !world.freePlan) return [];
      await refreshAll();
      const members = new Map([...world.clusters.values()].flatMap((cluster) => [...cluster.members]));
      return [...members.values()]
        .filter(({ boot }) => boot.unlaunched && boot.scalingGroup === groupName)
        .map((member) => ({
          description: `Launching a new EC2 instance.  Status Reason: ${failedLaunchMessage(member)}`,
          statusMessage: failedLaunchMessage(member),
          startTime: new Date(member.boot.launchedAt),
        }));
    },

    /** A cluster administrator's client, which works even when the endpoint is private. */
    kube,

    /** Runs a Deployment, with a disruption budget of the same name if one is given. */
    async deploy(
      cluster: string,
      { name, namespace = "default", replicas = 2, nodeSelector, budget }: App,
    ): Promise<void> {
      const client = kube(cluster);
      const selector = { matchLabels: { app: name } };
      const template = {
        metadata: { labels: selector.matchLabels },
        spec: { nodeSelector, containers: [{ name, image: name }] },
      };
      await client.apply("/api/v1/namespaces", { metadata: { name: namespace } });
      await client.apply(`/apis/apps/v1/namespaces/${namespace}/deployments`, {
        metadata: { name },
        spec: { replicas, selector, template },
      });
      if (!budget) return;
      await client.apply(`/apis/policy/v1/namespaces/${namespace}/poddisruptionbudgets`, {
        metadata: { name },
        spec: { ...budget, selector },
      });
    },

    /** Why each instance of a cluster is not a ready node. EKS's API, like the real one, does not say. */
    async whyNotReady(name: string): Promise<string[]> {
      const cluster = clusterNamed(name);
      await refresh(world, cluster);
      return [...cluster.members.values()]
        .filter(({ boot, problem }) => problem && (boot.clusterName ?? name) === name)
        .map(({ boot, problem }) => `${boot.id} of ${boot.scalingGroup}: ${problem}`);
    },

    /** Makes what the cluster's controllers would; with `as`, what another cluster's would in the same VPC. */
    leftovers: (name: string, { as }: { as?: string } = {}): Leftovers => new Leftovers(clusterNamed(name), as),

    /** From now on instances of these types (patterns; by default all) fail to launch. An empty list ends that. */
    async noCapacity(instanceTypes: string[] = ["*"]): Promise<void> {
      await refreshAll();
      world.noCapacity = instanceTypes;
      world.revision++;
    },

    /** Puts the account on AWS's free plan, or back on the paid one. Instances that run already go on. */
    async setFreePlan(isFree: boolean): Promise<void> {
      await refreshAll();
      world.freePlan = isFree;
      world.revision++;
    },

    isOnFreePlan: (): boolean => world.freePlan,

    /** The next such operation is accepted, and then ends as FAILED, CREATE_FAILED, DELETE_FAILED or a failed update. */
    failNext(action: SlowAction): void {
      world.failures.add(action);
    },

    /** The next such operation is accepted, and stays in progress until it is released. */
    holdNext: (action: SlowAction): Hold => world.hold(action),

    /** An add-on shows as DEGRADED until this is called with null. */
    degradeAddon(cluster: string, name: string, issue: AddonIssue | null = UNHEALTHY): void {
      const addon = clusterNamed(cluster).addons.get(name);
      if (!addon) throw new Error(`The cluster ${cluster} has no add-on ${name}.`);
      addon.forcedIssue = issue ?? undefined;
      world.revision++;
    },

    /** Insights beside those that are worked out. They default to upgrade readiness for the next version. */
    setInsights(cluster: string, insights: Insight[]): void {
      clusterNamed(cluster).insights = insights;
    },

    /** Overrides whether the endpoint answers: true as from a VPN, false as from outside the allowed ranges. */
    setReachable(cluster: string, reachable: boolean | undefined): void {
      clusterNamed(cluster).reachable = reachable;
    },

    /** AWS releases a newer build of each add-on's default version, which becomes the default. */
    releaseAddons(): void {
      for (const { releases } of world.addons) {
        for (const release of releases.filter(({ defaultFor }) => defaultFor.length > 0)) {
          const version = release.version.replace(/\d+$/, (build) => String(Number(build) + 1));
          releases.splice(releases.indexOf(release), 0, { ...release, version });
          release.defaultFor = [];
        }
      }
    },

    setDefaultVersion(version: string): void {
      if (!KUBERNETES_VERSIONS.some((known) => known.version === version))
        throw new Error(`The rig has no Kubernetes ${version}.`);
      world.defaultVersion = version;
    },
  };
}
