import type { InstanceGroupConfig } from "../../model/config.ts";
import { type Data, isMap, nearest, type Path, valueAt } from "../finding.ts";
import { bootstrapArgs, kubeletArgs } from "../node-args.ts";
import { userData } from "../user-data/index.ts";
import { type Findings, fault, refuseSet } from "./common.ts";

const MAX_USER_DATA = 16 * 1024;
const FROM_CLUSTER = ["is filled in from the cluster", "Remove it."] as const;
const NODEADM_KEYS = ["containerd", "instance", "kubelet", "featureGates"];

/** Rules on what goes into a group's user data. A mistake there shows only as nodes that never join. */
export function* bootstrapRules(group: InstanceGroupConfig, at: Path, cluster: string): Findings {
  const rules = group.os === "al2023" ? al2023Rules : group.os === "bottlerocket" ? bottlerocketRules : windowsRules;
  const findings = [...rules(group, at)];
  yield* findings;
  if (findings.length) return;

  // Measured complete, since EKS adds as much to what we give it for a managed group.
  const complete = userData(
    { ...group, type: "self-managed", id: "x".repeat(63), physicalName: "", maxPods: 110 },
    { name: cluster, endpoint: "x".repeat(100), certificateAuthority: "x".repeat(1600), serviceCidr: "172.20.0.0/16" },
  );
  const size = Buffer.byteLength(complete ?? "");
  if (size > MAX_USER_DATA) {
    const hint = "Shorten preBootstrapCommands or the other settings: fetch a long script from S3, for example.";
    yield fault(at, `needs about ${size} bytes of user data, and EC2 allows ${MAX_USER_DATA}`, hint);
  }
}

function* argRules(group: InstanceGroupConfig, at: Path): Findings {
  const read = { kubeletExtraArgs: kubeletArgs, bootstrapExtraArgs: bootstrapArgs };
  for (const key of ["kubeletExtraArgs", "bootstrapExtraArgs"] as const) {
    const { flags, problems } = read[key](group[key]);
    for (const problem of problems) yield { path: [...at, key], ...problem };
    // Unlike --node-labels, a second one replaces the first.
    if (group.taints.length && flags.some((flag) => flag.startsWith("--register-with-taints"))) {
      yield fault(
        [...at, key],
        "has --register-with-taints, which would replace taints",
        "List them all under taints.",
      );
    }
  }
}

function* al2023Rules(group: InstanceGroupConfig, at: Path): Findings {
  yield* refuseSet(group, at, ["bottlerocket"], "needs `os: bottlerocket`", "Set that, or use nodeadm for al2023.");
  yield* argRules(group, at);
  const path = [...at, "nodeadm"];
  for (const [key, value] of Object.entries(group.nodeadm ?? {})) {
    if (key === "cluster") yield fault([...path, key], ...FROM_CLUSTER);
    else if (!NODEADM_KEYS.includes(key)) {
      const guess = nearest(key, NODEADM_KEYS);
      const hint = guess
        ? `Did you mean ${guess}?`
        : `Give what goes under a NodeConfig's spec: ${NODEADM_KEYS.join(", ")}.`;
      yield fault([...path, key], "is not a setting of nodeadm's", hint);
    } else if (!isMap(value)) yield fault([...path, key], "must be a map", "Write its settings under it.");
  }
  const flags = valueAt(group.nodeadm, ["kubelet", "flags"]) ?? [];
  if (!Array.isArray(flags) || flags.some((flag) => typeof flag !== "string")) {
    yield fault([...path, "kubelet", "flags"], "must be a list of flags", "For example: [--max-pods=58]");
  }
}

function* emptyValues(value: unknown, path: Path): Findings {
  if (value === null) yield fault(path, "has no value, which TOML cannot say", "Give it one, or remove the line.");
  else if (typeof value === "object") {
    for (const [key, item] of Object.entries(value)) yield* emptyValues(item, [...path, key]);
  }
}

function* bottlerocketRules(group: InstanceGroupConfig, at: Path): Findings {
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
  const kubernetes: Data = isMap(settings.kubernetes) ? settings.kubernetes : {};
  yield* refuseSet(
    kubernetes,
    [...path, "kubernetes"],
    ["cluster-name", "api-server", "cluster-certificate"],
    ...FROM_CLUSTER,
  );
  yield* emptyValues(settings, path);
}

function* windowsRules(group: InstanceGroupConfig, at: Path): Findings {
  yield* refuseSet(
    group,
    at,
    ["bootstrapExtraArgs", "nodeadm", "bottlerocket"],
    "does not apply to Windows",
    "Remove it.",
  );
  if (group.ami) {
    yield* argRules({ ...group, bootstrapExtraArgs: undefined }, at);
    if (kubeletArgs(group.kubeletExtraArgs).flags.some((flag) => /[\s"<>]/.test(flag))) {
      const hint = "Windows' bootstrap script takes the flags as one line and keeps no quoting.";
      yield fault([...at, "kubeletExtraArgs"], 'has a flag with a space, " < or >', hint);
    }
  } else {
    const hint = "EKS starts the kubelet itself on its own Windows image: set ami, or remove it.";
    yield* refuseSet(group, at, ["kubeletExtraArgs"], "needs a custom image on Windows", hint);
  }
  for (const [index, command] of group.preBootstrapCommands.entries()) {
    if (!/<\/?(powershell|script|persist)>/i.test(command)) continue;
    const hint = "Give plain PowerShell: it is put between the tags for you.";
    yield fault([...at, "preBootstrapCommands", index], "holds one of EC2's user data tags", hint);
  }
}
