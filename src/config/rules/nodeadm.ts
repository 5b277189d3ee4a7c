import type * as z from "zod";
import type { InstanceGroupConfig } from "../../model/config.ts";
import { type Data, isMap, nearest, type Path, valueAt } from "../finding.ts";
import { parseLeniently, type UnknownKey } from "../issues.ts";
import { kubeletArgs } from "../node-args.ts";
import { kubeletConfig, nodeadmSpec } from "../nodeadm-schema.ts";
import { type Findings, FROM_CLUSTER, fault, isSet } from "./common.ts";
import { ALL_UNDER_TAINTS, registrationRules } from "./labels.ts";

/** nodeadm passes over a key that it does not know, without a word. */
const unknownKey: UnknownKey = (path, known) => {
  const key = String(path.at(-1));
  if (path.length === 1 && key === "cluster") return { message: FROM_CLUSTER[0], hint: FROM_CLUSTER[1] };
  const guess = nearest(key, known);
  const choices = `${path.length === 1 ? "Give what goes under a NodeConfig's spec:" : "The settings here are"} ${known.join(", ")}.`;
  return { message: "is not a setting of nodeadm's", hint: guess ? `Did you mean ${guess}? ${choices}` : choices };
};

function* typeRules(schema: z.ZodType, settings: Data, at: Path): Findings {
  for (const finding of parseLeniently(schema, settings, unknownKey).findings) {
    // nodeadm and the kubelet take null for unset. A whole section that is null would wipe out what we put in it.
    const isSection = schema === nodeadmSpec && finding.path.length === 1;
    if (isSection || valueAt(settings, finding.path) !== null) yield { ...finding, path: [...at, ...finding.path] };
  }
}

/** Rules on a group's `nodeadm`, which stands at `at`. One value of the wrong type keeps a node from starting. */
export function* nodeadmRules(group: InstanceGroupConfig, at: Path): Findings {
  const { nodeadm = {} } = group;
  const { flags, config } = isMap(nodeadm.kubelet) ? nodeadm.kubelet : {};
  yield* typeRules(nodeadmSpec, nodeadm, at);
  if (isMap(config)) yield* typeRules(kubeletConfig, config, [...at, "kubelet", "config"]);
  if (Array.isArray(flags)) {
    // nodeadm joins them into one line, which systemd splits much as a shell does.
    yield* registrationRules(kubeletArgs(flags.join(" ")).flags, group, [...at, "kubelet", "flags"]);
  }
  if (group.taints.length && isMap(config) && isSet(config.registerWithTaints)) {
    yield fault([...at, "kubelet", "config", "registerWithTaints"], "would be replaced by taints", ALL_UNDER_TAINTS);
  }
}
