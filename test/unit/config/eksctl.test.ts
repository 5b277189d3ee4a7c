import { expect, test } from "vitest";
import { stringify } from "yaml";
import { parseFile } from "../../../src/config/file.ts";
import { groupSizes } from "../../../src/config/sizes.ts";
import { configOf, POLICY, problemsOf, ROLE } from "./support.ts";

const file = (fields) =>
  stringify({
    apiVersion: "eksctl.io/v1alpha5",
    kind: "ClusterConfig",
    metadata: { name: "c", region: "us-west-2" },
    ...fields,
  });
const convert = (fields) => configOf(file(fields));
const selfManaged = (fields) => convert({ nodeGroups: [{ name: "a", ...fields }] }).nodeGroups[0];

test("a silent file has eksctl's defaults, and notes where ours are safer", () => {
  const fields = { nodeGroups: [{ name: "a" }], managedNodeGroups: [{ name: "b" }] };
  const common = { instanceTypes: ["m5.large"], min: 2, max: 2, disk: { size: 80 }, ssm: true, imdsHopLimit: 1 };
  expect(convert(fields)).toMatchObject({
    authenticationMode: "API_AND_CONFIG_MAP",
    network: { cidr: "192.168.0.0/16", nat: "single" },
    nodeGroups: [
      { type: "self-managed", ...common },
      { type: "managed", repair: false, ...common },
    ],
  });
  const notes = parseFile(file(fields), "c.yaml").notes.join("\n");
  for (const subject of ["not adopted", "private subnets", "encrypted", "credentials", "private API", "logs"]) {
    expect(notes).toContain(subject);
  }
});

test("a file without groups gets none", () => {
  expect(convert({})).toMatchObject({ nodeGroups: [], addons: [{ name: "coredns", enabled: false }, {}] });
  expect(convert({ autoModeConfig: { enabled: true } })).toMatchObject({ autoMode: true, nodeGroups: [], addons: [] });
});

test.each([
  [{ desiredCapacity: 5 }, [5, 5, 5]],
  [{ desiredCapacity: 0 }, [0, 0, 1]],
  [{ minSize: 0, maxSize: 9 }, [0, 0, 9]],
  [{ minSize: 3, maxSize: 9 }, [3, 3, 9]],
  [{ minSize: 1, desiredCapacity: 4 }, [1, 4, 4]],
  [{ maxSize: 9 }, [2, 2, 9]],
])("sizes follow eksctl: %j", (fields, [min, desired, max]) => {
  expect(groupSizes(selfManaged(fields))).toEqual({ min, desired, max });
});

test.each([
  [
    { instancesDistribution: { instanceTypes: ["t3.small", "t3.large"] } },
    { spot: false, instanceTypes: ["t3.small", "t3.large"] },
  ],
  [
    { instancesDistribution: { instanceTypes: ["t3.small"], onDemandPercentageAboveBaseCapacity: 25, maxPrice: 0.5 } },
    { spot: true, spotOptions: { onDemandPercentage: 25, maxPrice: 0.5, strategy: "lowest-price" } },
  ],
  [{ instanceSelector: { vCPUs: 2, memory: "512MiB" } }, { instanceSelector: { vcpus: 2, memoryGiB: 0.5 } }],
  [
    { taints: { a: "b:NoSchedule", c: ":NoExecute" } },
    {
      taints: [
        { key: "a", value: "b" },
        { key: "c", effect: "NoExecute" },
      ],
    },
  ],
  [{ instancePrefix: "p", instanceName: "n" }, { tags: { Name: "p-n" } }],
  [{ disablePodIMDS: false, ami: "auto-ssm", releaseVersion: "" }, { imdsHopLimit: 2 }],
  [
    { iam: { instanceProfileARN: "arn:aws:iam::111122223333:instance-profile/x/p" } },
    { instanceProfileName: "p", ssm: false },
  ],
  [{ ssh: { publicKeyName: "k" } }, { ssh: { keyName: "k" } }],
  [{ preBootstrapCommands: ["cd /tmp", "ls"] }, { preBootstrapCommands: ["(\ncd /tmp\n)", "ls"] }],
  [
    { maxPodsPerNode: 9, overrideBootstrapCommand: "kind: NodeConfig\nspec: { kubelet: { flags: [--v=2] } }" },
    { nodeadm: { kubelet: { config: { maxPods: 9 }, flags: ["--v=2"] } } },
  ],
  [
    { amiFamily: "bottlerocket", bottlerocket: { enableAdminContainer: true, settings: { motd: "hi" } } },
    { os: "bottlerocket", bottlerocket: { motd: "hi", "host-containers": { admin: { enabled: true } } } },
  ],
])("converts a group's %j", (fields, expected) => {
  expect(selfManaged(fields)).toMatchObject(expected);
});

test("a key with allow: false opens nothing", () => {
  expect(selfManaged({ ssh: { publicKeyName: "k", allow: false } })).not.toHaveProperty("ssh");
});

test("converts networks, logs, access and add-ons", () => {
  const policyARN = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy";
  const accessPolicies = [{ policyARN, accessScope: { type: "namespace", namespaces: ["dev-*"] } }];
  expect(
    convert({
      vpc: { id: "vpc-1", subnets: { private: { one: { id: "subnet-1" }, two: { id: "subnet-2" } } } },
      managedNodeGroups: [{ name: "a", subnets: ["two"] }],
      cloudWatch: { clusterLogging: { enableTypes: ["*"] } },
      accessConfig: { accessEntries: [{ principalARN: ROLE, accessPolicies }] },
      addons: [{ name: "coredns", configurationValues: '{"replicaCount": 3}' }],
    }),
  ).toMatchObject({
    network: { vpcId: "vpc-1", privateSubnetIds: ["subnet-1", "subnet-2"] },
    nodeGroups: [{ subnetIds: ["subnet-2"] }],
    logs: { types: { length: 5 }, retentionDays: 0 },
    access: [{ principal: ROLE, policy: policyARN, namespaces: ["dev-*"] }],
    addons: [{ name: "coredns", values: { replicaCount: 3 } }],
  });
  expect(convert({ privateCluster: { enabled: true } })).toMatchObject({
    network: { nat: "none" },
    endpoint: { public: false },
  });
});

test("policies for pods go to service accounts, once each", () => {
  const iam = { withAddonPolicies: { autoScaler: true, ebs: true, efs: false } };
  const { podIdentities } = convert({
    metadata: { name: "c", region: "cn-north-1" },
    iam: { serviceAccounts: [{ metadata: { name: "dns" }, wellKnownPolicies: { externalDNS: true } }] },
    nodeGroups: [
      { name: "a", iam },
      { name: "b", iam },
    ],
  });
  expect(podIdentities).toMatchObject([
    {
      namespace: "default",
      serviceAccount: "dns",
      irsa: true,
      policy: { Statement: [{ Resource: "arn:aws-cn:route53:::hostedzone/*" }, {}] },
    },
    { preset: "cluster-autoscaler" },
    {
      serviceAccount: "ebs-csi-controller-sa",
      policyArns: ["arn:aws-cn:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"],
    },
  ]);
});

test.each([
  [{ outpost: { a: 1 } }, "c.yaml:6:1 outpost is not a field that eks-install can honour"],
  [{ managedNodeGroups: [{ name: "a", minSise: 1 }] }, "unless you meant minSize"],
  [
    { nodeGroups: [{ name: "a" }], managedNodeGroups: [{ name: "b", minSize: 3, maxSize: 1 }] },
    "c.yaml:10:5 managedNodeGroups[0].minSize is 3",
  ],
  [{ nodeGroups: [{ name: "a", amiFamily: "AmazonLinux2" }] }, "nodeGroups[0].amiFamily is AmazonLinux2"],
  [{ nodeGroups: [{ name: "a", volumeEncrypted: false }] }, "volumeEncrypted cannot be false"],
  [
    { nodeGroups: [{ name: "a", overrideBootstrapCommand: "/etc/eks/bootstrap.sh c" }] },
    "must be a nodeadm NodeConfig",
  ],
  [{ nodeGroups: [{ name: "a" }], vpc: { nat: { gateway: "Disable" } } }, "would cut the nodes off"],
  [{ nodeGroups: [{ name: "a", iam: { attachPolicyARNs: [POLICY] } }, { name: "b" }] }, "differs between groups"],
  [{ accessConfig: { authenticationMode: "CONFIG_MAP" } }, "accessConfig.authenticationMode must be one of"],
  [{ addons: [{ name: "a", configurationValues: "{" }] }, "configurationValues must hold a map"],
])("refuses %j by eksctl's path", (fields, problem) => {
  expect(problemsOf(file(fields))).toEqual([expect.stringContaining(problem)]);
});
