import { findBlockers, findLeftovers, removeLeftovers } from "../aws/leftovers/index.ts";
import { type Live, readLive } from "../aws/live.ts";
import { pause } from "../aws/poll.ts";
import { assertOurs } from "../checks/ownership.ts";
import { removeKubeconfig } from "../kube/kubeconfig.ts";
import { Failure, Refusal } from "../model/errors.ts";
import { stage, warn } from "../model/host.ts";
import { TYPE } from "../programs/types.ts";
import type { Run } from "../stacks/run.ts";
import { takeSnapshot, whileLocked } from "../stacks/snapshot.ts";
import { tearDown } from "../stacks/teardown.ts";
import { awsResources, resourcesOfType } from "../state/checkpoint.ts";
import { assertUnlocked } from "../state/lock.ts";
import { type ClusterRecord, forget, listRecords, writeRecord } from "../state/record.ts";
import { stateTag } from "../state/store/index.ts";
import { renderDestroy, renderVolumes } from "../ui/destroy.ts";
import type { Command, Invocation, Result } from "../ui/invocation.ts";
import { declined, openTarget, type Target } from "./cluster.ts";
import { whereabouts } from "./not-found.ts";
import { assertStateHolds, runOn } from "./proposal.ts";

/** AWS takes some minutes to remove the network interfaces of what has just been deleted. */
const INTERFACES_LINGER_MS = 600_000;

export const destroy: Command = async (invocation) => {
  const target = await openTarget(invocation);
  const { name, aws, record } = target;
  const [live] = await Promise.all([readLive(aws, name), assertUnlocked(target.store, name)]);
  assertOurs(live, { name, state: stateTag(target.state), recorded: record !== undefined });
  if (!record) return nothingThere(invocation, target);
  if (live.cluster?.deletionProtection) {
    throw new Refusal("deletion-protection", `${name} has deletion protection on.`, {
      hint: `Set deletionProtection: false in its config (\`eks-install config --name ${name}\` prints it), run up, then destroy.`,
    });
  }
  return runOn(invocation, target, (run) => remove(invocation, run, record, live));
};

async function remove(invocation: Invocation, run: Run, record: ClusterRecord, live: Live): Promise<Result> {
  const { name, aws, host, signal, store } = run;
  const { spec } = record;
  const deleteVolumes = invocation.flags.deleteVolumes ?? false;
  const snapshot = await takeSnapshot(run, record);
  assertStateHolds(run, live, snapshot);

  const vpcId =
    spec.network.kind === "brought" ? spec.network.vpcId : resourcesOfType(snapshot.current.network, TYPE.vpc)[0]?.id;
  const site = { name, spec, vpcId, vpcIsOurs: spec.network.kind === "made" };
  const { leftovers, volumes, notes } = await findLeftovers(aws, site);
  const resources = Object.values(snapshot.current).flatMap(awsResources).length;
  for (const message of notes) host.notify({ type: "note", level: "warning", message });
  host.notify({ type: "text", text: renderDestroy({ spec, resources, leftovers, volumes, deleteVolumes }) });
  if (!(await host.ask({ type: "typed", message: `Type ${name} to destroy it`, expected: name }))) throw declined();

  let keptVolumes = volumes;
  await whileLocked(run, "destroy", snapshot, async () => {
    await writeRecord(store, { ...record, converged: false });
    await tearDown(run, snapshot, {
      async sweep() {
        ({ keptVolumes } = await stage(host, { id: "leftovers", title: "Leftovers" }, () =>
          removeLeftovers(aws, { ...site, deleteVolumes }, { host, signal, stage: "leftovers" }),
        ));
      },
      assertVpcIsFree: async () => (vpcId && site.vpcIsOurs ? assertVpcIsFree(run, vpcId) : undefined),
    });
    await leaveKubeconfig(invocation, run);
    await forget(store);
  });
  return {
    json: { name, region: aws.region, destroyed: true, resources, leftovers, keptVolumes },
    text: [`${name} is gone.`, ...(keptVolumes.length > 0 ? [renderVolumes(keptVolumes)] : [])].join("\n\n"),
  };
}

async function assertVpcIsFree({ aws, host, signal }: Run, vpcId: string): Promise<void> {
  const deadline = Date.now() + INTERFACES_LINGER_MS;
  let blockers = await findBlockers(aws, vpcId);
  if (blockers.length === 0) return;
  await stage(host, { id: "interfaces", title: "Waiting for the VPC to empty" }, async () => {
    while (blockers.length > 0) {
      if (Date.now() > deadline || !blockers.every((blocker) => blocker.startsWith("network interface"))) {
        throw new Failure(
          "still-in-use",
          `The cluster is gone, but ${vpcId} holds things that eks-install did not make.`,
          {
            problems: blockers.map((message) => ({ message })),
            hint: "Delete or move them and run destroy again. To keep them and the VPC, run release.",
          },
        );
      }
      await pause(5000, signal);
      blockers = await findBlockers(aws, vpcId);
    }
  });
}

async function leaveKubeconfig(
  { flags, io, host }: Invocation,
  { name, aws }: Pick<Target, "name" | "aws">,
): Promise<void> {
  if (flags.kubeconfig === false) return;
  const arn = `arn:${aws.partition}:eks:${aws.region}:${aws.account}:cluster/${name}`;
  await removeKubeconfig({ name, region: aws.region, arn }, { path: flags.kubeconfig, env: io.env }).catch(warn(host));
}

async function nothingThere(invocation: Invocation, target: Target): Promise<Result> {
  const { name, aws, state } = target;
  const elsewhere = await whereabouts(invocation, target);
  // Another machine may have destroyed it.
  await leaveKubeconfig(invocation, target);
  const clusters = (await listRecords(state, aws.region)).map(({ spec }) => spec.name);
  return {
    json: { name, region: aws.region, destroyed: false, clusters },
    text: `Nothing to destroy: the state at ${state.url} has no ${name} in ${aws.region}. ${elsewhere}`,
  };
}
