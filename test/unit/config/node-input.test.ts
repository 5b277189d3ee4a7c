import { expect, test } from "vitest";
import { problemsOf } from "./support.ts";

const group = (settings) => ({ nodeGroups: [{ name: "a", ...settings }] });
const own = (settings) => group({ type: "self-managed", ...settings });
const nodeadm = (spec) => group({ nodeadm: spec });
const kubelet = (config) => nodeadm({ kubelet: { config } });
const bottlerocket = (settings, rest = {}) => group({ os: "bottlerocket", bottlerocket: settings, ...rest });

const ROLE_LABEL = "node-role.kubernetes.io/x";
const LONG_KEY = `${"a".repeat(40)}.com/${"b".repeat(19)}`;
const taints = [{ key: "a", effect: "NoSchedule" }];

test.each([
  [group({ kubeletExtraArgs: `--node-labels=a=b,${ROLE_LABEL}=y` }), `kubeletExtraArgs has the label ${ROLE_LABEL}`],
  [group({ kubeletExtraArgs: `--node_labels ${ROLE_LABEL}=y` }), "reserved prefix node-role.kubernetes.io/"],
  [group({ bootstrapExtraArgs: "--kubelet-extra-args --node-labels=k8s.io/x=y" }), "bootstrapExtraArgs has the label"],
  [nodeadm({ kubelet: { flags: [`--node-labels="${ROLE_LABEL}=y"`] } }), "nodeadm.kubelet.flags has the label"],
  [nodeadm({ kubelet: { flags: ["--node-labels", `${ROLE_LABEL}=y`] } }), "reserved prefix"],
  [group({ os: "windows-core-2022", ami: "ami-1", kubeletExtraArgs: "--node-labels=k8s.io/x=y" }), "reserved prefix"],
  [bottlerocket({ kubernetes: { "node-labels": { [ROLE_LABEL]: "y" } } }), "reserved prefix"],
  [own({ kubeletExtraArgs: "--node-labels=eks-install/group=b" }), "reserved prefix eks-install/"],
  [group({ kubeletExtraArgs: "--node-labels=gpu" }), "Write gpu=VALUE"],
  [group({ kubeletExtraArgs: "--node-labels='id=$(hostname)'" }), "has a value that must be up to 63"],
  [own({ labels: { "a..b/c": "d" } }), "is not a domain"],
  [group({ kubeletExtraArgs: "--register-with-taints=a=b:NO_SCHEDULE" }), "has the taint a=b:NO_SCHEDULE"],
  [group({ taints, nodeadm: { kubelet: { flags: ["--register-with-taints=b:NoSchedule"] } } }), "would replace taints"],
  [group({ taints, nodeadm: { kubelet: { config: { registerWithTaints: taints } } } }), "List them all under taints"],
  [bottlerocket({ kubernetes: { "node-taints": { a: "NoSchedule" } } }), "VALUE:EFFECT"],
])("a label or taint that the kubelet would refuse: %j", (file, words) => {
  expect(problemsOf(file)).toEqual([expect.stringContaining(words)]);
});

test.each([
  [group({ labels: { a: "" } }), "labels.a is empty, which EKS does not accept"],
  [group({ labels: { [LONG_KEY]: "x" } }), "is 64 characters long"],
  [group({ taints: [{ key: LONG_KEY, effect: "NoSchedule" }] }), "taints[0].key is 64 characters long"],
])("what EKS refuses on a managed group: %j", (file, words) => {
  expect(problemsOf(file)).toEqual([expect.stringContaining(words)]);
});

test.each([
  [nodeadm({ containerd: { config: { version: 2 } } }), "containerd.config must be TOML, as text"],
  [nodeadm({ containerd: { config: "version: 2" } }), "containerd.config is not valid TOML"],
  [nodeadm({ featureGates: { FastImagePull: "true" } }), "FastImagePull must be true or false"],
  [nodeadm({ instance: { localStorage: { strategy: "raid0" } } }), "Did you mean RAID0?"],
  [nodeadm({ instance: { localStorage: { disabledMounts: "PodLogs" } } }), "disabledMounts must be a list"],
  [nodeadm({ instance: { environment: { default: { PORT: 80 } } } }), "Put it in quotes"],
  [nodeadm({ kubelet: { maxPodsExpression: 58 } }), "maxPodsExpression must be text"],
  [nodeadm({ kubelet: { flags: "--v=2" } }), "flags must be a list"],
  [nodeadm({ kubelet: { maxPods: 58 } }), "kubelet.maxPods is not a setting of nodeadm's"],
  [nodeadm({ kubelet: { config: "maxPods: 58" } }), "config must be a map"],
  [kubelet({ maxPods: "58" }), "maxPods must be a whole number"],
  [kubelet({ clusterDNS: "10.0.0.10" }), "clusterDNS must be a list"],
  [kubelet({ kubeReserved: { cpu: 1 } }), "kubeReserved.cpu must be text"],
  [kubelet({ shutdownGracePeriod: 30 }), "shutdownGracePeriod must be a duration"],
])("a value of the wrong type for nodeadm: %j", (file, words) => {
  expect(problemsOf(file)).toEqual([expect.stringContaining(words)]);
});

test.each([
  [bottlerocket({ motd: 'say "hi"' }), "bottlerocket.motd has a double quote"],
  [
    bottlerocket({ "bootstrap-commands": { a: { commands: [["apiclient", '{"a":1}']] } } }),
    "[0][1] has a double quote",
  ],
  [bottlerocket({ kernel: { sysctl: { 'a"b': "1" } } }), "has a quote in its name"],
  [bottlerocket({ pki: { "my.ca": { trusted: true } } }), "pki.my.ca is a section"],
  [bottlerocket({ a: [1, "b"] }), "mixes kinds of value"],
  [bottlerocket({ a: [1, 0.5] }), "mixes kinds of value"],
  [bottlerocket({ kernel: { sysctl: { "vm.max_map_count": 262144 } } }), "Put it in quotes"],
  [bottlerocket({ kubernetes: { "node-labels": { gpu: true } } }), "Put it in quotes"],
  [bottlerocket({ "host-containers": { admin: { enabled: false } } }, { ssh: { keyName: "k" } }), "SSH server"],
])("Bottlerocket settings that cannot work: %j", (file, words) => {
  expect(problemsOf(file)).toEqual([expect.stringContaining(words)]);
});

test.each([
  own({ labels: { a: "", [LONG_KEY]: "x" } }),
  own({ kubeletExtraArgs: "--node-labels=eks.amazonaws.com/capacityType=SPOT" }),
  group({ kubeletExtraArgs: "--node-labels='a=, node.kubernetes.io/lifecycle=spot,topology.kubernetes.io/zone=z,'" }),
  group({ kubeletExtraArgs: "--register-with-taints=a=b:NoSchedule,c:NoExecute,d=:PreferNoSchedule" }),
  nodeadm({ containerd: { config: '[plugins."a.b"]\nc = true', baseRuntimeSpec: { process: { rlimits: [] } } } }),
  nodeadm({ instance: { network: { nameservers: ["10.0.0.2"] } }, featureGates: { Future: true } }),
  kubelet({ maxPods: 58, shutdownGracePeriod: "1m30s", evictionHard: null, futureSetting: 1 }),
  bottlerocket({ motd: "it's\\", kernel: { sysctl: { "vm.max_map_count": "262144" } } }),
  bottlerocket({ kubernetes: { "node-taints": { a: ["b:NoSchedule", ":NoExecute"] } } }),
  bottlerocket({ motd: 'say "hi"', pki: { "my.ca": { trusted: true } } }, { type: "self-managed" }),
  bottlerocket({ motd: 'say "hi"' }, { ami: "ami-1" }),
])("accepts %j", (file) => {
  expect(problemsOf(file)).toEqual([]);
});
