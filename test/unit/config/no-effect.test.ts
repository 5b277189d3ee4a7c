import { expect, test } from "vitest";
import { parseConfig } from "../../../src/config/parse.ts";
import { nodeTemplateTags } from "../../../src/config/query.ts";
import { buildConfig } from "../../../src/config/source.ts";
import { configOf, POLICY, problemsOf, ROLE } from "./support.ts";

const launchTemplate = { id: "lt-1" };
const group = (settings) => ({ nodeGroups: [{ name: "a", ...settings }] });
const scaled = (settings) => ({
  ...group({ type: "self-managed", ...settings }),
  podIdentities: [{ preset: "cluster-autoscaler" }],
});
const eksctl = (fields) =>
  JSON.stringify({ kind: "ClusterConfig", metadata: { name: "c", region: "us-west-2" }, ...fields });
const managed = (fields) => eksctl({ managedNodeGroups: [{ name: "a", ...fields }] });
const labels = (count) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`l${index}`, "x"]));

test.each([
  [{ autoMode: { nodePools: [] }, iam: { autoModeNodeRoleArn: ROLE } }, "without autoMode with a built-in node pool"],
  [{ iam: { clusterRoleArn: ROLE, clusterPolicyArns: [POLICY] } }, "clusterPolicyArns has no effect"],
  [group({ launchTemplate, imdsHopLimit: 1 }), "imdsHopLimit would be overridden"],
  [group({ launchTemplate, disk: { type: "gp3" } }), "disk.type would be overridden"],
  [managed({ launchTemplate, disablePodIMDS: true }), "disablePodIMDS would be overridden"],
  [managed({ launchTemplate, disableIMDSv1: true }), "disableIMDSv1 would be overridden"],
  [managed({ launchTemplate, volumeEncrypted: true }), "volumeEncrypted would be overridden"],
  [managed({ launchTemplate, instanceName: "x" }), "instanceName would be overridden"],
  [managed({ desiredCapacity: 3, maxSize: 2 }), "desiredCapacity is 3, above"],
  [eksctl({ metadata: { name: "c", version: "latest" } }), "remove it for EKS's default"],
  [
    { network: { prefixDelegation: true }, addons: [{ name: "vpc-cni", enabled: false }] },
    "vpc-cni, which is disabled",
  ],
  [{ iam: { oidc: false }, addons: [{ name: "x", irsa: true }] }, "irsa needs an OIDC provider"],
  [group({ ssh: { keyName: "k" }, securityGroupIds: ["sg-1", "sg-2", "sg-3", "sg-4"] }), "at most three beside ssh"],
  [scaled({ labels: labels(44) }), "more than 43 tags"],
  [scaled({ labels: { [`${"a".repeat(60)}.com/${"b".repeat(30)}`]: "x" } }), "at most 128 characters"],
  [group({ type: "auto" }), "`autoMode: true`"],
  [group({ type: "spot" }), "`spot: true`"],
  [group({ disk: 50 }), "Its keys are size, type"],
  [{ instanceType: "m5.large" }, "under nodeGroups, as instanceTypes"],
  [{ nodes: 3 }, "under nodeGroups, as desired"],
  [{ admins: [ROLE] }, "Did you mean access?"],
])("%j is refused: %s", (file, words) => {
  expect(problemsOf(file)).toEqual([expect.stringContaining(words)]);
});

test("Auto Mode without built-in pools needs no node role", () => {
  expect(problemsOf({ autoMode: { nodePools: [] }, iam: { create: false, clusterRoleArn: ROLE } })).toEqual([]);
});

test("a recorded Config with a brought template parses to itself", () => {
  const config = configOf(group({ launchTemplate }));
  expect(parseConfig(config).config).toEqual(config);
  expect(buildConfig({ notes: [] }, {}, config)).toEqual(config);
});

test.each([
  [{}, ["arn:aws:iam::aws:policy/AmazonEKSVPCResourceController"]],
  [{ vpcResourceControllerPolicy: false }, undefined],
  [{ serviceRoleARN: ROLE }, undefined],
])("eksctl's iam %j gives the cluster role %j", (iam, arns) => {
  expect(configOf(eksctl({ iam })).iam.clusterPolicyArns).toEqual(arns);
});

test("eksctl's Name tag, kinds of identity and node mappings carry over", () => {
  const file = eksctl({
    managedNodeGroups: [{ name: "a", tags: { Name: "x" } }],
    addons: [{ name: "vpc-cni", serviceAccountRoleARN: ROLE }],
    iam: { podIdentityAssociations: [{ namespace: "a", serviceAccountName: "b", roleARN: ROLE }] },
    iamIdentityMappings: [
      { arn: ROLE, username: "system:node:{{EC2PrivateDNSName}}", groups: ["system:bootstrappers", "system:nodes"] },
    ],
  });
  expect(configOf(file)).toMatchObject({
    nodeGroups: [{ tags: { Name: "x" } }],
    addons: [{ irsa: true }],
    podIdentities: [{ irsa: false }],
    access: [{ principal: ROLE, type: "EC2_LINUX", groups: [] }],
  });
});

test("Cluster Autoscaler gets a tag for each label and taint", () => {
  const taints = [
    { key: "t", effect: "NoSchedule" },
    { key: "t", value: "v", effect: "PreferNoSchedule" },
  ];
  expect(nodeTemplateTags(configOf(scaled({ labels: { a: "b" }, taints })).nodeGroups[0])).toEqual({
    "k8s.io/cluster-autoscaler/node-template/label/a": "b",
    "k8s.io/cluster-autoscaler/node-template/taint/t": ":NoSchedule",
  });
});
