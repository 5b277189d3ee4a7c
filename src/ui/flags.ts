import { CHECK_NAMES } from "../checks/names.ts";
import type { ConfigFlags } from "../config/flags.ts";
import { CONFIG_FLAGS } from "../config/flags.ts";
import type { CommandRow } from "./commands.ts";
import type { Flags } from "./invocation.ts";

export interface FlagRow {
  /** As commander takes it, such as `-f, --file <path>`. */
  flags: string;
  help: string;
  /** For completion alone: the command checks the value, and can suggest the nearest. */
  choices?: readonly string[];
  repeatable?: boolean;
  /** The help of its `--no-` form. */
  negation?: string;
  /** A path, for completion. */
  path?: boolean;
}

const RUN_FLAGS: Record<Exclude<keyof Flags, keyof ConfigFlags>, FlagRow> = {
  file: { flags: "-f, --file <path>", help: "config file (default: eks-install.yaml, if present)", path: true },
  profile: { flags: "--profile <name>", help: "AWS profile" },
  yes: { flags: "-y, --yes", help: "ask nothing, and agree to the plan" },
  json: { flags: "--json", help: "print one JSON document on stdout" },
  verbose: { flags: "--verbose", help: "show every step and the engine's output" },
  kubeconfig: {
    flags: "--kubeconfig <path>",
    help: "the kubeconfig to change (default: kubectl's)",
    negation: "leave the kubeconfig alone",
    path: true,
  },
  allowRemovals: {
    flags: "--allow-removals",
    help: "let --yes remove capacity, add-ons, access, logs or a way out",
  },
  drain: { flags: "--no-drain", help: "remove nodes without evicting their pods first" },
  skipCheck: {
    flags: "--skip-check <name>",
    help: `skip a preflight check (repeatable): ${CHECK_NAMES.join(", ")}`,
    choices: CHECK_NAMES,
    repeatable: true,
  },
  deleteVolumes: { flags: "--delete-volumes", help: "also delete the EBS volumes of volume claims" },
  exitCode: { flags: "--exit-code", help: "exit 3 when there are changes" },
  to: { flags: "--to <version>", help: "Kubernetes version (default: the config's)" },
  from: { flags: "--from <path>", help: "an eksctl file to convert", path: true },
  force: { flags: "--force", help: "go ahead regardless" },
  readOnly: { flags: "--read-only", help: "the policy that preview and status need" },
  roles: { flags: "--roles", help: "the roles for an IAM team to make, in place of the policy" },
};

const configRows = CONFIG_FLAGS.map(({ key, flag, value, help, choices, repeats }): [string, FlagRow] => [
  key,
  {
    flags: value ? `${flag} <${value}>` : flag,
    help: repeats ? `${help} (repeatable)` : help,
    choices,
    repeatable: repeats,
  },
]);

export const FLAGS = { ...Object.fromEntries(configRows), ...RUN_FLAGS } as Record<keyof Flags, FlagRow>;

export const flagsOf = (row: CommandRow): (keyof Flags)[] => [...row.flags, "json", "verbose"];

/** A flag as one command has it. Only a command that changes AWS has anything left to do without the kubeconfig. */
export const flagOf = (row: CommandRow, key: keyof Flags): FlagRow => ({
  ...FLAGS[key],
  help: row.flagHelp?.[key] ?? FLAGS[key].help,
  negation: row.changes ? FLAGS[key].negation : undefined,
});

/**
 * A variable outlives the command that it was set for and reaches every cluster. So those that agree to something,
 * switch off a guard or grant access count only on the command line.
 */
export const TYPED_ONLY: (keyof Flags)[] = [
  "yes",
  "allowRemovals",
  "deleteVolumes",
  "skipCheck",
  "drain",
  "force",
  "admin",
];

/** Lists separated by commas: given twice, the values add up. */
export const LISTS: (keyof Flags)[] = ["addons", "instanceType", "privateSubnets", "publicSubnets"];

export const longName = (key: keyof Flags): string => /--[\w-]+/.exec(FLAGS[key].flags)?.[0] ?? key;

export const takesValue = (key: keyof Flags): boolean => FLAGS[key].flags.includes("<");

export const variableName = (key: keyof Flags): string =>
  `EKS_INSTALL_${longName(key).slice(2).toUpperCase().replaceAll("-", "_")}`;
