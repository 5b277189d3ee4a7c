import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { expect, test } from "vitest";
import pkg from "../../package.json" with { type: "json" };
import { temporaryFolder } from "./support/folders.ts";

/** Lints a tree in which each file imports one type from the file that `imports` names for it. */
function lint(imports) {
  const cwd = temporaryFolder();
  for (const file of new Set(Object.entries(imports).flat())) {
    const line = imports[file] ? `import type { A as B } from "../${imports[file]}";` : "type B = 1;";
    mkdirSync(dirname(join(cwd, "src", file)), { recursive: true });
    writeFileSync(join(cwd, "src", file), `${line}\nexport type A = { b: B };\n`);
  }
  const args = ["src", "--config", resolve(".dependency-cruiser.cjs")];
  const { status, stdout } = spawnSync(resolve("node_modules/.bin/depcruise"), args, { cwd, encoding: "utf8" });
  return status === 0 ? "passes" : stdout;
}

test("the lint step checks the layers", () => {
  expect(pkg.scripts.lint).toContain("&& depcruise src &&");
});

test.for([
  ["passes", { "stacks/a.ts": "state/a.ts" }],
  ["state-imports-a-later-layer", { "state/a.ts": "stacks/a.ts" }],
  ["no-circles", { "state/a.ts": "state/b.ts", "state/b.ts": "state/a.ts" }],
  ["outside-the-layers", { "state/a.ts": "helpers/a.ts" }],
])("%s for the type imports %j", ([verdict, imports]) => {
  expect(lint(imports)).toContain(verdict);
});
