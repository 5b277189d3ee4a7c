import { isDeepStrictEqual } from "node:util";
import { type Kube, kubeClient } from "../kube/client.ts";
import { drain, uncordonOthers } from "../kube/drain.ts";
import { type Readiness, waitForNodes } from "../kube/ready.ts";
import { Failure, type Problem, Refusal } from "../model/errors.ts";
import { stage } from "../model/host.ts";
import { STACKS } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import { removalsOf } from "../reports/removals.ts";
import { install } from "../stacks/install.ts";
import { asStored, isUnchanged } from "../stacks/preview.ts";
import { departingNodes } from "../stacks/removed-nodes.ts";
import type { Run } from "../stacks/run.ts";
import { update } from "../stacks/update.ts";
import { controlPlaneOf, outputsOf, writeCheckpoints } from "../state/checkpoint.ts";
import { newRecord, writeRecord } from "../state/record.ts";
import type { Invocation } from "../ui/invocation.ts";
import type { Proposal } from "./proposal.ts";

/** How long nodes that were running before this command get to show that they are Ready. */
const SETTLED_NODES_SECONDS = 20;

export function kubeOf({ aws, name }: Run, { plan }: Proposal): Kube {
  const { endpoint, certificateAuthority } = controlPlaneOf(plan.snapshot.current)?.outputs ?? {};
  return kubeClient(aws, { name, endpoint, certificateAuthority: certificateAuthority?.data });
}

/** The guards that the user can lift, but only by name. */
export async function assertPermitted({ flags, interactive }: Invocation, run: Run, proposal: Proposal): Promise<void> {
  // A size that is typed on the command line is not out of date.
  const removals = removalsOf(proposal.plan, { sizesAreMeant: Boolean(flags.nodes ?? flags.nodesMax) });
  if (removals.length > 0 && !interactive && !flags.allowRemovals) {
    throw new Refusal("removals", `This would remove things from ${run.name}, and nobody is here to agree.`, {
      problems: removals.map((message) => ({ message })),
      hint: `If the file is out of date, \`eks-install config --name ${run.name}\` prints the current one. If you mean it, add --allow-removals.`,
    });
  }
  if (flags.drain === false || departingNodes(proposal.plan).length === 0) return;
  const reach = await kubeOf(run, proposal).reachable();
  if (reach === "ok") return;
  const [cause, remedy] =
    reach === "denied"
      ? ["refuses these credentials", "Run this as one of the cluster's administrators"]
      : ["cannot be reached from here", "Run this from a network that reaches it"];
  throw new Refusal("cannot-drain", `Nodes must be drained, and the Kubernetes API ${cause}.`, {
    hint: `${remedy}, or add --no-drain to remove the nodes with their pods still on them.`,
  });
}

/** Whether the state and the record already say all that the proposal does. */
export function isIdle({ plan, config }: Proposal): boolean {
  const settled = STACKS.every((stack) => plan.steps[stack].length === 0 && isUnchanged(plan, stack));
  return settled && isDeepStrictEqual(asStored(config), plan.snapshot.record?.config);
}

export const storedOutputs = ({ plan: { snapshot } }: Proposal): Outputs => ({
  iam: outputsOf(snapshot.current, "iam"),
  network: outputsOf(snapshot.current, "network"),
  cluster: outputsOf(snapshot.current, "cluster"),
});

/** Carries out a proposal. The caller holds the lock. */
export async function converge({ flags }: Invocation, run: Run, proposal: Proposal): Promise<Outputs> {
  const { store, host, signal } = run;
  const { plan, config, spec } = proposal;
  const record = newRecord(config, spec, proposal.resizing);
  await writeRecord(store, record);
  await writeCheckpoints(store, plan.snapshot.current);

  async function vacate(): Promise<void> {
    const selectors = departingNodes(plan);
    if (flags.drain === false || selectors.length === 0) return;
    const kube = kubeOf(run, proposal);
    await checkNodes(run, proposal, kube);
    await stage(host, { id: "drain", title: "Draining old nodes" }, () =>
      drain(kube, selectors, { host, signal, stage: "drain" }),
    );
  }

  if (!proposal.isNew && plan.snapshot.record?.converged === false) {
    const kube = kubeOf(run, proposal);
    if ((await kube.reachable()) === "ok") await uncordonOthers(kube, departingNodes(plan));
  }

  const outputs = await (proposal.isNew ? install(run, plan) : update(run, plan, vacate)).catch(
    async (error: unknown) => {
      if (!(error instanceof Failure) || error.code !== "nodes-not-ready" || error.problems.length > 0) throw error;
      throw new Failure(error.code, error.message, { hint: error.hint, problems: await causes(run, proposal) });
    },
  );
  await writeRecord(store, { ...record, converged: true, resizing: [] });
  return outputs;
}

async function causes({ aws }: Run, { spec }: Proposal): Promise<Problem[]> {
  const { explainNodes } = await import("../reports/status/causes.ts");
  return explainNodes(aws, spec).catch(() => []);
}

/** Fails, with causes, if the API says that nodes are missing. An API out of reach is reported, not failed on. */
export function checkNodes(run: Run, proposal: Proposal, kube: Kube): Promise<Readiness> {
  const { host, signal } = run;
  const timeoutSeconds = isIdle(proposal) ? SETTLED_NODES_SECONDS : undefined;
  return stage(host, { id: "nodes", title: "Waiting for nodes" }, async () => {
    const readiness = await waitForNodes(kube, proposal.spec, proposal.plan.sizes, {
      host,
      signal,
      stage: "nodes",
      timeoutSeconds,
    });
    if (readiness.status !== "not-ready") return readiness;
    const short = readiness.groups.filter(({ ready, wanted }) => ready < wanted);
    const counts = short.map(({ name, ready, wanted }) => `${name} has ${ready} of ${wanted}`).join(", ");
    throw new Failure("nodes-not-ready", `Not all nodes are Ready: ${counts}.`, {
      problems: await causes(run, proposal),
      hint: `Mend the cause and run the same command again. \`eks-install status --name ${run.name}\` shows the current state.`,
    });
  });
}
