import { execFileSync } from "node:child_process";
import { userInfo } from "node:os";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { engineEnvironment, makeEngineHome } from "../../../src/stacks/environment.ts";
import { engineFailure } from "../../../src/stacks/faults.ts";
import { temporaryFolder, writeScript } from "../support/folders.ts";

test("the engine's environment cannot be redirected, and follows --profile over keys", () => {
  const names = `PULUMI_BACKEND_URL PULUMI_CONFIG_PASSPHRASE PULUMI_SKIP_CHECKPOINTS PULUMI_HOME AWS_ACCESS_KEY_ID
    AWS_DEFAULT_PROFILE AWS_STS_ENDPOINT AWS_MAX_ATTEMPTS TF_AWS_DEFAULT_TAGS_owner TF_LOG NODE_OPTIONS NODE_PATH
    OPENSSL_CONF GOGC GOMEMLIMIT GRPC_TRACE KUBECONFIG`;
  const ambient = Object.fromEntries(names.split(/\s+/).map((name) => [name, "x"]));
  const env = engineEnvironment(ambient, { home: "/run", region: "eu-west-1", profile: "prod" });
  expect(Object.values(env)).not.toContain("x");
  expect(env).toMatchObject({ AWS_PROFILE: "prod", PATH: "/run/bin", USER: "eks-install" });
});

test("it keeps what credentials and proxies need", () => {
  const ambient = { HTTPS_PROXY: "a", AWS_CA_BUNDLE: "/b", NODE_EXTRA_CA_CERTS: "/c", VAULT_TOKEN: "d", HOME: "/e" };
  expect(engineEnvironment(ambient, { home: "/run", region: "eu-west-1" })).toMatchObject(ambient);
});

test("it satisfies the eks plugin without an AWS CLI, and leaves the user's in charge of the rest", () => {
  const [theirs, home] = [temporaryFolder(), temporaryFolder()];
  writeScript(join(theirs, "aws"), 'echo "theirs $*"');
  makeEngineHome(home, { folder: theirs, cli: join(theirs, "pulumi") });
  const env = engineEnvironment({ PATH: theirs }, { home, region: "eu-west-1" });
  expect(String(execFileSync("aws", ["--version"], { env }))).toMatch(/^aws-cli\/2\./);
  expect(String(execFileSync("aws", ["configure", "export-credentials"], { env }))).toBe(
    "theirs configure export-credentials\n",
  );
});

test.for([
  "pulumi:providers:aws resource 'aws' has a problem: Failed to refresh cached SSO credentials.\nPlease refresh SSO login.",
  "failed to refresh cached credentials, the SSO session has expired or is invalid",
  "failed to refresh cached credentials, refresh cached SSO token failed, unable to refresh SSO token",
])("an SSO session that has expired is recognised in: %s", (message) => {
  expect(engineFailure("cluster", "up", [{ message }], new Map())).toMatchObject({
    code: "credentials-expired",
    hint: expect.stringContaining("aws sso login"),
  });
});

test("without HOME, the provider finds the same ~/.aws as our own clients", () => {
  expect(engineEnvironment({}, { home: "/run", region: "eu-west-1" }).HOME).toBe(userInfo().homedir);
});

test("relative paths keep their meaning in the engine's own folder", () => {
  const ambient = { AWS_SHARED_CREDENTIALS_FILE: "keys", TMPDIR: "tmp", AWS_CONFIG_FILE: "~/config", HOME: "/me" };
  expect(engineEnvironment(ambient, { home: "/run", region: "eu-west-1" })).toMatchObject({
    AWS_SHARED_CREDENTIALS_FILE: resolve("keys"),
    TMPDIR: resolve("tmp"),
    AWS_CONFIG_FILE: "/me/config",
  });
});

test("a CLI that the user names runs from its own path, as a wrapper needs", () => {
  const [theirs, home] = [temporaryFolder(), temporaryFolder()];
  const cli = writeScript(join(theirs, "it's pulumi"), 'echo "$0 $*"');
  makeEngineHome(home, { folder: theirs, cli, isCliPinned: false });
  expect(String(execFileSync(join(home, "bin/pulumi"), ["version"]))).toBe(`${cli} version\n`);
});
