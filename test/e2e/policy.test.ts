import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { auditCalls, printedPolicies } from "./support/policy.ts";
import { cli, succeed, useRig, writeConfig } from "./support/rig.ts";

const rig = await useRig();

/** Runs a command with no permission but `policies`. */
async function runUnder(policies, args, ignoring = []) {
  const audit = auditCalls(rig, policies, { enforce: true, ignoring });
  const result = await cli(rig, args).finally(audit.stop);
  expect(audit.refused, args.join(" ")).toEqual([]);
  expect(result.code, result.stdout + result.stderr).toBe(0);
  expect(audit.judged).toBeGreaterThan(1);
  return result;
}

test("the printed policies carry the default cluster through its life", async () => {
  writeConfig(rig, { name: "shop", version: "1.35" });
  const denial = rig.faults.deny("*");
  const previewer = await printedPolicies(rig, ["--read-only"]);
  denial.release();
  await runUnder(previewer, ["preview"]);
  const deployer = JSON.parse((await runUnder(previewer, ["policy", "--json"])).stdout).policies;

  await runUnder(deployer, ["up", "--yes"]);

  const writes = rig.faults.denyWrites();
  await runUnder(previewer, ["preview", "--exit-code"]);
  await runUnder(previewer, ["status"]);
  writes.release();
  expect(writes.hits).toEqual([]);

  await runUnder(deployer, ["upgrade", "--to", "1.36", "--yes"]);
  await rig.eks.leftovers("shop").all();
  await runUnder(deployer, ["destroy", "--yes", "--delete-volumes"]);
  expect((await rig.inventory()).filter((line) => !/^s3\b|service-role/.test(line))).toEqual([]);
});

test("the audit refuses what a policy lacks", async () => {
  writeConfig(rig, { name: "denied" });
  const audit = auditCalls(rig, await printedPolicies(rig, ["--read-only"]), { enforce: true });
  expect((await cli(rig, ["up", "--yes"])).code).not.toBe(0);
  expect(audit.refused.join()).toMatch(/s3:/);
});

test("roles made from policy --roles carry an up that may not write to IAM", async () => {
  const config = {
    name: "team",
    iam: { create: false },
    nodeGroups: [{ name: "web" }, { name: "own", type: "self-managed" }],
    addons: ["aws-ebs-csi-driver"],
  };
  writeConfig(rig, config);
  const script = join(rig.home, "roles.sh");
  writeFileSync(script, (await succeed(rig, ["policy", "--roles"])).stdout);
  const made = await rig.run(["sh", script]);
  expect(made.code, made.stderr).toBe(0);
  writeConfig(rig, { ...config, ...parse(made.stdout.slice(made.stdout.search(/^\w+:/m))) });

  const deployer = await printedPolicies(rig);
  const { writes } = await runUnder(deployer, ["up", "--yes"], ["iam:CreateServiceLinkedRole"]);
  expect(writes.filter((call) => call.service === "iam")).toEqual([]);
  await runUnder(deployer, ["release", "--yes"]);
});
