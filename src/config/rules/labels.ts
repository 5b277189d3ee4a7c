import { labelKey, labelValue } from "../../model/config/formats.ts";
import type { InstanceGroupConfig } from "../../model/config.ts";
import type { Path } from "../finding.ts";
import { type Findings, fault, noRepeats } from "./common.ts";

/** Rules on nodes' labels and taints. The kubelet does not start with one that it refuses. */

const OURS = /^eks-install\//;
const KUBERNETES_OWN = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const KUBELET_MAY_SET = /^([^/]*\.)?(node|kubelet)\.kubernetes\.io\//;
/** These are set for every node. A kubelet's own flag or setting may still override them. */
const SET_FOR_THE_NODE = new RegExp(
  `^(${[
    String.raw`eks\.amazonaws\.com/.*`,
    String.raw`kubernetes\.io/(hostname|os|arch)`,
    String.raw`beta\.kubernetes\.io/(instance-type|os|arch)`,
    String.raw`(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region)`,
  ].join("|")})$`,
);
const TAINT = /^([^=:]*)(?:=([^=:]*))?:(?:NoSchedule|PreferNoSchedule|NoExecute)$/;

/** EKS's API limits the whole key, where Kubernetes limits only the part after the domain. */
const MANAGED_KEY_LENGTH = 63;

export const ALL_UNDER_TAINTS = "List them all under taints.";

/** The message follows the label's key. */
type Problem = [message: string, hint: string];

const reserved = (key: string): Problem => [
  `has the reserved prefix ${key.split("/")[0]}/`,
  "A node cannot give itself such a label. Use no prefix, or a domain of your own.",
];

function formProblem(key: string, value = ""): Problem | undefined {
  const [keyIssue] = labelKey.safeParse(key).error?.issues ?? [];
  if (keyIssue) return [`has a key that ${keyIssue.message}`, "Rename the key."];
  if (/(\.[.-]|-\.).*\//.test(key)) return ["has a prefix that is not a domain", "Rename the key."];
  const [valueIssue] = labelValue.safeParse(value).error?.issues ?? [];
  return valueIssue && [`has a value that ${valueIssue.message}`, "Write the value out: nothing is expanded."];
}

/** Why a kubelet cannot register with this label. */
export function labelProblem(key: string, value: string): Problem | undefined {
  const isRestricted = KUBERNETES_OWN.test(key) && !KUBELET_MAY_SET.test(key) && !SET_FOR_THE_NODE.test(key);
  return isRestricted || OURS.test(key) ? reserved(key) : formProblem(key, value);
}

/** Whether a kubelet takes this `key=value:effect`. */
export function isTaint(text: string): boolean {
  const [, key, value] = TAINT.exec(text) ?? [];
  return key !== undefined && !formProblem(key, value);
}

export function* labelRules(group: InstanceGroupConfig, at: Path): Findings {
  for (const [key, value] of Object.entries(group.labels)) {
    const problem = SET_FOR_THE_NODE.test(key) ? reserved(key) : labelProblem(key, value);
    if (problem) yield fault([...at, "labels", key], ...problem);
  }
  for (const [index, { key }] of group.taints.entries()) {
    const problem = formProblem(key);
    if (problem) yield fault([...at, "taints", index], ...problem);
  }
  yield* noRepeats(group.taints, [...at, "taints"], ({ key, effect }) => `${key}:${effect}`, "Keep one.");
  if (group.type === "managed") yield* managedLimits(group, at);
}

function* managedLimits({ labels, taints }: InstanceGroupConfig, at: Path): Findings {
  function* keyLimit(key: string, path: Path): Findings {
    if (key.length <= MANAGED_KEY_LENGTH) return;
    const hint = `On a managed group, EKS takes a key of up to ${MANAGED_KEY_LENGTH}, its domain included. Shorten it.`;
    yield fault(path, `is ${key.length} characters long`, hint);
  }
  for (const [key, value] of Object.entries(labels)) {
    const path = [...at, "labels", key];
    yield* keyLimit(key, path);
    if (value || labelProblem(key, value)) continue;
    yield fault(path, "is empty, which EKS does not accept on a managed group", 'Give it a value, such as "true".');
  }
  for (const [index, { key }] of taints.entries()) yield* keyLimit(key, [...at, "taints", index, "key"]);
}

/** The items of every use of a flag that takes a list. The kubelet reads `_` in a flag's name as `-`. */
function itemsOf(flags: string[], name: string): string[] {
  const prefix = `--${name}=`;
  return flags
    .filter((flag) => flag.slice(0, prefix.length).replaceAll("_", "-") === prefix)
    .flatMap((flag) => flag.slice(prefix.length).split(","))
    .filter(Boolean);
}

/** The labels and taints in a kubelet's flags, which are one word each and stand at `path`. */
export function* registrationRules(flags: string[], group: InstanceGroupConfig, path: Path): Findings {
  for (const label of itemsOf(flags, "node-labels")) {
    const [key = "", ...rest] = label.split("=").map((part) => part.trim());
    const problem = rest.length
      ? labelProblem(key, rest.join("="))
      : (["has no value", `Write ${key}=VALUE.`] as const);
    if (problem) yield fault(path, `has the label ${key}, which ${problem[0]}`, problem[1]);
  }
  const taints = itemsOf(flags, "register-with-taints");
  for (const taint of taints.filter((text) => !isTaint(text))) {
    const hint = "Write KEY=VALUE:EFFECT, with NoSchedule, PreferNoSchedule or NoExecute as the effect.";
    yield fault(path, `has the taint ${taint}, which the kubelet cannot read`, hint);
  }
  // Unlike --node-labels, a second one replaces the first.
  if (group.taints.length && flags.some((flag) => /^--register[-_]with[-_]taints/.test(flag))) {
    yield fault(path, "has --register-with-taints, which would replace taints", ALL_UNDER_TAINTS);
  }
}
