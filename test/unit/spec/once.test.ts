import fc from "fast-check";
import { expect, test } from "vitest";
import { ACCOUNT, fakeFacts, makeSpec, PRIVATE_SUBNETS, VPC } from "../support/specs.ts";

const AMI = "ami-0123456789abcdef0";
const group = fc.constantFrom(
  {},
  { spot: true, ssm: true },
  { instanceTypes: ["g5.xlarge", "g6.xlarge"], os: "bottlerocket" },
  { instanceSelector: { vcpus: 2, architecture: "arm64" } },
  { ami: AMI },
  { launchTemplate: { id: "lt-0123456789abcdef0" } },
  { ssh: { keyName: "ops" }, zones: ["eu-west-1b"] },
  { type: "self-managed" },
  { type: "self-managed", ami: AMI, instanceProfileName: "nodes" },
  { type: "fargate" },
);
const configs = fc.record({
  nodeGroups: fc
    .array(group, { minLength: 1, maxLength: 4 })
    .map((groups) => groups.map((one, n) => ({ name: `g${n}`, ...one }))),
  network: fc.constantFrom(
    {},
    { nat: "none" },
    { zones: 2, ipFamily: "ipv6" },
    { vpcId: VPC, privateSubnetIds: PRIVATE_SUBNETS },
  ),
  autoMode: fc.boolean(),
  addons: fc.subarray(["aws-ebs-csi-driver", "external-dns", { name: "coredns", version: "latest" }]),
  podIdentities: fc.subarray([{ preset: "karpenter" }, { preset: "aws-load-balancer-controller" }]),
  access: fc.subarray([{ permissionSet: "Admins", policy: "view" }]),
});

test("the same config gives the same Spec, whoever runs it, with no question to AWS", async () => {
  const silent = Object.fromEntries(
    Object.keys(fakeFacts()).map((name) => [name, () => Promise.reject(new Error(`asked ${name}`))]),
  );
  const property = fc.asyncProperty(configs, async (config) => {
    const previous = await makeSpec(config);
    const again = await makeSpec(config, { previous, facts: silent, callerArn: `arn:aws:iam::${ACCOUNT}:user/other` });
    expect(JSON.stringify(again)).toBe(JSON.stringify(previous));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("a new group on a later day moves nothing else, and every role that is referred to exists once", async () => {
  const property = fc.asyncProperty(configs, async (config) => {
    const previous = await makeSpec(config);
    const spec = await makeSpec(
      { ...config, nodeGroups: [...config.nodeGroups, { name: "new" }] },
      { previous, facts: { release: 1 } },
    );
    expect(spec.nodeGroups.slice(0, -1)).toEqual(previous.nodeGroups);
    expect(spec.nodeGroups.at(-1).releaseVersion).toBe("1.36.4-20261216");
    for (const { name, version } of previous.addons)
      expect(spec.addons.find((addon) => addon.name === name).version).toBe(version);
    const users = [...spec.nodeGroups, ...spec.podIdentities, ...spec.addons.flatMap((addon) => addon.podIdentities)];
    for (const { role } of users) expect(spec.iam.roles.filter(({ key }) => key === role)).toHaveLength(1);
  });
  await fc.assert(property, { seed: 2, numRuns: 60 });
});

const versionOf = (spec, name) => spec.addons.find((addon) => addon.name === name).version;

test("an upgrade moves all but what the user pinned", async () => {
  const config = {
    version: "1.36",
    addons: [{ name: "coredns", version: "v1.36.0-eksbuild.1" }],
    nodeGroups: [{ name: "a" }, { name: "b", type: "self-managed" }, { name: "c", type: "self-managed", ami: AMI }],
  };
  const previous = await makeSpec(config);
  const spec = await makeSpec(config, { previous, moveTo: "1.36", facts: { release: 1 } });
  expect([versionOf(spec, "coredns"), versionOf(spec, "vpc-cni")]).toEqual([
    "v1.36.0-eksbuild.1",
    "v1.36.2-eksbuild.1",
  ]);
  expect(spec.nodeGroups[0].releaseVersion).toBe("1.36.4-20261216");
  expect(spec.nodeGroups.map(({ id }, index) => id === previous.nodeGroups[index].id)).toEqual([true, false, true]);
});

test("an add-on that is no longer pinned does not go back", async () => {
  const previous = await makeSpec({ addons: [{ name: "coredns", version: "latest" }] });
  expect(versionOf(previous, "coredns")).toBe("v1.36.2-eksbuild.1");
  for (const moveTo of [undefined, "1.36"])
    expect(versionOf(await makeSpec({}, { previous, moveTo }), "coredns")).toBe("v1.36.2-eksbuild.1");
});
