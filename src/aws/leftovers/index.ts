import { CloudWatchLogsClient, DeleteLogGroupCommand } from "@aws-sdk/client-cloudwatch-logs";
import { Failure, Interrupted, messageOf, type Problem } from "../../model/errors.ts";
import type { Host } from "../../model/host.ts";
import { logGroupName } from "../../model/names.ts";
import { isNotFound, unless } from "../errors.ts";
import { fewAtOnce } from "../few-at-once.ts";
import { pollUntil } from "../poll.ts";
import type { Aws } from "../session.ts";
import { orNote } from "./denied.ts";
import { instanceProfiles, instances, launchTemplates } from "./karpenter.ts";
import { classicLoadBalancers, loadBalancers, targetGroups } from "./load-balancers.ts";
import { guardDutyEndpoints, networkInterfaces, securityGroups } from "./network.ts";
import type { Finder, Found, Leftover, LeftoverScope, Volume } from "./types.ts";
import { listVolumes, volumes } from "./volumes.ts";

export type { Leftover, Volume } from "./types.ts";

/** A deleted load balancer or a terminated instance keeps its network interfaces for some minutes. */
const TIMEOUT_SECONDS = 600;
const IN_USE = /^(DependencyViolation|ResourceInUse|VolumeInUse|IncorrectState|InvalidNetworkInterface\.InUse)/;

const titleOf = ({ kind, id }: Leftover): string => `${kind} ${id}`;

const denied = (what: string): string =>
  `These credentials may not list ${what}, so any that the cluster made will stay.`;

/** Users come before what they use, in the result and in the reading: what an instance frees is then never missed. */
async function findAll(aws: Aws, scope: LeftoverScope, withVolumes: boolean, notes: Set<string>): Promise<Found[]> {
  const find = (what: string, finder: Finder, wanted = scope.vpcId !== undefined) =>
    wanted ? orNote(finder(aws, scope), notes, denied(what)) : [];
  const users = await Promise.all([
    find("load balancers", classicLoadBalancers),
    find("load balancers", loadBalancers),
    find("instances", instances),
    find("VPC endpoints", guardDutyEndpoints),
  ]);
  const used = await Promise.all([
    find("target groups", targetGroups),
    find("network interfaces", networkInterfaces),
    find("security groups", securityGroups),
    find("launch templates", launchTemplates, true),
    find("instance profiles", instanceProfiles, true),
    find("volumes", volumes, withVolumes),
  ]);
  return [...users, ...used].flat();
}

/** What the cluster's controllers have made outside our stacks, for the user to see before a destroy. */
export async function findLeftovers(
  aws: Aws,
  scope: LeftoverScope,
): Promise<{ leftovers: Leftover[]; volumes: Volume[]; notes: string[] }> {
  const notes = new Set<string>();
  const [found, volumes] = await Promise.all([
    findAll(aws, scope, false, notes),
    orNote(listVolumes(aws, scope), notes, denied("volumes")),
  ]);
  for (const it of found) if (it.obstacle) notes.add(`The ${titleOf(it)} cannot be removed while ${it.obstacle}.`);
  const leftovers = found.filter((it) => !it.goesWithCluster).map(({ kind, id, detail }) => ({ kind, id, detail }));
  return { leftovers, volumes, notes: [...notes] };
}

/** Undefined once AWS has taken the request. `final` means that waiting will not help. */
async function attempt(found: Found): Promise<(Problem & { final: boolean }) | undefined> {
  const where = titleOf(found);
  if (found.obstacle) return { where, message: `It cannot be removed while ${found.obstacle}.`, final: true };
  try {
    await found.remove();
  } catch (error) {
    if (!isNotFound(error)) return { where, message: messageOf(error), final: !IN_USE.test((error as Error).name) };
  }
  return undefined;
}

/** For when the cluster is gone, so that its controllers cannot make anything again. Returns once all of it has gone. */
export async function removeLeftovers(
  aws: Aws,
  scope: LeftoverScope & { deleteVolumes: boolean },
  run: { host: Host; signal: AbortSignal; stage: string; timeoutSeconds?: number },
): Promise<{ keptVolumes: Volume[] }> {
  const { host, signal, stage, timeoutSeconds = TIMEOUT_SECONDS } = run;
  const notes = new Set<string>();
  const step = (id: string, status: "started" | "done" | "failed") =>
    host.notify({ type: "step", stage, id, title: `deleting ${id}`, status });
  let open = new Set<string>();
  // AWS lists what it has deleted for a while longer, and a policy that goes by tags denies a second delete.
  const going = new Set<string>();
  let remaining: Problem[] = [];

  /** Asks AWS to remove all that is still there, and says whether waiting longer would be of no use. */
  async function removeRound(): Promise<boolean> {
    const found = await findAll(aws, scope, scope.deleteVolumes, notes);
    if (signal.aborted) throw new Interrupted();
    const titles = new Set(found.map(titleOf));
    for (const title of open) if (!titles.has(title)) step(title, "done");
    for (const title of titles) if (!open.has(title)) step(title, "started");
    open = titles;

    const outcomes = await fewAtOnce(found, async (it) => {
      if (signal.aborted || going.has(titleOf(it))) return undefined;
      const problem = await attempt(it);
      if (!problem) going.add(titleOf(it));
      return problem;
    });
    remaining = found.map((it, index) => ({
      where: titleOf(it),
      message: outcomes[index]?.message ?? "AWS is still deleting it.",
    }));
    // Whatever can go still goes, since it costs money. Once only problems are left, one that is final may be what the
    // others are waiting for.
    return found.length === 0 || (outcomes.every(Boolean) && outcomes.some((problem) => problem?.final));
  }

  await pollUntil(removeRound, { firstIntervalMs: 250, intervalMs: 10_000, timeoutMs: timeoutSeconds * 1000, signal });
  if (remaining.length > 0) {
    for (const title of open) step(title, "failed");
    throw new Failure("leftovers-remain", `Some of what the controllers of ${scope.name} made could not be removed.`, {
      hint: "Lift what holds each of these, or delete it yourself, then run destroy again.",
      problems: remaining,
    });
  }

  const keptVolumes = await orNote(listVolumes(aws, scope), notes, denied("volumes"));
  for (const message of notes) host.notify({ type: "note", level: "warning", message });
  return { keptVolumes };
}

/** EKS makes the group again, untagged, if it has a last line to deliver, so this is best done late. */
export async function removeLogGroup(aws: Aws, name: string): Promise<void> {
  const command = new DeleteLogGroupCommand({ logGroupName: logGroupName(name) });
  await unless(aws.client(CloudWatchLogsClient).send(command), isNotFound);
}
