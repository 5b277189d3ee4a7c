import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quote } from "shlex";
import { expect, test } from "vitest";
import { PINNED_CLI, PINNED_PLUGINS } from "../../src/stacks/toolchain/pinned.ts";
import { startMirror } from "../support/mirror.ts";
import { writeScript } from "../unit/support/folders.ts";
import { accountOf, refused } from "./support/account.ts";
import { succeed, useRig } from "./support/rig.ts";

// The tests of this file make one cluster, in order.
const rig = await useRig();
const UP = ["up", "--name", "demo", "--yes"];
const folder = join(rig.home, "downloaded");
const rigProgram = (name) => join(rig.env.PULUMI_HOME, { cli: PINNED_CLI, ...PINNED_PLUGINS }[name].installedPath);
const mirrorOfRig = () => startMirror((name) => `exec ${quote(rigProgram(name))} "$@"`);

test("a download that does not match its checksum stops a first install before any write", async () => {
  const mirror = await mirrorOfRig();
  mirror.answer = (response, file, url) => response.end(url.includes("resource-eks") ? "other" : file);
  const env = { PULUMI_HOME: join(rig.home, "spoilt"), EKS_INSTALL_MIRROR: mirror.url };
  expect(await refused(rig, "download-failed", UP, { env })).toMatch(/eks plugin.*checksum/);
});

test("a first install downloads while it checks, and heeds no other Pulumi, plugin or setting", async () => {
  const [theirs, log] = [join(rig.home, "theirs"), join(rig.home, "ran")];
  for (const name of ["pulumi", "aws", ...Object.keys(PINNED_PLUGINS).map((name) => `pulumi-resource-${name}`)]) {
    writeScript(join(theirs, name), `echo "${name} $*" >> ${quote(log)}; exit 1`);
  }
  mkdirSync(folder);
  writeFileSync(join(folder, "credentials.json"), "damaged");
  const mirror = await mirrorOfRig();
  const env = {
    PULUMI_HOME: folder,
    EKS_INSTALL_MIRROR: mirror.url,
    PATH: `${theirs}${delimiter}${rig.env.PATH}`,
    // Node 16, which the eks plugin holds, exits on this flag.
    NODE_OPTIONS: "--disable-warning=DEP0040",
    TF_LOG: "TRACE",
    GOMEMLIMIT: "plenty",
    AWS_STS_ENDPOINT: "http://127.0.0.1:1",
    PULUMI_BACKEND_URL: "file:///nowhere",
  };

  const checks = rig.faults.hold("eks:DescribeClusterVersions", { times: 1 });
  const running = succeed(rig, UP, { env });
  await checks.reached;
  await expect.poll(() => mirror.asked, { timeout: 60_000 }).toHaveLength(8);
  checks.release();
  expect((await running).stderr).toContain("Downloading Pulumi 3.248.0 (1 MB)");

  // The real kubernetes plugin would have run `aws eks get-token`, had it been told of a cluster.
  await succeed(rig, ["preview", "--name", "demo", "--nodes-max", "5"], { env });
  expect(existsSync(log) && readFileSync(log, "utf8")).toBe(false);
  const { checkpoint } = JSON.parse(await accountOf(rig, "demo").readState(".pulumi/stacks/eks-install/cluster.json"));
  const provider = checkpoint.latest.resources.find(({ type }) => type === "pulumi:providers:kubernetes");
  expect(JSON.parse(provider.inputs.kubeconfig)).not.toHaveProperty("clusters");

  expect(readdirSync(folder).sort()).toEqual(["credentials.json", "eks-install", "plugins"]);
  expect(readFileSync(join(folder, "credentials.json"), "utf8")).toBe("damaged");
});

test("EKS_INSTALL_PULUMI names the CLI that runs", async () => {
  const log = join(rig.home, "calls");
  const cli = writeScript(join(rig.home, "mine"), `echo "$1" >> ${quote(log)}; exec ${quote(rigProgram("cli"))} "$@"`);
  await succeed(rig, UP, { env: { EKS_INSTALL_PULUMI: cli } });
  expect(readFileSync(log, "utf8")).toContain("refresh");
});
