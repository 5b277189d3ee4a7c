import { unless } from "../aws/errors.ts";
import { readLive } from "../aws/live.ts";
import type { Kube } from "../kube/client.ts";
import { hasStatus, kubeClient, selectorOf } from "../kube/client.ts";
import { reopenNodes } from "../kube/cordon.ts";
import { drain } from "../kube/drain.ts";
import { podsWithoutController } from "../kube/pods.ts";
import type { Readiness } from "../kube/ready.ts";
import { waitForNodes } from "../kube/ready.ts";
import type { Effect } from "../model/effects.ts";
import { loses } from "../model/effects.ts";
import type { Problem } from "../model/errors.ts";
import { Failure, Refusal } from "../model/errors.ts";
import { stage } from "../model/host.ts";
import type { LiveSizes } from "../model/spec.ts";
import { instanceGroups } from "../model/spec-queries.ts";
import { opensEndpoint } from "../stacks/kept-until-last.ts";
import { removedNodeSelectors, rolledNodeSelectors } from "../stacks/removed-nodes.ts";
import { controlPlaneOf } from "../state/checkpoint.ts";
import type { Plan } from "./plan-types.ts";
import { findSurplus, growReplacements, shrinkGroups, shrinkingGroups } from "./resize.ts";

/** How long nodes that were running before this command get to show that they are Ready. */
const SETTLED_NODES_SECONDS = 20;

/** A client for the Kubernetes API of the control plane that the plan found. */
export function kubeOf({ target: { aws, name }, diff }: Pick<Plan, "target" | "diff">): Kube {
  const { endpoint, certificateAuthority } = controlPlaneOf(diff.snapshot.current)?.outputs ?? {};
  return kubeClient(aws, { name, endpoint, certificateAuthority: certificateAuthority?.data });
}

export const needsDrain = (plan: Plan): boolean =>
  !plan.options.skipDrain && (removedNodeSelectors(plan.diff).length > 0 || shrinkingGroups(plan).length > 0);

export async function assertCanDrain(plan: Plan): Promise<void> {
  if (!needsDrain(plan)) return;
  const reach = await kubeOf(plan).reachable();
  // The drain comes after the endpoint has been opened.
  if (reach !== "ok" && !(reach === "unreachable" && opensEndpoint(plan.diff))) throw cannotDrain(reach);
}

function cannotDrain(reach: "denied" | "unreachable"): Refusal {
  const [cause, remedy] =
    reach === "denied"
      ? ["refuses these credentials", "Run this as one of the cluster's administrators"]
      : ["cannot be reached from here", "Run this from a network that reaches it"];
  return new Refusal("cannot-drain", `Nodes must be drained, and the Kubernetes API ${cause}.`, {
    hint: `${remedy}, or add --no-drain to remove the nodes with their pods still on them.`,
  });
}

/** Whether a pod that no controller will start again may be evicted. */
export const mayLosePod =
  ({ options, removals }: Plan) =>
  (pod: string): boolean =>
    Boolean(options.allowRemovals) || removals.includes(lostPod(pod));

const NO_CONTROLLER = "which no controller will start again";
const lostPod = (pod: string): string => `pod ${pod}, ${NO_CONTROLLER}`;
export const isLostPod = (removal: string): boolean => removal.endsWith(NO_CONTROLLER);

/** The pods that would be lost with the nodes that a diff removes or rolls, as far as the Kubernetes API tells. */
export async function lostPods(planned: Pick<Plan, "target" | "diff">): Promise<Effect[]> {
  const selectors = [...removedNodeSelectors(planned.diff), ...rolledNodeSelectors(planned.diff)];
  if (selectors.length === 0) return [];
  const kube = kubeOf(planned);
  if ((await kube.reachable()) !== "ok") return [];
  const pods = await unless(podsWithoutController(kube, selectors), (error) => hasStatus(error, 403));
  return (pods ?? []).map((pod) => loses(lostPod(pod)));
}

/** Waits until the nodes that stay are Ready, empties those that go, and makes groups smaller. */
export async function moveOffOldNodes(plan: Plan): Promise<void> {
  const { host, signal } = plan.target;
  const removed = removedNodeSelectors(plan.diff);
  if (removed.length > 0) await growReplacements(plan);
  if (!needsDrain(plan)) return shrinkGroups(plan, []);

  const kube = kubeOf(plan);
  const { status } = await checkNodes(plan, kube);
  if (status === "denied" || status === "unreachable") throw cannotDrain(status);
  const surplus = await findSurplus(plan, kube);
  const selectors = [...removed, ...surplus.flatMap(({ node }) => (node ? selectorOf(node) : []))];
  await stage(host, { id: "drain", title: "Draining old nodes" }, () =>
    drain(kube, selectors, { host, signal, stage: "drain", mayLose: mayLosePod(plan) }),
  );
  await shrinkGroups(plan, surplus);
}

/** Reopens the nodes that a killed run had cordoned. Those that are still to go are cordoned again by the drain. */
export async function reopenCordonedNodes(plan: Plan): Promise<void> {
  const kube = kubeOf(plan);
  if ((await kube.reachable()) === "ok") await reopenNodes(kube);
}

/** An autoscaler may have moved a group since the plan was made. A group that is to shrink needs only its new size. */
async function sizesNow(plan: Plan): Promise<LiveSizes> {
  const { target, spec, diff, isIdle, isNew } = plan;
  if (isIdle || isNew) return diff.sizes;
  const { groups } = await readLive(target.aws, target.name);
  const shrinking = shrinkingGroups(plan);
  const live = instanceGroups(spec).flatMap((group) => {
    const size = groups.find(({ awsName }) => awsName === group.physicalName)?.desired;
    return size === undefined || shrinking.includes(group) ? [] : [[group.name, size]];
  });
  return { ...diff.sizes, ...Object.fromEntries(live) };
}

export async function whyNodesDoNotJoin({ target: { aws, commandFor }, spec }: Plan): Promise<Problem[]> {
  const { explainNodes } = await import("../reports/status/causes.ts");
  return explainNodes({ aws, spec, commandFor });
}

/** Fails, with causes, if the API says that nodes are missing. An API out of reach is reported, not failed on. */
export function checkNodes(plan: Plan, kube: Kube): Promise<Readiness> {
  const { host, signal, commandFor } = plan.target;
  const timeoutSeconds = plan.isIdle ? SETTLED_NODES_SECONDS : undefined;
  return stage(host, { id: "nodes", title: "Waiting for nodes" }, async () => {
    const readiness = await waitForNodes(kube, plan.spec, await sizesNow(plan), {
      host,
      signal,
      stage: "nodes",
      timeoutSeconds,
    });
    if (readiness.status !== "not-ready") return readiness;
    const short = readiness.groups.filter(({ ready, wanted }) => ready < wanted);
    const counts = short.map(({ name, ready, wanted }) => `${name} has ${ready} of ${wanted}`).join(", ");
    throw new Failure("nodes-not-ready", `Not all nodes are Ready: ${counts}.`, {
      problems: await whyNodesDoNotJoin(plan),
      hint: `Mend the cause and run the same command again. \`${commandFor("status")}\` shows the current state.`,
    });
  });
}
