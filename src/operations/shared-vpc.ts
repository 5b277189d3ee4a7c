import type { Occupant } from "../aws/leftovers/occupants.ts";
import { findOccupants, neighboursAmong } from "../aws/leftovers/occupants.ts";
import type { LeftoverScope } from "../aws/leftovers/types.ts";
import { pollUntil } from "../aws/poll.ts";
import { Failure } from "../model/errors.ts";
import { stage } from "../model/host.ts";
import type { Target } from "./target.ts";

/** AWS takes some minutes to remove the network interfaces of what has just been deleted. */
const INTERFACES = { intervalMs: 5000, timeoutMs: 600_000 };

/** It finds none in a brought VPC, of which `destroy` removes no part, or in one that has gone. */
export async function occupantsOfOurVpc(
  { aws }: Target,
  scope: LeftoverScope,
  notes?: Set<string>,
): Promise<Occupant[]> {
  const { vpcId, vpcIsOurs } = scope;
  return vpcId && vpcIsOurs ? findOccupants(aws, { ...scope, vpcId }, notes) : [];
}

export const isNotOurs = ({ owner }: Occupant): boolean => owner !== "cluster";

interface Wait {
  scope: LeftoverScope;
  /** The neighbours that the user was shown. They were there before the destroy, so they are not waited for. */
  named: string[];
  /** Which occupants must have gone. */
  counts(occupant: Occupant): boolean;
}

/** Waits for what AWS is still removing from a VPC of ours, and fails on whatever else is in it. */
export async function waitForVpcToEmpty(target: Target, { scope, named, counts }: Wait): Promise<void> {
  const { host, signal, commandFor } = target;
  const stays = ({ title, isInterface }: Occupant): boolean => !isInterface || named.includes(title);
  let remaining: Occupant[] = [];
  async function isDecided(): Promise<boolean> {
    remaining = (await occupantsOfOurVpc(target, scope)).filter(counts);
    return remaining.length === 0 || remaining.some(stays);
  }
  if (!(await isDecided())) {
    await stage(host, { id: "interfaces", title: "Waiting for the VPC to empty" }, () =>
      pollUntil(isDecided, { ...INTERFACES, signal }),
    );
  }
  if (remaining.length === 0) return;
  const neighbours = neighboursAmong(remaining);
  throw new Failure(
    "still-in-use",
    `The cluster is gone, but ${scope.vpcId} stays, since it holds things that eks-install did not make for ${scope.name}.`,
    {
      problems: (neighbours.length > 0 ? neighbours : remaining).map(({ title }) => ({ message: title })),
      hint: `Run destroy again once they have gone. To keep the VPC for good, run: ${commandFor("release")}`,
    },
  );
}
