import type { Problem } from "../model/errors.ts";
import { type Data, isMap, nearest, type Path } from "./finding.ts";
import type { ConfigFlags } from "./flags.ts";
import { CONFIG_FLAGS, NODEGROUP_TYPES } from "./flags.ts";
import { DEFAULT_GROUP } from "./parse.ts";

type Key = keyof ConfigFlags;

export interface Overlay {
  data: Data;
  /** The settings that came from a flag. */
  origins: { path: Path; flag: string }[];
  problems: Problem[];
}

const flagOf = (key: Key): string => CONFIG_FLAGS.find((entry) => entry.key === key)?.flag ?? key;
const list = (text: string): string[] => [...new Set(text.split(/[\s,]+/).filter(Boolean))];
const count = (text: string): unknown => (/^-?\d+$/.test(text.trim()) ? Number(text) : text);
const asIs = (text: string): string => text;

const SETTINGS: [Key, Path, (text: string) => unknown][] = [
  ["name", ["name"], asIs],
  ["region", ["region"], asIs],
  ["state", ["state"], asIs],
  ["kubernetesVersion", ["version"], asIs],
  ["vpcId", ["network", "vpcId"], asIs],
  ["privateSubnets", ["network", "privateSubnetIds"], list],
  ["publicSubnets", ["network", "publicSubnetIds"], list],
  ["clusterRoleArn", ["iam", "clusterRoleArn"], asIs],
  ["instanceProfile", ["iam", "instanceProfileName"], asIs],
];

const GROUP_SETTINGS: [Key, string, (text: string) => unknown][] = [
  ["instanceType", "instanceTypes", list],
  ["nodes", "desired", count],
  ["nodesMin", "min", count],
  ["nodesMax", "max", count],
  ["spot", "spot", (text) => text === "true"],
];

/** Lays flags over a file's or a record's data. The result is still to be checked. */
export function applyFlags(base: Data, flags: ConfigFlags & { roles?: boolean }): Overlay {
  const overlay: Overlay = { data: structuredClone(base), origins: [], problems: [] };
  if (flags.nodegroupType !== undefined) changeType(overlay, flags.nodegroupType);
  for (const [key, path, read] of SETTINGS) {
    if (flags[key] !== undefined) set(overlay, key, path, read(String(flags[key])));
  }
  if (flags.nodeRoleArn !== undefined) {
    const onlyAuto = overlay.data.autoMode && !groupsOf(overlay.data).length;
    set(overlay, "nodeRoleArn", ["iam", onlyAuto ? "autoModeNodeRoleArn" : "nodeRoleArn"], flags.nodeRoleArn);
  }
  // `policy --roles` describes the roles that such a config has yet to bring.
  if (flags.roles && isMap(overlay.data.iam)) delete overlay.data.iam.create;
  changeGroup(overlay, flags);
  for (const name of list(flags.addons ?? "")) {
    add(overlay, "addons", "addons", (addon) => addon === name || (isMap(addon) && addon.name === name), name);
  }
  for (const principal of flags.admin ?? []) {
    const isAdmin = (entry: unknown) =>
      isMap(entry) && entry.principal === principal && entry.policy === "admin" && !entry.namespaces;
    add(overlay, "admin", "access", isAdmin, { principal, policy: "admin" });
  }
  return overlay;
}

function set({ data, origins }: Overlay, key: Key, path: Path, value: unknown): void {
  let parent: unknown = data;
  for (const step of path.slice(0, -1)) {
    (parent as Data)[step] ??= {};
    parent = (parent as Data)[step];
    // The file is at fault here, and is told so.
    if (typeof parent !== "object") return;
  }
  (parent as Data)[path.at(-1) as string] = value;
  origins.push({ path, flag: flagOf(key) });
}

function add(overlay: Overlay, key: Key, setting: string, isThere: (item: unknown) => boolean, item: unknown): void {
  overlay.data[setting] ??= [];
  const items = overlay.data[setting];
  if (!Array.isArray(items)) return;
  const index = items.findIndex(isThere);
  if (index < 0 || items[index].enabled === false) set(overlay, key, [setting, index < 0 ? items.length : index], item);
}

function groupsOf(data: Data): Data[] {
  data.nodeGroups ??= data.autoMode ? [] : [{ name: DEFAULT_GROUP }];
  return Array.isArray(data.nodeGroups) ? data.nodeGroups.filter(isMap) : [];
}

function refuse({ problems }: Overlay, key: Key, message: string, hint: string): void {
  problems.push({ where: flagOf(key), message: `${flagOf(key)} ${message}`, hint });
}

const EDIT_THE_FILE = "Change it in the config file; `eks-install config` prints the recorded one.";

function changeType(overlay: Overlay, type: string): void {
  const { data } = overlay;
  if (!NODEGROUP_TYPES.includes(type)) {
    const guess = nearest(type, NODEGROUP_TYPES);
    const hint = guess ? `Did you mean ${guess}?` : "Leave it out for a managed group.";
    refuse(overlay, "nodegroupType", `must be one of ${NODEGROUP_TYPES.join(", ")}, not "${type}"`, hint);
    return;
  }
  const groups = groupsOf(data);
  const types = [...groups.map((group) => group.type ?? "managed"), ...(data.autoMode ? ["auto"] : [])];
  if (types.length && types.every((existing) => existing === type)) return;
  if (types.length > 1) {
    refuse(overlay, "nodegroupType", "could mean several of this cluster's groups", EDIT_THE_FILE);
    return;
  }

  // What flags said of the old type goes with it, as no flag could take it back. Anything else is refused by name.
  const group: Data = { name: DEFAULT_GROUP, ...groups[0], type };
  const iam = isMap(data.iam) ? data.iam : {};
  delete iam.instanceProfileName;
  delete iam.autoModeNodeRoleArn;
  delete group.namespaces;
  if (type === "fargate" || type === "auto") {
    delete iam.nodeRoleArn;
    for (const [, setting] of GROUP_SETTINGS) delete group[setting];
  }
  // There is nothing else to run on, so a pod that is not selected, such as an add-on's, would stay Pending.
  if (type === "fargate") group.namespaces = ["*"];
  data.autoMode = type === "auto";
  data.nodeGroups = type === "auto" ? [] : [group];
  overlay.origins.push({ path: ["nodeGroups", 0, "type"], flag: flagOf("nodegroupType") });
}

function changeGroup(overlay: Overlay, flags: ConfigFlags): void {
  const given = GROUP_SETTINGS.filter(([key]) => flags[key] !== undefined);
  if (!given.length) return;
  const groups = groupsOf(overlay.data).filter(({ type }) => type !== "fargate");
  const [group] = groups;
  for (const [key, setting, read] of given) {
    if (groups.length > 1) {
      refuse(overlay, key, `could mean any of the groups ${groups.map(({ name }) => name).join(", ")}`, EDIT_THE_FILE);
    } else if (group) {
      const index = (overlay.data.nodeGroups as Data[]).indexOf(group);
      set(overlay, key, ["nodeGroups", index, setting], read(String(flags[key])));
    } else if (flags[key] !== false) {
      const hint = "Leave it out: Fargate and Auto Mode choose their own machines.";
      refuse(overlay, key, "needs a managed or self-managed group", hint);
    }
  }
  if (group && flags.instanceType !== undefined) delete group.instanceSelector;
  // New bounds outrank an older size. Dropping it, not moving it, keeps it from reading as a request to resize.
  if (groups.length === 1 && group && flags.nodes === undefined) {
    const size = Number(group.desired);
    if (size < Number(flags.nodesMin) || size > Number(flags.nodesMax)) delete group.desired;
  }
}
