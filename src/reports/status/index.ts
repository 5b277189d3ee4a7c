import type { Addon, Cluster } from "@aws-sdk/client-eks";
import { describeControlPlane } from "../../aws/control-plane.ts";
import { isDenied, unless } from "../../aws/errors.ts";
import type { Aws } from "../../aws/session.ts";
import { isReady, type KubeNode, kubeClient } from "../../kube/client.ts";
import { countNodes } from "../../kube/ready.ts";
import type { Problem } from "../../model/errors.ts";
import type { GroupSpec, Spec } from "../../model/spec.ts";
import { grantedOutsideConfig } from "../outside-config.ts";
import { explainGroups, missingEntries, withoutGroups } from "./causes.ts";
import { type HealthIssue, type ObservedGroup, observeAddon, observeGroups, stateOf } from "./observe.ts";
import { problemOf, type StatusInput } from "./remedies.ts";
import { newerAddonVersion, readSupport, type Support } from "./upgrades.ts";

export interface Status {
  name: string;
  region: string;
  healthy: boolean;
  controlPlane: { state: string; version?: string; endpoint?: string } & Partial<Support>;
  /** `ready` is absent when the Kubernetes API could not be read, and `wanted` where pods decide it. */
  groups: {
    name: string;
    type: GroupSpec["type"] | "auto";
    state: string;
    version?: string;
    ready?: number;
    wanted?: number;
  }[];
  addons: { name: string; state: string; version?: string; upgrade?: string }[];
  problems: Problem[];
  /** Worth knowing, but no fault of the cluster's. */
  notes: string[];
}

type Recorded = StatusInput & { converged: boolean };

const WORKING = ["active", "updating"];

const UNREAD = {
  unreachable: "The Kubernetes API is out of reach from here, so Ready nodes were not counted.",
  denied: "These credentials may not list nodes, so Ready nodes were not counted. An admin access entry allows it.",
};

async function readNodes(aws: Aws, cluster?: Cluster): Promise<KubeNode[] | keyof typeof UNREAD> {
  const { name, endpoint, certificateAuthority } = cluster ?? {};
  if (!name || !endpoint || !certificateAuthority?.data) return "unreachable";
  const kube = kubeClient(aws, { name, endpoint, certificateAuthority: certificateAuthority.data });
  const reach = await kube.reachable();
  return reach === "ok" ? kube.listNodes() : reach;
}

/** The problems of something that EKS reports on: that it is gone, or its health issues, or its state. */
function problemsOf(
  input: Recorded,
  where: string,
  { state, issues = [] }: { state: string; issues?: HealthIssue[] },
  code = "unhealthy",
): Problem[] {
  const up = input.commandFor("up");
  if (state === "missing" && input.converged) {
    const message = "It was deleted outside eks-install.";
    return [{ where, code: "deleted-outside", message, hint: `Make it again with: ${up}` }];
  }
  if (state === "missing") {
    const message = "It does not exist, and the last run did not finish.";
    return [{ where, code: "unfinished", message, hint: `Run: ${up}` }];
  }
  if (issues.length > 0) return issues.map((issue) => problemOf(input, where, issue, code));
  if (WORKING.includes(state)) return [];
  const hint = state === "creating" ? "Look again in a few minutes." : `Repair it with: ${up}`;
  return [{ where, code, message: `Its state is ${state}.`, hint }];
}

function groupRows(spec: Spec, groups: ObservedGroup[], nodes: KubeNode[] | undefined): Status["groups"] {
  const counts = nodes && countNodes(nodes, spec, {});
  const auto = nodes?.filter((node) => node.metadata.labels?.["eks.amazonaws.com/compute-type"] === "auto");
  return [
    ...groups.map(({ spec: { name, type }, state, version, wanted }) => {
      return { name, type, state, version, ready: counts?.find((it) => it.name === name)?.ready, wanted };
    }),
    ...(spec.autoMode
      ? [{ name: "Auto Mode", type: "auto" as const, state: "active", ready: auto?.filter(isReady).length }]
      : []),
  ];
}

/** Reads AWS and the Kubernetes API side by side, and never the stacks. */
export async function readStatus(input: Recorded): Promise<Status> {
  const { aws, spec, converged, commandFor } = input;
  const { name, region } = spec;
  const reading = describeControlPlane(aws, name);
  const [cluster, nodes, support, groups, entries, addons, addonUpgrades, granted] = await Promise.all([
    reading,
    reading.then((it) => readNodes(aws, it)),
    reading.then((it) => (it?.version ? unless(readSupport(aws, it.version), isDenied) : undefined)),
    observeGroups(aws, spec),
    missingEntries(input),
    Promise.all(spec.addons.map((addon) => observeAddon(aws, name, addon.name))),
    Promise.all(spec.addons.map((addon) => unless(newerAddonVersion(aws, addon, spec.version), isDenied))),
    reading.then((it) => grantedOutsideConfig(aws, spec, it)),
  ]);
  const controlPlane = {
    state: stateOf(cluster?.status),
    version: cluster?.version,
    endpoint: cluster?.endpoint,
    ...support,
  };
  const own = problemsOf(input, "control plane", { state: controlPlane.state, issues: cluster?.health?.issues });
  if (!cluster) return { name, region, healthy: false, controlPlane, groups: [], addons: [], problems: own, notes: [] };

  const rows = groupRows(spec, groups, Array.isArray(nodes) ? nodes : undefined);
  const short = groups.flatMap((group, index) => {
    const have = rows[index]?.ready ?? group.inService;
    const lacking = have !== undefined && have < (group.wanted ?? 0);
    return group.state !== "missing" && (lacking || group.issues.length > 0) ? { group, have, lacking } : [];
  });
  const troubled = short.map(({ group }) => group);
  const causes = await explainGroups(input, troubled, entries);
  const addonState = (addon?: Addon) => ({ state: stateOf(addon?.status), issues: addon?.health?.issues });
  const addonProblems = spec.addons.flatMap(({ name }, index) =>
    problemsOf(input, `add-on ${name}`, addonState(addons[index]), "addon-degraded"),
  );
  const problems = [
    ...own,
    ...causes.map(withoutGroups),
    ...groups
      .filter((group) => !troubled.includes(group))
      .flatMap((group) => problemsOf(input, `node group ${group.spec.name}`, group)),
    ...short
      .filter(({ group, lacking }) => lacking && !causes.some((cause) => cause.groups.includes(group.spec.name)))
      .map(({ group, have }) => ({
        where: `node group ${group.spec.name}`,
        code: "nodes-not-ready",
        message: `${have} of ${group.wanted} nodes are ${Array.isArray(nodes) ? "Ready" : "running"}, and AWS reports no fault.`,
        hint: "New nodes take about two minutes. If it lasts, see their conditions with: kubectl describe nodes",
      })),
    ...addonProblems,
  ];

  return {
    name,
    region,
    healthy: problems.length === 0,
    controlPlane,
    groups: rows,
    addons: spec.addons.map(({ name }, index) => {
      const version = addons[index]?.addonVersion;
      const upgrade = addonUpgrades[index];
      return {
        name,
        state: stateOf(addons[index]?.status),
        version,
        upgrade: upgrade === version ? undefined : upgrade,
      };
    }),
    problems,
    notes: [
      ...granted,
      ...(Array.isArray(nodes) ? [] : [UNREAD[nodes]]),
      ...(converged ? [] : [`The last run has not finished. If it has stopped, run: ${commandFor("up")}`]),
    ],
  };
}
