import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { publishToGithub } from "../../../src/ui/github.ts";
import { useHome } from "./support.ts";

const home = useHome();

test("outputs are appended, and a value with lines cannot set another", () => {
  const env = { GITHUB_OUTPUT: join(home.path, "output") };
  publishToGithub(env, { summary: "nowhere to go", outputs: { name: "prod" } });
  publishToGithub(env, { outputs: { note: "a\nchanged=true" } });
  expect(readFileSync(env.GITHUB_OUTPUT, "utf8")).toMatch(/^name=prod\nnote<<(\S{36})\na\nchanged=true\n\1\n$/);
});

test("a summary stays under GitHub's limit", () => {
  const env = { GITHUB_STEP_SUMMARY: join(home.path, "summary") };
  publishToGithub(env, { summary: "節".repeat(1_000_000) });
  expect(statSync(env.GITHUB_STEP_SUMMARY).size).toBeLessThan(2 ** 20);
  expect(readFileSync(env.GITHUB_STEP_SUMMARY, "utf8")).toMatch(/The rest is in the step's log.\n$/);
});
