import type { InstanceGroupConfig } from "../../model/config.ts";
import { type Data, isMap, type Path, valueAt } from "../finding.ts";
import { descendants, type Findings, FROM_CLUSTER, fault, refuseSet } from "./common.ts";
import { isTaint, labelProblem } from "./labels.ts";

const NOT_TEXT = ["must be text", "Put it in quotes."] as const;

function mapAt(settings: Data, path: Path): Data {
  const value = valueAt(settings, path);
  return isMap(value) ? value : {};
}

export function* bottlerocketRules(group: InstanceGroupConfig, at: Path): Findings {
  const noShell = "Use bootstrap-commands or bootstrap-containers under `bottlerocket`.";
  yield* refuseSet(group, at, ["preBootstrapCommands"], "cannot run on Bottlerocket, which has no shell", noShell);
  yield* refuseSet(
    group,
    at,
    ["kubeletExtraArgs", "bootstrapExtraArgs", "nodeadm"],
    "does not apply to Bottlerocket",
    "Use its own settings, as in `bottlerocket: { kubernetes: { max-pods: 58 } }`.",
  );
  const { bottlerocket: settings = {} } = group;
  const path = [...at, "bottlerocket"];
  yield* refuseSet(
    settings,
    path,
    ["settings"],
    "is one level too many",
    "Put its content directly under bottlerocket.",
  );
  yield* refuseSet(
    mapAt(settings, ["kubernetes"]),
    [...path, "kubernetes"],
    ["cluster-name", "api-server", "cluster-certificate"],
    ...FROM_CLUSTER,
  );
  if (group.ssh && valueAt(settings, ["host-containers", "admin", "enabled"]) === false) {
    const hint = "Remove ssh, or the line that turns the container off.";
    yield fault([...at, "ssh"], "needs the admin container, which runs Bottlerocket's SSH server", hint);
  }
  const empty = [...descendants(settings, path)].filter(([value]) => value === null);
  for (const [, where] of empty)
    yield fault(where, "has no value, which TOML cannot say", "Give it one, or remove the line.");
  if (empty.length) return;
  yield* textMapRules(settings, path);
  if (group.type === "managed" && !group.ami) yield* mergeRules(settings, path);
}

/** The maps whose values Bottlerocket reads as text. It does not boot with a setting that it cannot read. */
function* textMapRules(settings: Data, at: Path): Findings {
  const entriesAt = (...path: string[]) =>
    Object.entries(mapAt(settings, path)).map(([key, value]) => ({ key, value, path: [...at, ...path, key] }));
  for (const { value, path } of entriesAt("kernel", "sysctl")) {
    if (typeof value !== "string") yield fault(path, ...NOT_TEXT);
  }
  for (const { key, value, path } of entriesAt("kubernetes", "node-labels")) {
    const problem = typeof value === "string" ? labelProblem(key, value) : NOT_TEXT;
    if (problem) yield fault(path, problem[0], problem[1]);
  }
  for (const { key, value, path } of entriesAt("kubernetes", "node-taints")) {
    if ([value].flat().every((taint) => isTaint(`${key}=${taint}`))) continue;
    yield fault(path, "is not a taint", "Write VALUE:EFFECT, as in `true:NoSchedule`, or list it under taints.");
  }
}

const BARE_KEY = /^[\w-]+$/;
const UNMERGED = "or use a self-managed group, whose settings EKS does not merge with its own.";

const kindOf = (value: unknown): string =>
  Array.isArray(value) ? "list" : Number.isInteger(value) ? "integer" : typeof value;

/** On its own image EKS merges the settings into its TOML, and its guide lists the forms that it cannot read. */
function* mergeRules(settings: Data, at: Path): Findings {
  for (const [value, path] of descendants(settings, at)) {
    const key = String(path.at(-1));
    const isSection = isMap(value) || (Array.isArray(value) && value.some(isMap));
    if (key.includes('"')) {
      yield fault(path, "has a quote in its name, which EKS cannot read", `Rename it, ${UNMERGED}`);
    } else if (isSection && !BARE_KEY.test(key)) {
      const hint = `Name it with letters, digits, - and _ alone, ${UNMERGED}`;
      yield fault(path, "is a section whose name needs quotes in TOML, which EKS cannot read", hint);
    }
    if (typeof value === "string" && value.includes('"')) {
      yield fault(path, "has a double quote, which EKS cannot read", `Remove it, ${UNMERGED}`);
    } else if (Array.isArray(value) && new Set(value.map(kindOf)).size > 1) {
      yield fault(path, "mixes kinds of value, which EKS cannot read", `Keep to one kind, ${UNMERGED}`);
    }
  }
}
