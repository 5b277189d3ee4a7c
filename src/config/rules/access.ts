import type { Config } from "../../model/config.ts";
import { atMostOne, type Findings, fault, refuseSet } from "./common.ts";

const RESERVED = /^(system|eks|aws|amazon|iam):/;

export function* accessRules({ access, identityProvider }: Config): Findings {
  const earlier = new Map<string | undefined, Pick<Config["access"][number], "type" | "username">>();
  for (const [index, entry] of access.entries()) {
    const at = ["access", index];
    const who = entry.principal ?? entry.permissionSet;
    yield* atMostOne(entry, at, ["principal", "permissionSet"]);
    if (!who) yield fault(at, "needs principal or permissionSet", "Say whom it admits.");
    if (entry.principal?.includes(":role/aws-service-role/")) {
      yield fault([...at, "principal"], "is a service-linked role, which EKS does not admit", "Remove the entry.");
    }

    if (entry.type) {
      const keys = ["permissionSet", "policy", "namespaces", "groups", "username"] as const;
      yield* refuseSet(entry, at, [...keys], "cannot be given beside type", "EKS decides what nodes may do.");
    } else if (entry.namespaces && !entry.policy) {
      yield fault([...at, "namespaces"], "limits a policy, but there is none", "Add `policy: edit` or `policy: view`.");
    } else if (!entry.policy && !entry.groups.length && !entry.username) {
      yield fault(at, "grants nothing", "Add a policy (admin, edit or view), or groups.");
    }

    for (const [position, group] of entry.groups.entries()) {
      if (!group.startsWith("system:")) continue;
      const hint = "For system:masters, use `policy: admin`.";
      yield fault([...at, "groups", position], "starts with system:, which EKS reserves", hint);
    }
    const prefix = RESERVED.exec(entry.username ?? "")?.[0];
    if (prefix) yield fault([...at, "username"], `starts with ${prefix}, which EKS reserves`, "Choose another.");

    const before = earlier.get(who);
    const renamed = before?.username && entry.username && before.username !== entry.username;
    if (who && before && (renamed || before.type !== entry.type)) {
      yield fault(
        at,
        `gives ${who} a second ${renamed ? "username" : "type"}`,
        "EKS keeps one entry for each principal.",
      );
    }
    earlier.set(who, { type: entry.type, username: entry.username ?? before?.username });
  }
  for (const key of ["usernamePrefix", "groupsPrefix"] as const) {
    if (!identityProvider?.[key]?.includes("system:")) continue;
    yield fault(["identityProvider", key], "holds system:, which EKS reserves", "Choose another.");
  }
}
