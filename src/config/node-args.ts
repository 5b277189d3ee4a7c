import { isIP } from "node:net";
import { split } from "shlex";
import type { Data } from "./finding.ts";

export interface ArgProblem {
  message: string;
  hint: string;
}

/** Splits as a shell would, expanding nothing. */
function words(text: string, problems: ArgProblem[]): string[] {
  if (/[“”‘’]/.test(text)) problems.push({ message: "has curly quotes", hint: "Type straight ones." });
  try {
    return split(text.replaceAll("\\\n", ""));
  } catch {
    problems.push({
      message: "has an unclosed quote or ends in a backslash",
      hint: "Quote it as you would in a shell.",
    });
    return [];
  }
}

/** The kubelet's flags, one word each: `--name value` becomes `--name=value`. */
export function kubeletArgs(text = ""): { flags: string[]; problems: ArgProblem[] } {
  const problems: ArgProblem[] = [];
  const flags: string[] = [];
  for (const word of words(text, problems)) {
    const last = flags.at(-1);
    if (/\p{Cc}/u.test(word)) {
      problems.push({ message: "has a line break or control character within a flag", hint: "Remove it." });
    } else if (/^--?[a-z]/.test(word)) flags.push(word);
    else if (last && !last.includes("=")) flags[flags.length - 1] = `${last}=${word}`;
    else {
      const hint = "Start each flag with two hyphens, and put quotes around a value with spaces.";
      problems.push({ message: `has "${word}", which is not a flag`, hint });
    }
  }
  return { flags, problems };
}

const AUTOMATIC = "Remove it: it is filled in from the cluster.";
const DOCKER = "Remove it: nodes run containerd, not Docker.";
const CONTAINERD = "Put containerd's settings under nodeadm.containerd.config.";

const UNTRANSLATED = new Map([
  ["--apiserver-endpoint", AUTOMATIC],
  ["--b64-cluster-ca", AUTOMATIC],
  ["--service-ipv6-cidr", AUTOMATIC],
  ["--ip-family", "Set network.ipFamily."],
  ["--enable-docker-bridge", DOCKER],
  ["--docker-config-json", DOCKER],
  ["--containerd-config-file", CONTAINERD],
  ["--pause-container-account", CONTAINERD],
  ["--pause-container-version", CONTAINERD],
  ["--mount-bpf-fs", "Remove it: AL2023 mounts it by itself."],
]);

const DISK_STRATEGIES = new Map([
  ["raid0", "RAID0"],
  ["raid10", "RAID10"],
  ["mount", "Mount"],
]);

/** What the kubelet allows when nobody works a limit out for it. */
const KUBELET_MAX_PODS = 110;

/** Each gives a part of a NodeConfig's spec, or nothing if the value is not one that it `takes`. */
const TRANSLATED = new Map<string, { takes: string; translate(value: string): Data | undefined }>([
  [
    "--dns-cluster-ip",
    {
      takes: "an IP address",
      translate: (ip) => (isIP(ip) ? { kubelet: { config: { clusterDNS: [ip] } } } : undefined),
    },
  ],
  [
    "--local-disks",
    {
      takes: "raid0, raid10 or mount",
      translate: (mode) =>
        DISK_STRATEGIES.has(mode) ? { instance: { localStorage: { strategy: DISK_STRATEGIES.get(mode) } } } : undefined,
    },
  ],
  [
    "--use-max-pods",
    {
      takes: "true or false",
      translate: (use) =>
        use === "false" ? { kubelet: { config: { maxPods: KUBELET_MAX_PODS } } } : use === "true" ? {} : undefined,
    },
  ],
  ["--container-runtime", { takes: "containerd", translate: (name) => (name === "containerd" ? {} : undefined) }],
]);

/** The options of bootstrap.sh, as kubelet flags and parts of a NodeConfig's spec. */
export function bootstrapArgs(text = ""): { flags: string[]; parts: Data[]; problems: ArgProblem[] } {
  const result = { flags: [] as string[], parts: [] as Data[], problems: [] as ArgProblem[] };
  const rest = words(text, result.problems);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [, option = word, attached] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    const takesNext = option === "--kubelet-extra-args" || (option.startsWith("--") && !rest[0]?.startsWith("--"));
    const value = attached ?? (takesNext ? rest.shift() : undefined) ?? "";
    const known = TRANSLATED.get(option);
    const part = known?.translate(value);
    if (option === "--kubelet-extra-args") {
      const { flags, problems } = kubeletArgs(value);
      result.flags.push(...flags);
      result.problems.push(...problems);
    } else if (part) result.parts.push(part);
    else if (known) result.problems.push({ message: `has ${option} "${value}"`, hint: `It takes ${known.takes}.` });
    else {
      const hint =
        UNTRANSLATED.get(option) ?? `These are translated: --kubelet-extra-args, ${[...TRANSLATED.keys()].join(", ")}.`;
      result.problems.push({ message: `has ${option}, which has no equivalent here`, hint });
    }
  }
  return result;
}
