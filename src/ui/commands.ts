import { CONFIG_FLAGS } from "../config/flags.ts";
import type { Flags } from "./invocation.ts";

/** One row for each command. Help, completion and the parser are made from it, so it imports nothing heavy. */
export interface CommandRow {
  summary: string;
  /** What follows `eks-install`, and what it does. */
  examples: [line: string, meaning: string][];
  flags: (keyof Flags)[];
  /** What a shared flag means here, where that differs. */
  flagHelp?: Partial<Record<keyof Flags, string>>;
  argument?: { syntax: string; help: string; choices?: readonly string[] };
  /** It asks before it changes AWS, so it needs a terminal or --yes, and Ctrl-C lets it stop cleanly. */
  changes?: boolean;
  /** It has no progress to show, and is spared the time that the live display takes to load. */
  instant?: boolean;
}

export const SHELLS = ["bash", "zsh", "fish"] as const;

const CLUSTER = ["file", "name", "region", "profile"] as const;
export const TARGET = [...CLUSTER, "state"] as const;
export const SETTINGS = CONFIG_FLAGS.map(({ key }) => key).filter((key) => !TARGET.some((taken) => taken === key));

const ROWS = {
  up: {
    summary: "Create a cluster, or bring one in line with its config",
    examples: [
      ["up", "ask a few questions, show the plan, build it"],
      ["up --name prod --region eu-west-1 --yes", "the defaults, with no questions"],
      ["up -f prod.yaml --yes", "apply a file"],
    ],
    flags: [...TARGET, ...SETTINGS, "yes", "allowRemovals", "drain", "skipCheck", "kubeconfig"],
    changes: true,
  },
  preview: {
    summary: "Show the plan, drift and monthly cost; change nothing",
    examples: [
      ["preview -f prod.yaml", "what up would do"],
      ["preview --name prod --exit-code", "exit 3 if the cluster has drifted"],
    ],
    flags: [...TARGET, ...SETTINGS, "skipCheck", "exitCode"],
  },
  destroy: {
    summary: "Remove a cluster and what its controllers left behind",
    examples: [
      ["destroy --name dev", "list what will go, then ask for the name"],
      ["destroy --name dev --yes --delete-volumes", "no questions, and the data too"],
    ],
    flags: [...TARGET, "yes", "deleteVolumes", "kubeconfig"],
    changes: true,
  },
  status: {
    summary: "Say whether a cluster is healthy and, if not, why",
    examples: [["status --name prod", "exits 1 when it is unhealthy"]],
    flags: [...TARGET],
  },
  list: {
    summary: "List the clusters in the state",
    examples: [["list --region eu-west-1", "this account's clusters in one region"]],
    flags: ["file", "region", "profile", "state"],
  },
  upgrade: {
    summary: "Upgrade the control plane, add-ons and nodes",
    examples: [
      ["upgrade --name prod --to 1.37", "one minor version at a time, up to 1.37"],
      ["upgrade -f prod.yaml", "to the file's version, with current images and add-ons"],
    ],
    flags: [...TARGET, "to", "yes", "allowRemovals", "drain", "skipCheck"],
    changes: true,
  },
  init: {
    summary: "Write a config file from questions, flags or an eksctl file",
    examples: [
      ["init", "ask, and write eks-install.yaml"],
      ["init --from cluster.yaml", "convert an eksctl file"],
    ],
    flags: [...TARGET, ...SETTINGS, "from", "force", "yes"],
    flagHelp: {
      file: "the file to write (default: eks-install.yaml)",
      force: "overwrite the file",
      yes: "ask nothing",
    },
  },
  validate: {
    summary: "Check a config file, offline",
    examples: [
      ["validate prod.yaml", "report every problem with its line"],
      ["validate --json", "print the config with its defaults"],
    ],
    flags: ["file", "name", "region", "state", ...SETTINGS],
    argument: { syntax: "[file]", help: "the same as --file" },
    instant: true,
  },
  config: {
    summary: "Print a cluster's recorded config",
    examples: [["config --name prod > prod.yaml", "get a file for a cluster made with flags"]],
    flags: [...TARGET],
  },
  policy: {
    summary: "Print the IAM policy that deploying this config needs",
    examples: [
      ["policy -f prod.yaml", "for the role that runs up and destroy"],
      ["policy -f prod.yaml --read-only", "for the role that runs preview"],
      ["policy -f prod.yaml --roles", "the roles for an IAM team to make"],
    ],
    flags: [...TARGET, ...SETTINGS, "readOnly", "roles"],
  },
  kubeconfig: {
    summary: "Add a cluster to your kubeconfig and switch to it",
    examples: [
      ["kubeconfig --name prod --region eu-west-1", "then kubectl works"],
      ["kubeconfig --name prod --kubeconfig ./prod", "write a file of its own"],
    ],
    flags: [...CLUSTER, "kubeconfig"],
  },
  token: {
    summary: "Print a Kubernetes token, as kubectl's credential plugin",
    examples: [["token --name prod --region eu-west-1", "an ExecCredential, good for 14 minutes"]],
    flags: [...CLUSTER],
    instant: true,
  },
  release: {
    summary: "Stop managing a cluster and leave it running",
    examples: [["release --name prod", "archive the state and print every resource's id"]],
    flags: [...TARGET, "yes"],
    changes: true,
  },
  unlock: {
    summary: "Remove the lock that a killed run left",
    examples: [["unlock --name prod", "say who holds it, then ask"]],
    flags: [...TARGET, "yes", "force"],
    flagHelp: { yes: "ask nothing", force: "ignore processes that seem to hold the lock" },
    changes: true,
  },
  completion: {
    summary: "Print a completion script for bash, zsh or fish",
    examples: [
      ["completion bash > ~/.eks-install.bash", "for bash: source that from ~/.bashrc"],
      ["completion fish > ~/.config/fish/completions/eks-install.fish", "for fish"],
    ],
    flags: [],
    argument: { syntax: "<shell>", help: "the shell", choices: SHELLS },
  },
} satisfies Record<string, CommandRow>;

export type CommandName = keyof typeof ROWS;

export const COMMANDS: Record<string, CommandRow> = ROWS;
