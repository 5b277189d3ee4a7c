import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import type { Call, Rig } from "../test/rig/index.ts";
import { ROOT } from "../test/rig/product.ts";
import type { Command } from "./measure.ts";
import type { Peer } from "./peer.ts";
import type { Contender } from "./shapes.ts";

export interface Stage {
  rig: Rig;
  ours: Contender;
  peer: Peer;
}

interface Entry {
  of(stage: Stage): Command;
  /** Runs without a cluster. */
  offline?: boolean;
  /** So brief that it is run five times as often. */
  brief?: boolean;
}

const cli =
  (args: string[], extra?: Partial<Command>) =>
  ({ ours }: Stage): Command => ({
    argv: [process.execPath, join(ROOT, "bin/eks-install.js"), ...args],
    cwd: ours.cwd,
    ...extra,
  });

function expectCall(calls: Call[], action: string): void {
  if (!calls.some((call) => call.action === action)) throw new Error(`The command never called ${action}.`);
}

/** A run with nothing to change must still have looked for drift, in IAM, the network and the cluster. */
function verifyDriftCheck(calls: Call[]): void {
  for (const action of ["GetRole", "DescribeNatGateways", "DescribeNodegroup"]) expectCall(calls, action);
  const write = calls.find((call) => call.write && !call.bucket);
  if (write) throw new Error(`There was nothing to change, and the command called ${write.action}.`);
}

const relabelled = (command: Command, { relabel }: Contender): Command => ({
  ...command,
  prepare: relabel,
  verify: (calls) => expectCall(calls, "UpdateNodegroupConfig"),
});

/** The credential program, just as our kubeconfig has kubectl run it. */
function kubectlToken({ rig }: Stage): Command {
  const { command, args, env } = parse(readFileSync(join(rig.home, ".kube/config"), "utf8")).users[0].user.exec;
  const variables: { name: string; value: string }[] = env ?? [];
  return { argv: [command, ...args], env: Object.fromEntries(variables.map(({ name, value }) => [name, value])) };
}

const tokenArgs = ({ rig, ours }: Stage, flag: string) => [flag, ours.cluster, "--region", rig.region];

const entries = {
  "empty node": { offline: true, brief: true, of: () => ({ argv: [process.execPath, "/dev/null"] }) },
  help: { offline: true, brief: true, of: cli(["--help"]) },
  version: { offline: true, brief: true, of: cli(["--version"]) },
  completion: { offline: true, brief: true, of: cli(["completion", "bash"]) },
  "refused flag": { offline: true, brief: true, of: cli(["up", "--no-such-flag"], { code: 2 }) },
  validate: { offline: true, brief: true, of: cli(["validate"]) },
  "terraform validate": { offline: true, of: ({ peer }) => peer.terraform("validate") },

  up: { of: cli(["up", "--yes"]) },
  "terraform apply": { of: ({ peer }) => peer.terraform("apply", "-auto-approve") },
  destroy: { of: cli(["destroy", "--yes"]) },
  "terraform destroy": { of: ({ peer }) => peer.terraform("destroy", "-auto-approve") },

  "idle up": { of: cli(["up", "--yes"], { verify: verifyDriftCheck }) },
  preview: { of: cli(["preview", "--exit-code"], { verify: verifyDriftCheck }) },
  "terraform plan": {
    of: ({ peer }) => ({ ...peer.terraform("plan", "-detailed-exitcode"), verify: verifyDriftCheck }),
  },
  "label up": { of: (stage) => relabelled(cli(["up", "--yes"])(stage), stage.ours) },
  "terraform apply, one label": { of: ({ peer }) => relabelled(peer.terraform("apply", "-auto-approve"), peer) },

  token: { brief: true, of: (stage) => cli(["token", ...tokenArgs(stage, "--name")])(stage) },
  "kubectl token": { brief: true, of: kubectlToken },
  "aws eks get-token": {
    of: (stage) => ({ argv: ["aws", "eks", "get-token", ...tokenArgs(stage, "--cluster-name")] }),
  },
  status: { of: cli(["status"]) },
  list: { of: ({ rig, ...rest }) => cli(["list", "--region", rig.region])({ rig, ...rest }) },
  config: { of: cli(["config"]) },
  kubeconfig: { of: cli(["kubeconfig"]) },
  policy: { of: cli(["policy"]) },
} satisfies Record<string, Entry>;

export type CommandName = keyof typeof entries;
export const COMMANDS: Record<CommandName, Entry> = entries;
