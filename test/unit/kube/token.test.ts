import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { execCredential, makeToken } from "../../../src/kube/token.ts";
import { installTokenProgram } from "../../../src/kube/token-install.ts";
import { useHome } from "../ui/support.ts";

const home = useHome();
const now = new Date("2027-01-01T12:00:00Z");
const keys = { accessKeyId: "AKIDEXAMPLE", secretAccessKey: "secret", sessionToken: "a+b/c=" };
const prod = { name: "prod", region: "eu-west-1" };
const urlOf = ({ token }) => new URL(Buffer.from(token.replace("k8s-aws-v1.", ""), "base64url").toString());

test.each([
  ["eu-west-1", "sts.eu-west-1.amazonaws.com"],
  ["us-gov-west-1", "sts.us-gov-west-1.amazonaws.com"],
  ["cn-north-1", "sts.cn-north-1.amazonaws.com.cn"],
])("a token for %s names %s", async (region, host) => {
  expect(urlOf(await makeToken({ name: "prod", region }, keys, now)).host).toBe(host);
});

test("the signature is the one that the AWS CLI makes from the same inputs", async () => {
  expect(Object.fromEntries(urlOf(await makeToken(prod, keys, now)).searchParams)).toEqual({
    Action: "GetCallerIdentity",
    Version: "2011-06-15",
    "X-Amz-Algorithm": "AWS4-HMAC-SHA256",
    "X-Amz-Credential": "AKIDEXAMPLE/20270101/eu-west-1/sts/aws4_request",
    "X-Amz-Date": "20270101T120000Z",
    "X-Amz-Expires": "60",
    "X-Amz-Security-Token": "a+b/c=",
    "X-Amz-SignedHeaders": "host;x-k8s-aws-id",
    "X-Amz-Signature": "d0577404d3b27d2cd82cfed24a2d30e24aa411d5d59f2ce374dbee869b1e3614",
  });
});

test("kubectl is told to renew before the token or the credentials end", async () => {
  const renewal = async (expiration) =>
    execCredential(await makeToken(prod, { ...keys, expiration }, now), {}).status.expirationTimestamp;
  expect(await renewal(undefined)).toBe("2027-01-01T12:14:00Z");
  expect(await renewal(new Date("2027-01-01T12:06:00Z"))).toBe("2027-01-01T12:05:00Z");
});

test("the reply is in the API version of kubectl's question", async () => {
  const apiVersion = "client.authentication.k8s.io/v1";
  const env = { KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion }) };
  expect(execCredential(await makeToken(prod, keys), env).apiVersion).toBe(apiVersion);
});

test("the installed program outlives the package, with node gone from PATH or from its place", async () => {
  vi.stubEnv("XDG_DATA_HOME", join(home.path, "it's $odd"));
  const bundle = join(home.path, "bundle.cjs");
  for (const [node, PATH] of [
    [process.execPath, ""],
    [join(home.path, "removed/node"), dirname(process.execPath)],
  ]) {
    writeFileSync(bundle, "console.log(process.argv[2])");
    const { command } = await installTokenProgram(bundle, node);
    rmSync(bundle);
    expect(execFileSync(command, ["a b"], { env: { PATH }, encoding: "utf8" })).toBe("a b\n");
  }
});
