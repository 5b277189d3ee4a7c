import { describe, expect, test } from "vitest";
import { unschedulableAddons } from "../../../src/checks/addons.ts";
import { allows, lackingTrust } from "../../../src/checks/iam.ts";
import { runCheck, runChecks } from "../../../src/checks/index.ts";
import { nodesToStart } from "../../../src/checks/nodes.ts";
import { vcpuQuota } from "../../../src/checks/quotas.ts";
import { leadsOut } from "../../../src/checks/subnets.ts";
import { schemaFaults } from "../../../src/checks/values.ts";
import { trustService, WITH_SESSION_TAGS } from "../../../src/resolve/roles.ts";
import { ACCOUNT, fakeFacts, makeConfig, makeSpec, PRIVATE_SUBNETS, VPC } from "../support/specs.ts";

describe("where add-ons can run", () => {
  const tainted = (key, effect = "NoSchedule") => ({ nodeGroups: [{ name: "a", taints: [{ key, effect }] }] });
  const fargate = (selector) => ({ nodeGroups: [{ name: "f", type: "fargate", selectors: [selector] }] });
  const tolerant = [{ name: "coredns", values: { tolerations: [{ key: "gpu", operator: "Exists" }] } }];
  test.each([
    [tainted("gpu"), ["coredns", "metrics-server"]],
    [tainted("gpu", "PreferNoSchedule"), []],
    [tainted("CriticalAddonsOnly"), []],
    [{ ...tainted("gpu"), addons: tolerant }, ["metrics-server"]],
    [{ ...tainted("gpu"), autoMode: true }, []],
    [{ nodeGroups: [{ name: "a", desired: 0 }] }, ["coredns", "metrics-server"]],
    [fargate({ namespace: "kube-*" }), []],
    [fargate({ namespace: "kube-system", labels: { "k8s-app": "kube-dns" } }), ["metrics-server"]],
    [{ ...fargate({ namespace: "kube-system" }), addons: ["external-dns"] }, ["external-dns"]],
  ])("%j leaves out %j", async (config, names) => {
    expect(unschedulableAddons(await makeSpec(config), {}).map(({ name }) => name)).toEqual(names);
  });
});

test("values are checked against a schema of the draft that EKS uses", () => {
  const schema = JSON.stringify({
    $schema: "http://json-schema.org/draft-06/schema#",
    $ref: "#/definitions/Root",
    definitions: {
      Root: {
        type: "object",
        additionalProperties: false,
        properties: { mode: { enum: ["iptables", "ipvs"] }, size: { type: "string", format: "integer" } },
      },
    },
  });
  expect(schemaFaults(schema, { mode: "ipvs", size: "1" })).toEqual([]);
  expect(schemaFaults(schema, { mode: "ipv" })).toEqual([['values.mode cannot be "ipv"', 'The nearest is "ipvs".']]);
});

test("policies are read with wildcards, NotAction and any case", () => {
  expect(allows([{ Effect: "Allow", Action: "EC2:describe*" }], "ec2:DescribeInstances")).toBe(true);
  expect(allows([{ Effect: "Allow", NotAction: ["iam:*"] }], "ec2:DescribeInstances")).toBe(true);
  expect(allows([{ Effect: "Deny", Action: "*" }], "ec2:DescribeInstances")).toBe(false);
});

test("a trust policy must allow each action to the right service", () => {
  const wanted = trustService("eks.amazonaws.com", WITH_SESSION_TAGS);
  const given = (Service, Action) => ({ Effect: "Allow", Principal: { Service }, Action });
  const split = [given("eks.amazonaws.com", "sts:AssumeRole"), given(["ec2.amazonaws.com"], "sts:*")];
  expect(lackingTrust(wanted, split)).toBe("eks.amazonaws.com to call sts:TagSession");
  expect(lackingTrust(trustService("ec2.amazonaws.com.cn"), split)).toBeUndefined();
});

test("an internet gateway is a way out only for nodes that get a public address", () => {
  const routes = [{ isDefault: true, via: "internet-gateway" }];
  expect(leadsOut({ assignsPublicAddresses: true }, routes, true)).toBe(true);
  expect(leadsOut({ assignsPublicAddresses: true }, routes, false)).toBe(false);
  expect(leadsOut({ assignsPublicAddresses: false }, routes, true)).toBe(false);
});

test("families that start alike count against their own quotas", () => {
  const labels = ["i4i.large", "inf2.xlarge", "t3.large", "trn1.2xlarge", "hpc7a.12xlarge"].map(
    (type) => vcpuQuota(type, false)?.what.split(" ")[2],
  );
  expect(labels).toEqual(["standard", "Inf", "standard", "Trn", undefined]);
});

test.each([
  ["a label", { labels: { a: "b" } }, []],
  ["a higher minimum", { min: 15, max: 20 }, [3]],
  ["another instance type", { instanceTypes: ["c7i.large"] }, [12]],
])("with 12 nodes running, %s counts only the nodes that will start", async (_, change, counts) => {
  const previous = await makeSpec({ nodeGroups: [{ name: "a", max: 20 }] });
  const spec = await makeSpec({ nodeGroups: [{ name: "a", max: 20, ...change }] }, { previous });
  const live = {
    cluster: {},
    sizes: { a: 12 },
    groups: [{ awsName: previous.nodeGroups[0].physicalName, desired: 12 }],
  };
  expect(nodesToStart({ spec, previous, live }).map(({ count }) => count)).toEqual(counts);
});

test("Fargate is refused in GovCloud", async () => {
  const spec = await makeSpec({ region: "us-gov-west-1", nodeGroups: [{ name: "f", type: "fargate" }] });
  const { problems } = await runCheck("support", { spec, live: {}, facts: fakeFacts() });
  expect(problems).toMatchObject([{ where: "check support", message: expect.stringContaining("GovCloud") }]);
});

test("on a live cluster, checks of what has not changed call nothing", async () => {
  const input = {
    iam: { nodeRoleArn: `arn:aws:iam::${ACCOUNT}:role/nodes` },
    network: { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS },
    addons: [{ name: "coredns", values: { replicaCount: 3 } }],
  };
  const previous = await makeSpec(input);
  const after = { ...input, nodeGroups: [{ name: "default", labels: { a: "b" } }] };
  const aws = { config: { credentials: async () => ({}) }, client: () => expect.unreachable("AWS was called") };
  const cluster = { version: "1.36", tags: { "eks-install:cluster": "demo", "eks-install:state": previous.state } };
  const live = { cluster, groups: [], sizes: {} };
  const spec = await makeSpec(after, { previous });
  const signal = new AbortController().signal;
  expect(await runChecks({ aws, config: makeConfig(after), spec, previous, live, skip: [], signal })).toEqual({
    notes: [],
  });
});
