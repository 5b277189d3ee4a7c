import type { Kube } from "../kube/client.ts";
import { kubeClient } from "../kube/client.ts";
import { drain, uncordonOthers } from "../kube/drain.ts";
import type { Readiness } from "../kube/ready.ts";
import { waitForNodes } from "../kube/ready.ts";
import type { Problem } from "../model/errors.ts";
import { Failure, Refusal } from "../model/errors.ts";
import { stage } from "../model/host.ts";
import { removedNodeSelectors } from "../stacks/removed-nodes.ts";
import { controlPlaneOf } from "../state/checkpoint.ts";
import type { Plan } from "./plan.ts";

/** How long nodes that were running before this command get to show that they are Ready. */
const SETTLED_NODES_SECONDS = 20;

/** A client for the Kubernetes API of the control plane that the plan found. */
export function kubeOf({ target: { aws, name }, diff }: Plan): Kube {
  const { endpoint, certificateAuthority } = controlPlaneOf(diff.snapshot.current)?.outputs ?? {};
  return kubeClient(aws, { name, endpoint, certificateAuthority: certificateAuthority?.data });
}

const nodesToDrain = ({ diff, options }: Plan): string[] => (options.skipDrain ? [] : removedNodeSelectors(diff));

export async function assertCanDrain(plan: Plan): Promise<void> {
  if (nodesToDrain(plan).length === 0) return;
  const reach = await kubeOf(plan).reachable();
  if (reach === "ok") return;
  const [cause, remedy] =
    reach === "denied"
      ? ["refuses these credentials", "Run this as one of the cluster's administrators"]
      : ["cannot be reached from here", "Run this from a network that reaches it"];
  throw new Refusal("cannot-drain", `Nodes must be drained, and the Kubernetes API ${cause}.`, {
    hint: `${remedy}, or add --no-drain to remove the nodes with their pods still on them.`,
  });
}

/** Waits until the nodes that stay are Ready, and then empties those that go. */
export async function drainOldNodes(plan: Plan): Promise<void> {
  const { host, signal } = plan.target;
  const selectors = nodesToDrain(plan);
  if (selectors.length === 0) return;
  const kube = kubeOf(plan);
  await checkNodes(plan, kube);
  await stage(host, { id: "drain", title: "Draining old nodes" }, () =>
    drain(kube, selectors, { host, signal, stage: "drain" }),
  );
}

/** Reopens the nodes that an unfinished run cordoned, and that this plan keeps. */
export async function reopenKeptNodes(plan: Plan): Promise<void> {
  const kube = kubeOf(plan);
  if ((await kube.reachable()) === "ok") await uncordonOthers(kube, removedNodeSelectors(plan.diff));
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
    const readiness = await waitForNodes(kube, plan.spec, plan.diff.sizes, {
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
