import { isDeepStrictEqual } from "node:util";
import { TAG } from "../model/names.ts";
import { logicalName, tagsIn } from "../model/resource.ts";
import type { AddonSpec, GroupSpec, LiveSizes, Spec } from "../model/spec.ts";
import { compareVersions } from "../model/versions.ts";
import type { ClusterInput, Inputs } from "../programs/inputs.ts";
import { slices } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import { isVersionAllowed } from "../resolve/addons.ts";
import { TYPE } from "../resources/index.ts";
import type { Checkpoint } from "../state/checkpoint.ts";
import { controlPlaneOf, resourcesOfType } from "../state/checkpoint.ts";
import type { Snapshot } from "./snapshot.ts";

/** What the stacks are to be brought to, and the state that they start from. */
export interface DesiredState {
  spec: Spec;
  /** The size that each group is to have. */
  sizes: LiveSizes;
  snapshot: Snapshot;
}

/** The outputs of the stacks that the cluster stack builds on. */
export type Upstream = Pick<Outputs, "iam" | "network">;

export const sameUpstream = (a: Upstream, b: Upstream): boolean =>
  isDeepStrictEqual([a.iam?.roles, a.network], [b.iam?.roles, b.network]);

export const issuerOf = ({ current }: Snapshot): string | undefined =>
  controlPlaneOf(current)?.outputs?.identities?.[0]?.oidcs?.[0]?.issuer;

/** What each stack's program is given. */
export function stackInputs(desired: DesiredState, upstream: Upstream, issuer = issuerOf(desired.snapshot)): Inputs {
  return {
    iam: { spec: slices.iam(desired.spec), issuer },
    network: { spec: slices.network(desired.spec) },
    cluster: clusterInput(desired, upstream),
  };
}

function clusterInput({ spec, sizes, snapshot: { current } }: DesiredState, { iam, network }: Upstream): ClusterInput {
  const configured = resourcesOfType(current.cluster, TYPE.addon).filter(({ outputs }) => outputs?.configurationValues);
  const sent = {
    zonalShift: Boolean(controlPlaneOf(current)?.outputs?.zonalShiftConfig),
    tier: Boolean(controlPlaneOf(current)?.inputs?.controlPlaneScalingConfig),
    addonValues: configured.map(({ urn }) => logicalName(urn)),
    entriesWithoutRevision: resourcesOfType(current.cluster, TYPE.accessEntry)
      .filter(({ outputs }) => !tagsIn(outputs)[TAG.revision])
      .map(({ urn }) => logicalName(urn)),
  };
  const nodeGroups = spec.nodeGroups.map((group) => withoutOlderImage(group, current.cluster));
  const addons = spec.addons.map((addon) => withoutOlderVersion(addon, spec, current.cluster));
  return { spec: { ...spec, nodeGroups, addons }, sizes, iam, network, sent };
}

/** EKS takes its newest image whenever it rolls a group for a new template, and refuses to go back. */
function withoutOlderImage(group: GroupSpec, cluster: Checkpoint): GroupSpec {
  if (group.type !== "managed" || !group.releaseVersion) return group;
  const live = resourcesOfType(cluster, TYPE.nodeGroup).find(({ urn }) => logicalName(urn) === group.id)?.outputs
    ?.releaseVersion;
  return live && compareVersions(live, group.releaseVersion) > 0 ? { ...group, releaseVersion: undefined } : group;
}

/** An add-on that someone has updated keeps its newer version, unless the config names another. */
function withoutOlderVersion(addon: AddonSpec, spec: Spec, cluster: Checkpoint): AddonSpec {
  const live = resourcesOfType(cluster, TYPE.addon).find(({ urn }) => logicalName(urn) === addon.name)?.outputs
    ?.addonVersion;
  const isNewer = live && compareVersions(live, addon.version) > 0;
  return isNewer && isVersionAllowed(spec, addon.name, live) ? { ...addon, version: live } : addon;
}
