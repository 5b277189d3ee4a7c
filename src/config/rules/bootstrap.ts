import type { InstanceGroupConfig } from "../../model/config.ts";
import type { Path } from "../finding.ts";
import { bootstrapArgs, kubeletArgs } from "../node-args.ts";
import { userData } from "../user-data/index.ts";
import { bottlerocketRules } from "./bottlerocket.ts";
import { type Findings, fault, refuseSet } from "./common.ts";
import { registrationRules } from "./labels.ts";
import { nodeadmRules } from "./nodeadm.ts";

const MAX_USER_DATA = 16 * 1024;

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
    yield* registrationRules(flags, group, [...at, key]);
  }
}

function* al2023Rules(group: InstanceGroupConfig, at: Path): Findings {
  yield* refuseSet(group, at, ["bottlerocket"], "needs `os: bottlerocket`", "Set that, or use nodeadm for al2023.");
  yield* argRules(group, at);
  yield* nodeadmRules(group, [...at, "nodeadm"]);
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
