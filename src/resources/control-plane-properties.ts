import type { Effect, SettingPath } from "../model/effects.ts";
import { loses, MOVES_PODS } from "../model/effects.ts";
import { isWithin } from "../model/ranges.ts";
import type { Properties } from "../model/resource.ts";
import type { Edit, PropertyRule } from "./properties.ts";
import { asSetting, asSettings, FOLLOWS, harmlessChange, missingFrom, rule, withoutValue } from "./properties.ts";

const ANYWHERE = ["0.0.0.0/0"];
const TIERS = ["standard", "tier-xl", "tier-2xl", "tier-4xl", "tier-8xl"];

const weakens = (what: string, setting: SettingPath, toKeep: unknown, toChange: unknown): Effect => ({
  kind: "weakens",
  what,
  setting,
  toKeep,
  toChange,
});

/** The ranges that may reach the public endpoint. EKS keeps its list while that endpoint is off. */
export const publicRanges = (vpcConfig?: Properties): string[] =>
  vpcConfig?.endpointPublicAccess ? (vpcConfig.publicAccessCidrs ?? ANYWHERE) : [];

/** The ranges of `ranges` that are not within one of `others`. */
export const rangesBeyond = (ranges: string[], others: string[]): string[] =>
  ranges.filter((range) => !others.some((other) => isWithin(range, other)));

function endpointEffects({ before, after, spec }: Edit): Effect[] {
  const [now, next] = [publicRanges(before), publicRanges(after)];
  const added = rangesBeyond(next, now);
  const lost = missingFrom(before?.securityGroupIds, after.securityGroupIds).map((id) =>
    loses(`security group ${id} of the control plane`),
  );
  if (added.length === 0) return lost;
  const what = `The Kubernetes API opens to ${added.join(", ")}.`;
  return now.length === 0 && !spec.endpoint.allowedCidrs
    ? [...lost, weakens(what, ["endpoint", "public"], false, true)]
    : [...lost, weakens(what, ["endpoint", "allowedCidrs"], now, next)];
}

function autoModeEffects({ before, after }: Edit): Effect[] {
  if (!before?.enabled) return [];
  if (!after?.enabled) return [MOVES_PODS, loses("Auto Mode")];
  return missingFrom(before.nodePools, after.nodePools).flatMap((pool) => [MOVES_PODS, loses(`node pool ${pool}`)]);
}

function logEffects({ before, after }: Edit): Effect[] {
  const ended = missingFrom(before, after);
  if (ended.length === 0) return [];
  return [weakens(`The control plane stops logging ${ended.join(", ")}.`, ["logs", "types"], before, after ?? [])];
}

export const CONTROL_PLANE_PROPERTIES: Record<string, PropertyRule> = {
  version: harmlessChange(asSetting("version")),
  vpcConfig: rule(
    asSettings((vpc) => ({
      "endpoint.public": vpc?.endpointPublicAccess,
      "endpoint.allowedCidrs": publicRanges(vpc),
      "the private endpoint": vpc?.endpointPrivateAccess,
      "network.controlPlaneSubnetIds": vpc?.subnetIds,
      "network.controlPlaneSecurityGroupIds": vpc?.securityGroupIds,
    })),
    endpointEffects,
  ),
  accessConfig: rule(
    asSettings((access) => ({ authenticationMode: access?.authenticationMode })),
    ({ before, after }) =>
      after.authenticationMode === "API" && before?.authenticationMode !== "API"
        ? [loses("all access through the aws-auth ConfigMap")]
        : [],
  ),
  deletionProtection: rule(asSetting("deletionProtection"), ({ before, after }) =>
    before && !after ? [weakens("Deletion protection is turned off.", ["deletionProtection"], true, false)] : [],
  ),
  enabledClusterLogTypes: rule(asSetting("logs.types"), logEffects),
  zonalShiftConfig: rule(
    asSettings((shift) => ({ zonalShift: shift?.enabled ?? false })),
    ({ before, after }) =>
      before?.enabled && !after?.enabled ? [weakens("Zonal shift is turned off.", ["zonalShift"], true, false)] : [],
  ),
  controlPlaneScalingConfig: rule(
    asSettings((scaling) => ({ controlPlaneTier: scaling?.tier ?? "standard" })),
    ({ before, after }) =>
      before?.tier && TIERS.indexOf(after?.tier ?? "standard") < TIERS.indexOf(before.tier)
        ? [loses(`the control plane's ${before.tier} capacity`)]
        : [],
  ),
  upgradePolicy: harmlessChange(asSettings((policy) => ({ supportPolicy: policy?.supportType }))),
  encryptionConfig: harmlessChange(withoutValue("encryption: a key is added, and can never be taken away")),
  computeConfig: rule(
    asSettings((compute) => ({ autoMode: compute?.enabled ?? false, "autoMode.nodePools": compute?.nodePools })),
    autoModeEffects,
  ),
  storageConfig: FOLLOWS,
  kubernetesNetworkConfig: FOLLOWS,
};
