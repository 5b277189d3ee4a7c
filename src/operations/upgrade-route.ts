import type { Live } from "../aws/live.ts";
import { Refusal } from "../model/errors.ts";
import { compareVersions } from "../model/versions.ts";
import type { ClusterRecord } from "../state/record.ts";

export interface Hop {
  version: string;
  /** Whether images and add-ons move to their current releases. Otherwise the hop finishes what the record says. */
  repin: boolean;
}

interface Journey {
  from: string;
  to: string;
  offered: string[];
  live: Pick<Live, "groups">;
  record: Pick<ClusterRecord, "converged"> & { spec: { version: string } };
}

/** The versions that an upgrade converges on, in order: one for each minor, after one that brings everything level. */
export function upgradeRoute({ from, to, offered, live, record }: Journey): Hop[] {
  const ahead = offered.filter((version) => compareVersions(version, from) > 0).sort(compareVersions);
  if (to !== from && !ahead.includes(to)) {
    const back = /^1\.\d+$/.test(to) && compareVersions(to, from) < 0;
    throw new Refusal(
      "bad-version",
      back
        ? `The cluster runs ${from}, and upgrade does not go back to ${to}.`
        : `EKS does not offer Kubernetes ${to}.`,
      {
        hint: `Choose one of ${[from, ...ahead].join(", ")}.`,
      },
    );
  }
  const minors = ahead
    .filter((version) => compareVersions(version, to) <= 0)
    .map((version) => ({ version, repin: true }));

  const recorded = compareVersions(record.spec.version, from);
  if (!record.converged && recorded === 0) return [{ version: from, repin: false }, ...minors];
  const lags = recorded < 0 || live.groups.some(({ version = from }) => compareVersions(version, from) < 0);
  return lags || minors.length === 0 ? [{ version: from, repin: true }, ...minors] : minors;
}
