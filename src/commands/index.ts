import type { CommandName } from "../ui/commands.ts";
import type { Command } from "../ui/invocation.ts";

/** Loads each command only when it is run, since most of them bring AWS's SDK with them. */
export const LOADERS: Record<Exclude<CommandName, "completion">, () => Promise<Command>> = {
  up: async () => (await import("./up.ts")).up,
  preview: async () => (await import("./preview.ts")).preview,
  destroy: async () => (await import("./destroy.ts")).destroy,
  status: async () => (await import("./status.ts")).status,
  list: async () => (await import("./list.ts")).list,
  upgrade: async () => (await import("./upgrade.ts")).upgrade,
  init: async () => (await import("./init.ts")).init,
  validate: async () => (await import("./validate.ts")).validate,
  config: async () => (await import("./config.ts")).config,
  policy: async () => (await import("./policy.ts")).policy,
  kubeconfig: async () => (await import("./kubeconfig.ts")).kubeconfig,
  token: async () => (await import("./token.ts")).token,
  release: async () => (await import("./release.ts")).release,
  unlock: async () => (await import("./unlock.ts")).unlock,
};
