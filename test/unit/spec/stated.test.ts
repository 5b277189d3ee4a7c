import { expect, test } from "vitest";
import { vcpuQuota } from "../../../src/checks/quotas.ts";
import { helmCommands } from "../../../src/reports/helm-commands.ts";
import { rolesToMake } from "../../../src/reports/policy/roles.ts";
import { ACCOUNT, makeConfig, makeSpec } from "../support/specs.ts";

const arn = (resource) => `arn:aws:iam::${ACCOUNT}:${resource}`;
const EBS = "aws-ebs-csi-driver";
const refusal = (input) =>
  makeSpec(input).then(
    () => "",
    (error) => JSON.stringify(error.problems),
  );

test("clusterPolicyArns go on the cluster role", async () => {
  const spec = await makeSpec({ iam: { clusterPolicyArns: [arn("policy/more")] } });
  expect(spec.iam.roles[0].policyArns).toContain(arn("policy/more"));
});

test("a group's role must be the one in its profile", async () => {
  const group = (role) => ({
    nodeGroups: [{ name: "a", type: "self-managed", instanceProfileName: "p", nodeRoleArn: arn(role) }],
  });
  expect(await refusal(group("role/p"))).toBe("");
  expect(await refusal(group("role/q"))).toContain(`holds ${arn("role/p")}, not`);
});

test("only a default or offered add-on can be disabled", async () => {
  const off = (name) => ({ addons: [{ name, enabled: false }] });
  expect(await refusal(off("metric-server"))).toMatch(/nearest is .*metrics-server/);
  expect(await refusal(off(EBS))).toBe("");
  expect(await refusal({ region: "cn-north-1", ...off("metrics-server") })).toBe("");
});

test("an add-on takes a version without its v, and IRSA when asked", async () => {
  const spec = await makeSpec({ addons: [{ name: EBS, version: "1.36.0", irsa: true }] });
  expect(spec.addons[0]).toMatchObject({ version: "v1.36.0-eksbuild.1", irsaRole: `addon-${EBS}`, podIdentities: [] });
  expect(await refusal({ addons: [{ name: "coredns", irsa: true }] })).toContain("irsa has no effect");
});

test("Pod Identity can be set up before there are nodes", async () => {
  const podIdentities = [{ namespace: "a", serviceAccount: "b", roleArn: arn("role/r"), irsa: false }];
  const spec = await makeSpec({ nodeGroups: [], podIdentities });
  expect(spec.addons.map(({ name }) => name)).toContain("eks-pod-identity-agent");
});

test("Karpenter's commands start with the spot role, and follow zonalShift", async () => {
  const spec = await makeSpec({ zonalShift: true, podIdentities: [{ preset: "karpenter" }] });
  expect(helmCommands(spec, {}).map(({ command }) => command)).toEqual([
    "aws iam create-service-linked-role --aws-service-name spot.amazonaws.com",
    expect.stringContaining("settings.enableZonalShift=true"),
  ]);
});

test("the spot quota for P ends at p4", () => {
  const codes = ["p4d.24xlarge", "p5.48xlarge", "p6-b200.48xlarge"].map((type) => vcpuQuota(type, true)?.code);
  expect(codes).toEqual(["L-7212CCBC", undefined, undefined]);
});

test("a config with all its roles brought drops clusterPolicyArns", async () => {
  const input = { iam: { clusterPolicyArns: [arn("policy/more")] } };
  const { config } = rolesToMake(makeConfig(input), await makeSpec(input));
  expect(makeConfig(config).iam.clusterPolicyArns).toBeUndefined();
});
