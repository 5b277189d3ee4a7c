import { describe, expect, test } from "vitest";
import { fixedInVpc } from "../../../src/checks/fixed.ts";
import { GUARDS } from "../../../src/checks/guards.ts";
import { assertOurs } from "../../../src/checks/ownership.ts";
import { roleArnOf } from "../../../src/model/spec-queries.ts";
import { ACCOUNT, makeConfig, makeSpec, PRIVATE_SUBNETS, VPC } from "../support/specs.ts";

const role = (name) => `arn:aws:iam::${ACCOUNT}:role/${name}`;
const key = (digit) => `arn:aws:kms:eu-west-1:${ACCOUNT}:key/${digit.repeat(8)}-1111-1111-1111-111111111111`;
const brought = (privateSubnetIds) => ({ network: { vpcId: VPC, privateSubnetIds } });

/** The change from one config to another, on the cluster that the first one made. */
async function input(before, after, { groups = [], exists = true, upgrading, ...actual } = {}) {
  const previous = await makeSpec(before);
  const cluster = {
    version: previous.version,
    accessConfig: { authenticationMode: previous.authenticationMode },
    kubernetesNetworkConfig: { serviceIpv4Cidr: previous.serviceCidr ?? "172.20.0.0/16" },
    encryptionConfig: previous.encryption ? [{ provider: { keyArn: previous.encryption.kmsKeyArn ?? key("9") } }] : [],
    computeConfig: { nodeRoleArn: roleArnOf(previous, previous.autoMode?.role) },
    ...actual,
  };
  const live = { cluster: exists ? cluster : undefined, groups, sizes: {} };
  return { config: makeConfig(after), spec: await makeSpec(after, { previous }), previous, live, upgrading };
}

async function refusedSettings(...change) {
  const given = await input(...change);
  return GUARDS.flatMap((guard) => [...guard(given)]).map(({ where }) => where);
}

const named = (roleName) => ({ podIdentities: [{ preset: "cluster-autoscaler", roleName }] });
const FIXED = [
  ["network.vpcId", {}, brought(PRIVATE_SUBNETS)],
  ["network.vpcId", brought(PRIVATE_SUBNETS), {}],
  ["network.cidr", {}, { network: { cidr: "10.1.0.0/16" } }],
  ["network.zones", {}, { network: { zones: 2 } }],
  ["network.zones", {}, { network: { zones: ["eu-west-1a", "eu-west-1b", "eu-west-1d"] } }],
  ["network.controlPlaneSubnetIds", brought(PRIVATE_SUBNETS), brought(PRIVATE_SUBNETS.slice(1))],
  ["network.ipFamily", {}, { network: { ipFamily: "ipv6" } }],
  ["network.dualStack", {}, { network: { dualStack: true } }],
  ["network.serviceCidr", {}, { network: { serviceCidr: "172.21.0.0/16" } }],
  ["iam.clusterRoleArn", {}, { iam: { clusterRoleArn: role("eks") } }],
  ["iam.clusterRoleArn", { iam: { clusterRoleArn: role("eks") } }, {}],
  ["iam.path", { iam: { clusterRoleArn: role("eks") } }, { iam: { clusterRoleArn: role("eks"), path: "/eks/" } }],
  ["iam.autoModeNodeRoleArn", { autoMode: true }, { autoMode: true, iam: { autoModeNodeRoleArn: role("auto") } }],
  ["podIdentities[0].roleName", named("one"), named("two")],
  ["encryption", { encryption: true }, {}],
  ["encryption", { encryption: true }, { encryption: { kmsKeyArn: key("9") } }],
  ["encryption", { encryption: { kmsKeyArn: key("1") } }, { encryption: { kmsKeyArn: key("2") } }],
];

describe("a setting that is fixed at creation", () => {
  test.each(FIXED)("%s is refused from %j to %j, unless the cluster was never made", async (setting, before, after) => {
    expect(await refusedSettings(before, after)).toEqual([setting]);
    expect(await refusedSettings(before, after, { exists: false })).toEqual([]);
  });

  test.each([
    [
      {},
      {
        network: {
          cidr: "10.0.0.0/16",
          zones: ["eu-west-1c", "eu-west-1b", "eu-west-1a"],
          serviceCidr: "172.20.0.0/16",
        },
      },
    ],
    [{ network: { cidr: "10.1.0.0/16", zones: 2, serviceCidr: "172.21.0.0/16" } }, {}],
    [{}, { encryption: true, autoMode: true, network: { nat: "per-zone" } }],
    [{ autoMode: true }, {}],
    [{}, { iam: { nodeRoleArn: role("nodes") } }],
  ])("is not touched from %j to %j", async (before, after) => {
    expect(await refusedSettings(before, after)).toEqual([]);
  });

  test("a key that was added in the console must be stated", async () => {
    const encryptionConfig = [{ provider: { keyArn: key("1") } }];
    for (const encryption of [false, true])
      expect(await refusedSettings({}, { encryption }, { encryptionConfig })).toEqual(["encryption"]);
    expect(await refusedSettings({}, { encryption: { kmsKeyArn: key("1") } }, { encryptionConfig })).toEqual([]);
  });

  test("a VPC left by a failed install binds its range, but not its zones", async () => {
    const { previous, spec } = await input({}, { network: { cidr: "10.1.0.0/16", zones: 2 } });
    expect(fixedInVpc(previous, spec).map(({ where }) => where)).toEqual(["network.cidr"]);
  });
});

test("the authentication mode may be restated or move towards API, and not back", async () => {
  const both = { authenticationMode: "API_AND_CONFIG_MAP" };
  expect(await refusedSettings(both, both)).toEqual([]);
  expect(await refusedSettings(both, {})).toEqual([]);
  expect(await refusedSettings({}, both)).toEqual(["authenticationMode"]);
});

const lagging = [{ name: "default", version: "1.34" }];
test.each([
  ["moves by one", "1.36", {}, []],
  ["skips a minor", "1.37", {}, ["version"]],
  ["goes back", "1.34", {}, ["version"]],
  ["is behind a cluster that was upgraded by hand", "1.35", { version: "1.36" }, ["version"]],
  ["moves while nodes lag", "1.36", { groups: lagging }, ["version"]],
  ["stays while lagging nodes catch up", "1.35", { groups: lagging }, []],
])("the version %s", async (_, version, live, refused) => {
  expect(await refusedSettings({ version: "1.35" }, { version }, live)).toEqual(refused);
});

test("a change that leaves no administrator of the whole cluster is refused", async () => {
  const only = (grant) => ({ creatorAdmin: false, access: [{ principal: role("ops"), ...grant }] });
  expect(await refusedSettings({}, only({ policy: "admin" }))).toEqual([]);
  expect(await refusedSettings({}, only({ policy: "admin", namespaces: ["apps"] }))).toEqual(["access"]);
});

test("a node role cannot be a user too", async () => {
  expect(await refusedSettings({}, { iam: { nodeRoleArn: role("deployer") } })).toEqual(["iam.nodeRoleArn"]);
});

test.each([
  ["cluster-not-ours", {}, false],
  ["cluster-not-ours", {}, true],
  ["state-elsewhere", { "eks-install:cluster": "demo", "eks-install:state": "s3://other" }, true],
  ["state-missing", { "eks-install:cluster": "demo", "eks-install:state": "s3://here" }, false],
])("%s: a cluster tagged %j, recorded here: %s", (code, tags, recorded) => {
  const claim = () => assertOurs({ cluster: { tags } }, { name: "demo", state: "s3://here", recorded });
  expect(claim).toThrow(expect.objectContaining({ code, exitCode: 2 }));
});
