import type { AddonSpec, GroupSpec, LiveSizes, Spec } from "../model/spec.ts";
import { ADDON_NEEDS, isWindows, matchesPattern, sizeOf } from "../model/spec-queries.ts";
import { unique } from "../model/values.ts";
import { added, type Check, changed } from "./types.ts";

export const addons: Check = async (input, report) => {
  const { spec, facts, live } = input;
  const has = (wanted: string) => spec.addons.some(({ name }) => name === wanted);
  for (const [name, needed] of ADDON_NEEDS) {
    if (live.cluster || !has(name) || has(needed)) continue;
    report.refuse(
      `Add-on ${name} fails without ${needed}, and a new cluster has none.`,
      `Add the ${needed} add-on, or add ${name} once you have installed ${needed} yourself.`,
    );
  }
  if (!live.cluster && !has("vpc-cni") && spec.nodeGroups.some(({ type }) => type === "managed")) {
    report.refuse(
      "With vpc-cni turned off no node becomes Ready, and EKS then fails a managed group.",
      "Keep vpc-cni. For another CNI, make the cluster with nodeGroups: [], install the CNI, and add the groups then.",
    );
  }
  const fresh = added(input, (from) => from.addons.map(({ name, version, values }) => ({ name, version, values })));
  await report.each(fresh, async ({ name, version, values }) => {
    const show = `See its schema with: aws eks describe-addon-configuration --addon-name ${name} --addon-version ${version}`;
    if (Object.keys(values).length === 0) {
      const release = (await facts.addon(name, spec.version))?.releases.find((offer) => offer.version === version);
      if (release?.needsValues) report.refuse(`Add-on ${name} cannot be installed without values.`, show);
      return;
    }
    const { schema } = await facts.addonConfiguration(name, version);
    if (!schema) return report.refuse(`Add-on ${name} ${version} takes no values.`, "Remove them.");
    const faults = (await import("./values.ts")).schemaFaults(schema, values);
    if (!faults)
      return report.warn(`The schema of add-on ${name} cannot be read here, so only EKS will check its values.`);
    for (const [fault, hint = show] of faults) report.refuse(`Add-on ${name}: ${fault}.`, hint);
  });
};

interface Toleration {
  key?: string;
  operator?: string;
  value?: string;
  effect?: string;
}

/** The pods that we know well enough to say where they cannot run. */
const POD_LABELS = new Map<string, Record<string, string>>([
  ["coredns", { "k8s-app": "kube-dns", "eks.amazonaws.com/component": "coredns" }],
  ["metrics-server", { "app.kubernetes.io/name": "metrics-server", "app.kubernetes.io/instance": "metrics-server" }],
]);

const USUAL_TOLERATIONS: Toleration[] = [{ key: "CriticalAddonsOnly", operator: "Exists" }];

function canRun(addon: AddonSpec, group: GroupSpec, sizes: LiveSizes): boolean {
  const labels = POD_LABELS.get(addon.name);
  if (group.type === "fargate") {
    const own = { ...labels, ...(addon.values.podLabels as Record<string, string> | undefined) };
    return group.selectors.some(
      (selector) =>
        matchesPattern(selector.namespace, addon.namespace) &&
        (!labels ||
          Object.entries(selector.labels).every(([key, value]) =>
            Object.entries(own).some(([name, text]) => matchesPattern(key, name) && matchesPattern(value, text)),
          )),
    );
  }
  const { tolerations } = addon.values;
  const tolerated = Array.isArray(tolerations) ? (tolerations as (Toleration | null)[]) : USUAL_TOLERATIONS;
  const repels = group.taints.some(
    ({ key, value = "", effect }) =>
      effect !== "PreferNoSchedule" &&
      !tolerated.some(
        (given) =>
          given &&
          (given.key || key) === key &&
          (given.effect || effect) === effect &&
          (given.operator === "Exists" || (given.value ?? "") === value),
      ),
  );
  return sizeOf(group, sizes) > 0 && !isWindows(group) && !(labels && repels);
}

/** The add-ons whose pods would stay Pending, which EKS waits twenty minutes for. */
export const unschedulableAddons = (spec: Spec, sizes: LiveSizes): AddonSpec[] =>
  spec.autoMode?.nodePools.length
    ? []
    : spec.addons.filter(
        (addon) => !addon.beforeCompute && !spec.nodeGroups.some((group) => canRun(addon, group, sizes)),
      );

export const coredns: Check = async (input, report) => {
  const { spec, previous, live } = input;
  if (!changed(input, ({ nodeGroups, addons, autoMode }) => [nodeGroups, addons, autoMode])) return;
  // Karpenter and Auto Mode's own pools make nodes that no group stands for.
  if (live.cluster && (previous?.karpenter || (previous?.autoMode && spec.autoMode))) return;
  // A group whose desired size is being set will have that size, whatever it has now.
  const resized = added(input, (from) =>
    from.nodeGroups.map((group) => [group.name, "desired" in group && group.desired]),
  );
  const sizes = Object.fromEntries(
    Object.entries(live.sizes).filter(([name]) => !resized.some(([other]) => other === name)),
  );
  const stuck = unschedulableAddons(spec, sizes);
  if (stuck.length === 0) return;
  const namespaces = unique(stuck.map(({ namespace }) => namespace)).join(", ");
  report.refuse(
    `There is nowhere to run ${stuck.map(({ name }) => name).join(", ")}: no Linux group has an untainted node, and no Fargate group selects the pods in ${namespaces}.`,
    "Add such a group, give the add-on tolerations in its values, or leave it out with enabled: false.",
  );
};
