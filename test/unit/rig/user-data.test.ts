import { expect, test } from "vitest";
import { userDataProblem } from "../../rig/eks/nodegroup-launch.ts";
import { readNodeadm } from "../../rig/eks/user-data.ts";

const nodeConfig = (spec) => `apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec: ${spec}\n`;
const merging = (text, amiType = "BOTTLEROCKET_x86_64") =>
  userDataProblem(amiType, { LaunchTemplateData: { UserData: btoa(text) } });

test.each([
  ["{ cluster: { name: 0o17 } }", "spec.cluster.name"],
  ["{ cluster: { name: 0X_1F } }", "spec.cluster.name"],
  ["{ cluster: { name: no } }", "spec.cluster.name"],
  ["{ containerd: { config: { version: 2 } } }", "spec.containerd.config"],
  ["{ containerd: { config: 'version: 2' } }", "TOML"],
  ["{ featureGates: { FastImagePull: 'true' } }", "spec.featureGates.FastImagePull"],
  ["{ instance: { environment: { default: { PORT: 80 } } } }", "spec.instance.environment.default.PORT"],
  ["{ kubelet: { flags: --v=2 } }", "spec.kubelet.flags"],
])("nodeadm cannot read %s", (spec, words) => {
  expect(() => readNodeadm(nodeConfig(spec))).toThrow(words);
});

test("nodeadm reads quoted text as text, and passes over nulls and keys that it does not know", () => {
  const spec = '{ cluster: { name: "0o17", cidr: 10.0.0.0/16 }, kubelet: null, other: 1, featureGates: { A: yes } }';
  expect(readNodeadm(nodeConfig(spec)).cluster).toEqual({ name: "0o17", cidr: "10.0.0.0/16" });
});

test.each([
  String.raw`motd = "say \"hi\""`,
  `'a "b"' = "c"`,
  "a = [0.5, 1]",
  "a = [1.0, 1]",
  'a = ["b", { c = "d" }]',
  '[settings.pki."my.ca"]\ntrusted = true',
])("EKS cannot merge the TOML %s, and leaves a custom image's alone", (text) => {
  expect(merging(text)).toContain("TOML");
  expect(merging(text, "CUSTOM")).toBeUndefined();
});

test("EKS merges quoted keys outside headers, and other escapes", () => {
  const text = String.raw`[settings.kernel.sysctl] # \"
"vm.max_map_count" = "it's\\"
commands = [
  ["a", "b"],
  ["c"]
]`;
  expect(merging(text)).toBeUndefined();
});
