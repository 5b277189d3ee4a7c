import type { Config, InstanceGroupConfig } from "../model/config.ts";

/** Questions about a Config that both its rules and what follows from it ask. */

export const usesPreset = (
  { podIdentities }: { podIdentities: { preset?: string }[] },
  wanted: NonNullable<Config["podIdentities"][number]["preset"]>,
): boolean => podIdentities.some(({ preset }) => preset === wanted);

/** Auto Mode's built-in node pools. EKS takes a node role only together with one of them. */
export function builtInPools({ autoMode }: Config): string[] {
  if (!autoMode) return [];
  return autoMode === true ? ["general-purpose", "system"] : autoMode.nodePools.toSorted();
}

export const disablesAddon = ({ addons }: Config, name: string): boolean =>
  addons.some((addon) => addon.name === name && !addon.enabled);

/** How Cluster Autoscaler learns the labels and taints of a self-managed group that has no nodes. */
export function nodeTemplateTags({
  labels,
  taints,
}: Pick<InstanceGroupConfig, "labels" | "taints">): Record<string, string> {
  const prefix = "k8s.io/cluster-autoscaler/node-template";
  // A key has one tag, so an effect that keeps pods off comes last and wins.
  const isBinding = ({ effect }: (typeof taints)[number]) => Number(effect !== "PreferNoSchedule");
  return Object.fromEntries([
    ...Object.entries(labels).map(([key, value]) => [`${prefix}/label/${key}`, value]),
    ...taints
      .toSorted((a, b) => isBinding(a) - isBinding(b))
      .map(({ key, value = "", effect }) => [`${prefix}/taint/${key}`, `${value}:${effect}`]),
  ]);
}
