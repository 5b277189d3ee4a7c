/** What `--skip-check` takes. The guards on a live cluster are not among them. `insights` is run by `upgrade`. */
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
