import { CreateRoleCommand, DeleteRoleCommand, IAMClient, UpdateRoleCommand } from "@aws-sdk/client-iam";
import * as aws from "@pulumi/aws";
import { secret } from "@pulumi/pulumi";
import { LocalWorkspace, Stack } from "@pulumi/pulumi/automation/index.js";
import { expect, test, vi } from "vitest";
import { useRig } from "../support/rig.ts";

const rig = await useRig();
const iam = new IAMClient(rig.clientConfig());
for (const name of Object.keys({ ...process.env, ...rig.env })) vi.stubEnv(name, rig.env[name]);
const workspace = await LocalWorkspace.create({
  projectSettings: { name: "adapter", runtime: "nodejs", backend: { url: `file://${rig.home}` } },
  envVars: { PULUMI_CONFIG_PASSPHRASE: "" },
});

const assumeRolePolicy = JSON.stringify({
  Version: "2012-10-17",
  Statement: [{ Effect: "Allow", Action: "sts:AssumeRole", Principal: { Service: "ec2.amazonaws.com" } }],
});

/** The options for `up` or `preview` of a program that is given the resource option for its provider. */
const program = (declare, settings = {}) => ({
  program: async () => {
    const all = { region: rig.region, defaultTags: { tags: { owner: "test" } }, ...settings };
    return declare({ provider: new aws.Provider("aws", all) });
  },
});

async function writesOf(action) {
  const before = rig.calls().length;
  await action();
  return rig
    .calls()
    .slice(before)
    .filter((call) => call.write)
    .map((call) => call.action);
}

const stored = async (stack, type) =>
  (await stack.exportStack()).deployment.resources.find((resource) => resource.type.endsWith(type));

test("a replacement deletes first only when the name is fixed", async () => {
  const stack = await Stack.create("replace", workspace);
  const roles = (fixedPath, freePath) =>
    program((options) => {
      new aws.iam.Role("fixed", { name: "fixed", path: fixedPath, assumeRolePolicy }, options);
      return { free: new aws.iam.Role("free", { path: freePath, assumeRolePolicy }, options).name };
    });
  const { outputs } = await stack.up(roles("/a/", "/a/"));
  expect(outputs.free.value).toMatch(/^free-[0-9a-f]{7}$/);
  expect(await writesOf(() => stack.up(roles("/b/", "/a/")))).toEqual(["DeleteRole", "CreateRole"]);
  expect(await writesOf(() => stack.up(roles("/b/", "/b/")))).toEqual(["CreateRole", "DeleteRole"]);
});

test("a refresh reports what changed outside, and nothing else", async () => {
  const stack = await Stack.create("drift", workspace);
  const declared = program((options) => {
    new aws.iam.Role("edited", { name: "edited", assumeRolePolicy }, options);
    new aws.iam.Role("deleted", { name: "deleted", assumeRolePolicy }, options);
    const vpc = new aws.ec2.Vpc("vpc", { cidrBlock: "10.0.0.0/16" }, options);
    const group = new aws.ec2.SecurityGroup("group", { vpcId: vpc.id }, options);
    const rule = { securityGroupId: group.id, ipProtocol: "tcp", fromPort: 1, toPort: 1, cidrIpv4: "10.0.0.0/8" };
    new aws.vpc.SecurityGroupIngressRule("rule", rule, options);
    return { partition: aws.getPartitionOutput({}, options).partition };
  });
  expect((await stack.up(declared)).outputs.partition.value).toBe("aws");
  expect((await stack.previewRefresh()).changeSummary).toEqual({ same: 7 });

  await iam.send(new UpdateRoleCommand({ RoleName: "edited", MaxSessionDuration: 7200 }));
  await iam.send(new DeleteRoleCommand({ RoleName: "deleted" }));
  expect((await stack.previewRefresh()).changeSummary).toEqual({ same: 5, update: 1, delete: 1 });
  const repairs = await writesOf(() => stack.up({ ...declared, refresh: true }));
  expect(repairs.sort()).toEqual(["CreateRole", "UpdateRole"]);
});

test("the import option, and a refresh of an id without outputs, adopt what exists", async () => {
  const stack = await Stack.create("import", workspace);
  const Tags = [{ Key: "owner", Value: "test" }];
  await iam.send(new CreateRoleCommand({ RoleName: "found", AssumeRolePolicyDocument: assumeRolePolicy, Tags }));
  const found = program((options) => {
    new aws.iam.Role("found", { name: "found", assumeRolePolicy }, { ...options, import: "found" });
  });
  expect(await writesOf(() => stack.up(found))).toEqual([]);

  const state = await stack.exportStack();
  delete state.deployment.resources.at(-1).outputs;
  await stack.importStack(state);
  expect(await writesOf(() => stack.up({ ...found, refresh: true }))).toEqual([]);
  expect((await stored(stack, ":Role")).outputs.arn).toBe(`arn:aws:iam::${rig.account}:role/found`);
});

test("a create that fails halfway is recorded, and the next run finishes it", async () => {
  const stack = await Stack.create("partial", workspace);
  const logs = program((options) => void new aws.cloudwatch.LogGroup("logs", { retentionInDays: 7 }, options));
  const fault = rig.faults.fail("logs:PutRetentionPolicy", {
    status: 400,
    code: "InvalidParameterException",
    message: "no",
  });
  await expect(stack.up(logs)).rejects.toThrow("PutRetentionPolicy");
  expect((await stored(stack, ":LogGroup")).initErrors).toHaveLength(1);
  fault.release();
  expect(await writesOf(() => stack.up({ ...logs, refresh: true }))).toEqual(["PutRetentionPolicy"]);
  expect((await stored(stack, ":LogGroup")).initErrors).toBeUndefined();
});

test("a cancelled update waits for the create in flight and starts nothing more", async () => {
  const stack = await Stack.create("cancel", workspace);
  const held = rig.faults.hold("iam:CreateRole");
  const abort = new AbortController();
  held.reached.then(() => {
    abort.abort();
    // The engine gives no sign that it has taken the signal.
    setTimeout(held.release, 1000);
  });
  const chain = program((options) => {
    new aws.iam.InstanceProfile(
      "next",
      { role: new aws.iam.Role("slow", { assumeRolePolicy }, options).name },
      options,
    );
  });
  const writes = await writesOf(() => expect(stack.up({ ...chain, signal: abort.signal })).rejects.toThrow());
  expect(writes).toEqual(["CreateRole"]);
  const { deployment } = await stack.exportStack();
  expect(deployment.pending_operations).toBeUndefined();
  expect(deployment.resources.at(-1).id).toMatch(/^slow-/);
});

test("an unknown argument and another account are refused before any write", async () => {
  const stack = await Stack.create("refused", workspace);
  const stray = program((options) => {
    new aws.ec2.LaunchTemplate("template", { metadataOptions: { httpToken: "required" } }, options);
  });
  await expect(stack.preview(stray)).rejects.toThrow("metadataOptions.httpToken");
  const role = (options) => void new aws.iam.Role("role", { assumeRolePolicy }, options);
  const elsewhere = program(role, { allowedAccountIds: ["999999999999"] });
  expect(await writesOf(() => expect(stack.up(elsewhere)).rejects.toThrow("account ID not allowed"))).toEqual([]);
});

test("a diff names what changes and skips what is ignored; a secret stays one", async () => {
  const stack = await Stack.create("diff", workspace);
  const role = (args) =>
    program((options) => {
      const declared = { name: "diffed", assumeRolePolicy, description: secret("hidden"), ...args };
      new aws.iam.Role("diffed", declared, { ...options, ignoreChanges: ["maxSessionDuration"] });
    });
  await stack.up(role({ tags: { "a.b": "1" } }));
  expect((await stored(stack, ":Role")).outputs.description).toMatchObject({ plaintext: '"hidden"' });

  const steps = [];
  const onEvent = (event) => steps.push(event.resourcePreEvent?.metadata);
  await stack.preview({ ...role({ tags: { "a.b": "2" }, maxSessionDuration: 7200 }), onEvent });
  const { op, detailedDiff } = steps.find((step) => step?.type.endsWith(":Role"));
  expect([op, ...Object.keys(detailedDiff).sort()]).toEqual(["update", 'tagsAll["a.b"]', 'tags["a.b"]']);
});
