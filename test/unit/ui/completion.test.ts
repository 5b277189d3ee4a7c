import { execFileSync, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { spawn } from "@lydell/node-pty";
import { describe, expect, test } from "vitest";
import { completionScripts } from "../../../src/ui/completion.ts";
import { createScreen } from "../../support/screen.ts";
import { useHome } from "./support.ts";

const home = useHome();

const CASES = [
  ["des", "destroy"],
  ["up --nodeg", "up --nodegroup-type"],
  ["up --nodegroup-type self", "up --nodegroup-type self-managed"],
  ["up --nodegroup-type=far", "up --nodegroup-type=fargate"],
  ["up --name a --no-k", "up --name a --no-kubeconfig"],
  ["destroy --del", "destroy --delete-volumes"],
  ["status --del", "status --del"],
  ["up -f pro", "up -f prod.yaml"],
  ["up --name pro", "up --name pro"],
  ["validate pro", "validate prod.yaml"],
  ["completion z", "completion zsh"],
];

const SHELLS = {
  bash: { args: ["--norc", "-i"], load: "source ./script" },
  zsh: { args: ["-f", "-i"], load: "autoload -U compinit; compinit -u -D; source ./script" },
};

function prepare(shell) {
  writeFileSync(join(home.path, "script"), completionScripts[shell]());
  writeFileSync(join(home.path, "prod.yaml"), "");
  return { cwd: home.path, env: { PATH: process.env.PATH, HOME: home.path, TERM: "xterm" } };
}

const lacks = (shell) => Boolean(spawnSync(shell, ["--version"]).error);

describe("Tab completes commands, flags, choices and paths", () => {
  for (const [shell, { args, load }] of Object.entries(SHELLS)) {
    test.skipIf(lacks(shell))(shell, async () => {
      const { terminal, text } = createScreen(120);
      const child = spawn(shell, args, { ...prepare(shell), cols: 120 });
      child.onData((data) => terminal.write(data));
      const shown = () => expect.poll(text, { timeout: 20_000 });
      try {
        child.write(`${load}; eks-install() { echo "ran$((++n)): $*."; }; echo ready$((1+1))\r`);
        await shown().toContain("ready2");
        for (const [index, [typed, completed]] of CASES.entries()) {
          child.write(`eks-install ${typed}\t\r`);
          await shown().toContain(`ran${index + 1}: `);
          expect(await text()).toMatch(new RegExp(`ran${index + 1}: ${completed}=?\\.`));
        }
      } finally {
        child.kill();
      }
    });
  }

  test.skipIf(lacks("fish"))("fish", () => {
    const options = { ...prepare("fish"), encoding: "utf8" };
    for (const [typed, completed] of CASES) {
      const offers = execFileSync("fish", ["-N", "-c", `source ./script; complete -C 'eks-install ${typed}'`], options);
      const offered = offers
        .split("\n")
        .filter(Boolean)
        .map((line) => line.split("\t")[0]);
      expect(offered, typed).toEqual(typed === completed ? [] : [completed.split(" ").at(-1)]);
    }
  });
});
