import { expect, test } from "vitest";
import { cli, succeed, useRig, writeConfig } from "./support/rig.ts";

const rig = await useRig();
await rig.eks.setFreePlan(true);

test("a type that the free plan does not launch is refused before any write", async () => {
  const result = await cli(rig, ["up", "--name", "demo", "--instance-type", "m7i.large", "--yes"]);
  expect(result).toMatchObject({ code: 2, writes: [], stderr: expect.stringContaining("m7i-flex.large") });
});

test("a plan that may not be read leaves the usual default", async () => {
  rig.faults.deny("freetier:*");
  expect((await succeed(rig, ["preview", "--name", "demo"])).stdout).toContain("m7i.large");
});

test("default nodes join on the free plan, under a name that YAML could take for a number", async () => {
  const nodeGroups = [
    { name: "managed", desired: 1, os: "bottlerocket", bottlerocket: { kernel: { sysctl: { "vm.swappiness": "1" } } } },
    { name: "own", desired: 1, type: "self-managed" },
  ];
  await succeed(rig, ["up", "-f", writeConfig(rig, { name: "0o17", nodeGroups }, "free.yaml"), "--yes"]);
  const nodes = await rig.eks.kube("0o17").list("/api/v1/nodes");
  const types = nodes.map(({ metadata }) => metadata.labels["node.kubernetes.io/instance-type"]);
  expect(types).toEqual(["m7i-flex.large", "m7i-flex.large"]);
});
