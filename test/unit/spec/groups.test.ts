import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ACCOUNT, fakeFacts, makeSpec, problemsOf } from "../support/specs.ts";

const groupOf = async (group, options, rest) =>
  (await makeSpec({ nodeGroups: [{ name: "a", ...group }], ...rest }, options)).nodeGroups[0];
const AMI = "ami-0123456789abcdef0";
const launchTemplate = { id: "lt-0123456789abcdef0" };

describe("images", () => {
  test.each([
    ["al2023", "m7i.large", "AL2023_x86_64_STANDARD", "/dev/xvda"],
    ["al2023", "m7g.large", "AL2023_ARM_64_STANDARD", "/dev/xvda"],
    ["al2023", "g5.xlarge", "AL2023_x86_64_NVIDIA", "/dev/xvda"],
    ["al2023", "g5g.xlarge", "AL2023_ARM_64_NVIDIA", "/dev/xvda"],
    ["al2023", "inf2.xlarge", "AL2023_x86_64_NEURON", "/dev/xvda"],
    ["bottlerocket", "g5g.xlarge", "BOTTLEROCKET_ARM_64_NVIDIA", "/dev/xvdb"],
    ["bottlerocket", "inf2.xlarge", "BOTTLEROCKET_x86_64", "/dev/xvdb"],
    ["windows-full-2025", "m7i.large", "WINDOWS_FULL_2025_x86_64", "/dev/sda1"],
  ])("%s on %s is %s", async (os, type, amiType, device) => {
    const { nodeGroups } = await makeSpec({
      nodeGroups: [{ name: "a", os, instanceTypes: [type] }, { name: "linux" }],
    });
    expect(nodeGroups[0]).toMatchObject({
      amiType,
      disk: { device },
      releaseVersion: expect.stringMatching(/^1\.\d+[.-]/),
    });
  });

  test("a custom image has no version for EKS, and brings its architecture and disk size", async () => {
    const image = async () => ({
      architecture: "arm64",
      windows: false,
      rootDevice: "/dev/sda1",
      volumeSizes: { "/dev/sda1": 200 },
    });
    const group = await groupOf({ ami: AMI }, { facts: { image } });
    expect(group).toMatchObject({ instanceTypes: ["m7g.large"], disk: { device: "/dev/sda1", size: 200 } });
    expect(group).not.toHaveProperty("version");
  });

  test("a brought template's version is pinned, and its type and image are left to it", async () => {
    const facts = {
      launchTemplate: async () => ({ version: "4", imageId: AMI, instanceType: "c7i.large", forbidden: [] }),
    };
    expect(await groupOf({ launchTemplate }, { facts })).toMatchObject({
      instanceTypes: ["c7i.large"],
      launchTemplate: { version: "4", hasImage: true, hasInstanceType: true },
    });
    expect(await problemsOf(groupOf({ launchTemplate, instanceTypes: ["m5.large"] }, { facts }))).toContain(
      "already sets",
    );
  });

  test.each([
    [{ instanceTypes: ["g5.xlarge", "inf2.xlarge"] }, "need different images"],
    [{ instanceTypes: ["m7g.large"], ami: AMI }, "does not run on m7g.large"],
    [{ disk: { size: 10 } }, "needs a disk of 20 GiB"],
  ])("%j is refused", async (group, cause) => {
    expect(await problemsOf(groupOf(group))).toContain(cause);
  });
});

describe("instances", () => {
  test("the default type is one that the zones offer, and spot gets several", async () => {
    const zonesOffering = (name) => (name.startsWith("m7") ? Promise.resolve([]) : fakeFacts().zonesOffering(name));
    expect((await groupOf({}, { facts: { zonesOffering } })).instanceTypes).toEqual(["m6i.large"]);
    expect((await groupOf({ spot: true }, { facts: { zonesOffering } })).instanceTypes).toEqual([
      "m6i.large",
      "m6a.large",
      "m5.large",
    ]);
  });

  test("a group that no longer names its type goes back to the default", async () => {
    const previous = await makeSpec({ nodeGroups: [{ name: "a", instanceTypes: ["g5.xlarge"] }] });
    expect((await groupOf({}, { previous })).instanceTypes).toEqual(["m7i.large"]);
  });

  test("a selector puts the plain, newest type first", async () => {
    expect((await groupOf({ instanceSelector: { vcpus: 2 } })).instanceTypes).toEqual([
      "c7i.large",
      "c5d.large",
      "t3.medium",
    ]);
  });

  test("prefix delegation lifts the pod limit only where EKS does not", async () => {
    const network = { network: { prefixDelegation: true } };
    expect((await groupOf({}, {}, network)).maxPods).toBeUndefined();
    expect((await groupOf({ type: "self-managed" }, {}, network)).maxPods).toBe(110);
    expect((await groupOf({ type: "self-managed", instanceTypes: ["m7i.8xlarge"] }, {}, network)).maxPods).toBe(250);
  });

  test("an SSH key file is read once, and a private key is never recorded", async () => {
    const folder = mkdtempSync(join(tmpdir(), "ssh-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const config = { nodeGroups: [{ name: "a", ssh: { publicKeyPath: join(folder, "key") } }] };
    writeFileSync(join(folder, "key"), "ssh-ed25519 AAAA me\n");
    const previous = await makeSpec(config);
    expect(previous.nodeGroups[0].ssh).toMatchObject({ publicKey: "ssh-ed25519 AAAA me", cidrs: ["10.0.0.0/16"] });
    writeFileSync(join(folder, "key"), "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n");
    expect(await makeSpec(config, { previous })).toEqual(previous);
    expect(await problemsOf(makeSpec(config))).toMatch(/^(?!.*secret).*does not hold one public key/);
  });
});

describe("ids", () => {
  const ROLE = `arn:aws:iam::${ACCOUNT}:role/nodes`;
  test.each([
    ["managed", { labels: { a: "b" }, max: 9, disk: { size: 99 }, kubeletExtraArgs: "--v=2" }, false],
    ["managed", { instanceTypes: ["c7i.large"] }, true],
    ["managed", { spot: true }, true],
    ["managed", { os: "bottlerocket" }, true],
    ["managed", { ami: AMI }, true],
    ["managed", { launchTemplate }, true],
    ["managed", { zones: ["eu-west-1a"] }, true],
    ["managed", { nodeRoleArn: ROLE }, true],
    ["self-managed", { min: 2, max: 9, desired: 5 }, false],
    ["self-managed", { labels: { a: "b" } }, true],
    ["self-managed", { instanceProfileName: "nodes" }, true],
    ["fargate", { tags: { a: "b" }, namespaces: ["kube-system", "default"] }, false],
    ["fargate", { namespaces: ["kube-system"] }, true],
    ["fargate", { roleArn: ROLE }, true],
  ])("a %s group given %j is a new group: %s", async (type, change, isNew) => {
    const previous = await makeSpec({ nodeGroups: [{ name: "a", type }] });
    expect((await groupOf({ type, ...change }, { previous })).id !== previous.nodeGroups[0].id).toBe(isNew);
  });

  test("the order of instance types does not replace a group", async () => {
    const previous = await makeSpec({ nodeGroups: [{ name: "a", instanceTypes: ["m5.large", "m6i.large"] }] });
    expect(await groupOf({ instanceTypes: ["m6i.large", "m5.large"] }, { previous })).toEqual(previous.nodeGroups[0]);
  });

  test("the longest names give distinct label values", async () => {
    const ids = await Promise.all(["x", "y"].map(async (last) => (await groupOf({ name: "g".repeat(62) + last })).id));
    expect(ids[0]).toMatch(/^[a-z0-9-]{63}$/);
    expect(ids[0]).not.toBe(ids[1]);
  });

  test("stay as users' state has them", async () => {
    const { nodeGroups } = await makeSpec({
      nodeGroups: ["managed", "self-managed", "fargate"].map((type) => ({ name: type, type })),
    });
    expect(nodeGroups.map(({ id }) => id)).toMatchInlineSnapshot(`
      [
        "managed-8de14d33",
        "self-managed-9d3f78b3",
        "fargate-f74a3da3",
      ]
    `);
  });
});

test("tags are kept out of instance metadata, but not at the price of replacing recorded nodes", async () => {
  const setting = async (input, previous) => (await makeSpec(input, { previous })).nodeGroups[0].metadataTags;
  const previous = await makeSpec();
  expect(await setting({}, previous)).toBe("disabled");
  previous.nodeGroups[0].metadataTags = null;
  expect(await setting({}, previous)).toBeNull();
  const { name } = previous.nodeGroups[0];
  expect(await setting({ nodeGroups: [{ name, instanceTypes: ["c7i.large"] }] }, previous)).toBe("disabled");
});

test("a group keeps the physical name that is recorded for it, whoever chose it", async () => {
  const previous = await makeSpec();
  previous.nodeGroups[0].physicalName = "made-by-hand";
  const nameWith = async (settings) =>
    (await makeSpec({ nodeGroups: [{ name: "default", ...settings }] }, { previous })).nodeGroups[0].physicalName;
  expect(await nameWith({ max: 9 })).toBe("made-by-hand");
  expect(await nameWith({ spot: true })).toMatch(/^default-[0-9a-f]{8}$/);
});
