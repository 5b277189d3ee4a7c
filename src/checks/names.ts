/** The names that `--skip-check` takes. The guards on a live cluster cannot be skipped, so they are not here. */
export const CHECK_NAMES = [
  "addons",
  "addresses",
  "coredns",
  "credentials",
  "insights",
  "instance-types",
  "keys",
  "log-group",
  "principals",
  "quotas",
  "roles",
  "security-groups",
  "subnets",
  "support",
] as const;

export type CheckName = (typeof CHECK_NAMES)[number];
