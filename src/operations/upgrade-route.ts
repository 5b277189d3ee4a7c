import type { Live } from "../aws/live.ts";
import { Refusal } from "../model/errors.ts";
import { compareVersions } from "../model/versions.ts";

export interface UpgradeStep {
  version: string;
  /** Whether images and add-ons move to their current releases. Otherwise the step finishes what the record says. */
  repin: boolean;
}

interface RouteInput {
  from: string;
  to: string;
  offered: string[];
  live: Pick<Live, "groups">;
  /** The version that the last run wanted, and whether that run finished. */
  recorded: { version: string; isFinished: boolean };
}

/** The versions that an upgrade converges on, in order: one for each minor, after one that brings everything level. */
export function upgradeRoute({ from, to, offered, live, recorded }: RouteInput): UpgradeStep[] {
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

  const order = compareVersions(recorded.version, from);
  if (!recorded.isFinished && order === 0) return [{ version: from, repin: false }, ...minors];
  const lags = order < 0 || live.groups.some(({ version = from }) => compareVersions(version, from) < 0);
  return lags || minors.length === 0 ? [{ version: from, repin: true }, ...minors] : minors;
}
