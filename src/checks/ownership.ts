import type { Live } from "../aws/live.ts";
import { Refusal } from "../model/errors.ts";
import { TAG } from "../model/names.ts";

/** Refuses a cluster of this name that this state did not make. A stale record is no claim on another's cluster. */
export function assertOurs({ cluster }: Live, where: { name: string; state: string; recorded: boolean }): void {
  if (!cluster) return;
  const { name, state, recorded } = where;
  const tags = cluster.tags ?? {};
  const home = tags[TAG.state];
  if (tags[TAG.cluster] !== name || !home) {
    throw new Refusal("cluster-not-ours", `A cluster named ${name} exists, and eks-install does not manage it.`, {
      hint: recorded
        ? `If it is the one in this state and has only lost its tags, put back ${TAG.cluster}=${name} and ${TAG.state}=${state} with "aws eks tag-resource".`
        : "Choose another name. A live cluster is never adopted.",
    });
  }
  if (home !== state) {
    throw new Refusal("state-elsewhere", `The state of cluster ${name} is at ${home}, not at ${state}.`, {
      hint: `Pass --state ${home}. If you have moved the state, set the cluster's tag ${TAG.state} to ${state}.`,
    });
  }
  if (!recorded) {
    throw new Refusal(
      "state-missing",
      `Cluster ${name} was made with the state at ${state}, which no longer holds it.`,
      {
        hint: "Restore that state: the default bucket keeps earlier versions of its files.",
      },
    );
  }
}
