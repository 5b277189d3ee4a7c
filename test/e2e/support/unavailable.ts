// Runs in place of the end-to-end tests on a machine where the rig cannot be installed.
import { test } from "vitest";
import { whyNoTools } from "../../rig/tools.ts";

test("the end-to-end tests", ({ skip }) => {
  if (process.env.CI === "true") throw new Error(whyNoTools());
  process.stderr.write(`\n${"!".repeat(80)}\nALL END-TO-END TESTS ARE SKIPPED\n${whyNoTools()}\n${"!".repeat(80)}\n\n`);
  skip("the rig cannot be installed");
});
