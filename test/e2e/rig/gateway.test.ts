import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { EC2 } from "@aws-sdk/client-ec2";
import { EKS } from "@aws-sdk/client-eks";
import { IAM } from "@aws-sdk/client-iam";
import { S3 } from "@aws-sdk/client-s3";
import { SSM } from "@aws-sdk/client-ssm";
import { STS } from "@aws-sdk/client-sts";
import { expect, test } from "vitest";
import { ROOT } from "../../rig/product.ts";
import { useRig } from "../support/rig.ts";

const rig = await useRig();
const as = ({ credentials }, more = {}) => ({ ...rig.clientConfig(), credentials, ...more });
const deployer = as(rig.deployer);
const errorOf = (promise) => promise.then(() => "no error").catch((error) => error.name);

test("the real CLI is an assumed role that exists in IAM under a path", async () => {
  const { Arn } = await rig.aws("sts", "get-caller-identity");
  expect(Arn).toBe(`arn:aws:sts::${rig.account}:assumed-role/deployer/rig-session`);
  expect((await new IAM(deployer).getRole({ RoleName: "deployer" })).Role.Arn).toBe(rig.deployer.arn);
});

test("the log tells reads from writes, and leaves out a test's own calls", async () => {
  const before = rig.calls().length;
  const Tags = [{ Key: "team", Value: "a" }];
  await new EC2(deployer).createInternetGateway({ TagSpecifications: [{ ResourceType: "internet-gateway", Tags }] });
  await new S3(rig.clientConfig()).createBucket({ Bucket: "logged" });
  await errorOf(new S3(deployer).headObject({ Bucket: "logged", Key: "a/b" }));
  const lines = readFileSync(rig.env.RIG_CALLS, "utf8").trim().split("\n").slice(before);
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    { service: "ec2", action: "CreateInternetGateway", write: true, tags: { team: "a" } },
    { service: "s3", action: "HeadObject", write: false, permission: "s3:GetObject", bucket: "logged", status: 404 },
  ]);
});

test("each service refuses in its own words", async () => {
  const askAll = (config) =>
    Promise.all(
      [
        new EC2(config).describeVpcs({}),
        new IAM(config).listRoles({}),
        new S3(config).listBuckets({}),
        new SSM(config).getParameter({ Name: "x" }),
        new EKS(config).listClusters({}),
      ].map(errorOf),
    );
  const denial = rig.faults.deny("*");
  expect(await askAll(deployer)).toEqual([
    "UnauthorizedOperation",
    "AccessDenied",
    "AccessDenied",
    "AccessDeniedException",
    "AccessDeniedException",
  ]);
  denial.release();
  const expired = await rig.identity({ name: "late" });
  expired.expire();
  expect(await askAll(as(expired))).toEqual([
    "RequestExpired",
    "ExpiredToken",
    "ExpiredToken",
    "ExpiredTokenException",
    "ExpiredTokenException",
  ]);
});

test("the SDK takes a throttle, a 500 and a dropped connection for what they are, and retries", async () => {
  const faults = [rig.faults.throttle("ec2:*"), rig.faults.serverError("ec2:*"), rig.faults.drop("ec2:*")];
  const { $metadata } = await new EC2(as(rig.deployer, { maxAttempts: 4 })).describeVpcs({});
  expect($metadata.attempts).toBe(4);
  expect(faults.map((fault) => fault.hits.length)).toEqual([1, 1, 1]);
});

test("a held call takes effect when it is released", async () => {
  const held = rig.faults.hold("s3:CreateBucket");
  const created = new S3(deployer).createBucket({ Bucket: "held" });
  await held.reached;
  expect(await rig.inventory()).not.toContain("s3:bucket held");
  held.release();
  await created;
  expect(await rig.inventory()).toContain("s3:bucket held");
});

test.each([false, true])("a process tree can be killed at a write (after its effect: %s)", async (afterEffect) => {
  const running = rig.spawn(["sh", "-c", `aws s3 mb s3://killed-${afterEffect}; echo survived`]);
  rig.faults.killAt(1, running.killTree, { afterEffect });
  expect(await running.result).toMatchObject({ code: 137, stdout: "" });
  expect((await rig.inventory()).includes(`s3:bucket killed-${afterEffect}`)).toBe(afterEffect);
});

test("other callers have their own account and partition", async () => {
  const user = await rig.identity({ kind: "user", name: "ann", account: "111122223333" });
  expect((await new STS(as(user, { region: "cn-north-1" })).getCallerIdentity({})).Arn).toBe(
    "arn:aws-cn:iam::111122223333:user/ann",
  );
  expect((await new S3(as(user)).listBuckets({})).Buckets ?? []).toEqual([]);
  const { arn } = await rig.identity({ name: "viewer" });
  const { Credentials } = await new STS(deployer).assumeRole({ RoleArn: arn, RoleSessionName: "ci" });
  const credentials = { accessKeyId: Credentials.AccessKeyId, secretAccessKey: Credentials.SecretAccessKey };
  expect((await new STS(as({ credentials })).getCallerIdentity({})).Arn).toMatch(/assumed-role\/viewer\/ci$/);
});

test("a rig that is killed takes its commands and its folder with it", async () => {
  const args = ["--import", "tsx", "test/rig/main.ts", "sh", "-c", 'echo "$HOME"; sleep 3000 & wait'];
  const child = spawn(process.execPath, args, { cwd: ROOT, stdio: ["ignore", "pipe", "inherit"] });
  const home = String(await once(child.stdout, "data")).trim();
  expect(existsSync(home)).toBe(true);
  child.kill("SIGKILL");
  // The pipe closes only when the last process that inherited it is gone.
  await once(child, "close");
  await expect.poll(() => existsSync(home), { timeout: 60_000 }).toBe(false);
});
