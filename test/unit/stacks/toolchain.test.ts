import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readdirSync, utimesSync, writeFileSync } from "node:fs";
import * as fs from "node:fs/promises";
import { get } from "node:http";
import * as https from "node:https";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import pkg from "../../../package.json" with { type: "json" };
import { locateToolchain, startInstallation } from "../../../src/stacks/toolchain/index.ts";
import { PINNED_CLI, PINNED_PLUGINS } from "../../../src/stacks/toolchain/pinned.ts";
import { startMirror } from "../../support/mirror.ts";
import { temporaryFolder, writeScript } from "../support/folders.ts";

vi.mock("node:https", async (original) => ({ ...(await original()), get: vi.fn() }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original();
  return { ...real, statfs: vi.fn(real.statfs) };
});
afterEach(() => vi.unstubAllEnvs());

const PROGRAMS = { cli: PINNED_CLI, ...PINNED_PLUGINS };

function machine(mirror, env = {}) {
  const folder = temporaryFolder();
  const titles = [];
  const host = { notify: ({ title, status }) => status === "started" && titles.push(title) };
  const stop = new AbortController();
  const toolchain = locateToolchain({ PULUMI_HOME: folder, ...env });
  const start = () => startInstallation(toolchain, { env: {}, mirror: mirror?.url, signal: stop.signal });
  async function install() {
    const installation = await start();
    await installation.finish(host).finally(() => installation.ended);
  }
  const pathOf = (name) => join(folder, PROGRAMS[name].installedPath);
  const installed = () => Object.keys(PROGRAMS).filter((name) => existsSync(pathOf(name)));
  const drafts = () => readdirSync(folder).filter((name) => name.startsWith("."));
  return { folder, titles, host, stop, toolchain, start, install, pathOf, installed, drafts };
}

test("the pinned programs have the versions of the SDKs that we ship", () => {
  for (const [name, sdk] of Object.entries({ cli: "pulumi", aws: "aws", eks: "eks" })) {
    expect(PROGRAMS[name].release.split("/v").at(-1)).toBe(pkg.devDependencies[`@pulumi/${sdk}`]);
  }
});

test("each program is downloaded once, with its size, and two runs can do so at once", async () => {
  const mirror = await startMirror();
  const { titles, install, pathOf, drafts } = machine(mirror);
  await Promise.all([install(), install()]);
  for (const name of Object.keys(PROGRAMS)) expect(String(execFileSync(pathOf(name)))).toBe(`${name}\n`);
  expect(titles).toContain("Downloading Pulumi's aws plugin 7.48.0 (1 MB)");
  expect(drafts()).toEqual([]);
  mirror.asked.length = 0;
  await install();
  expect(mirror.asked).toEqual([]);
});

test("a plugin that Pulumi installed is used, unless it is of another version or unfinished", async () => {
  const mirror = await startMirror();
  const { folder, titles, install, pathOf } = machine(mirror);
  for (const name of ["cli", "aws", "kubernetes"]) writeScript(pathOf(name), "");
  writeScript(join(folder, "plugins/resource-eks-v9.0.0/pulumi-resource-eks"), "");
  writeFileSync(`${dirname(pathOf("kubernetes"))}.partial`, "");
  await install();
  await install();
  expect(titles.sort()).toEqual([expect.stringContaining("eks"), expect.stringContaining("kubernetes")]);
});

test("downloads go on before anyone waits for them, and print nothing until then", async () => {
  const { titles, start, installed } = machine(await startMirror());
  await (await start()).ended;
  expect([installed().length, titles]).toEqual([4, []]);
});

test("without a mirror they come from github.com, through the proxy, and follow redirects to https alone", async () => {
  const mirror = await startMirror();
  vi.stubEnv("https_proxy", "http://127.0.0.1:1");
  for (const name of ["no_proxy", "NO_PROXY"]) vi.stubEnv(name, "");
  const asked = new Set();
  vi.mocked(https.get).mockImplementation((url, { agent }, callback) => {
    const { origin, pathname, search } = new URL(url);
    asked.add(`${origin} through ${agent?.proxy.host}`);
    return get(`${mirror.url}${pathname}${search}`, { agent: false }, callback);
  });
  const redirectTo = (origin) => (response, file, url) =>
    url.includes("?") ? response.end(file) : response.writeHead(302, { location: `${origin}${url}?signed` }).end();

  mirror.answer = redirectTo("https://files.invalid");
  await machine().install();
  expect([...asked]).toEqual(["https://github.com through 127.0.0.1:1", "https://files.invalid through 127.0.0.1:1"]);
  mirror.answer = redirectTo(mirror.url);
  await expect(machine().install()).rejects.toThrow(/answered 302/);
});

test.for([
  ["refused", /answered 403/, (response) => response.writeHead(403).end()],
  ["sent in circles", /answered 302/, (response, _, url) => response.writeHead(302, { location: url }).end()],
  ["cut short", /its checksum is/, (response, file) => response.end(file.subarray(0, file.length / 2))],
  ["changed", /its checksum is/, (response, file) => response.end(Buffer.concat([file, Buffer.alloc(8)]))],
])("a download that is %s is reported, and leaves nothing behind", async ([, cause, answer]) => {
  const mirror = await startMirror();
  const { install, installed, drafts } = machine(mirror);
  const usual = mirror.answer;
  mirror.answer = (response, file, url) => (url.endsWith(".txt") ? usual : answer)(response, file, url);
  await expect(install()).rejects.toMatchObject({
    code: "download-failed",
    exitCode: 2,
    message: expect.stringMatching(cause),
    hint: expect.stringContaining(`It comes from ${mirror.url}`),
  });
  expect([installed(), drafts()]).toEqual([[], []]);
  mirror.answer = usual;
  await install();
  expect(installed()).toHaveLength(4);
});

test.for([
  ["answers 503", (response) => response.writeHead(503).end()],
  ["drops the connection", (response, file) => response.write(file.slice(0, 9), () => response.destroy())],
])("a download goes through though the server %s once for each file", async ([, fault]) => {
  const mirror = await startMirror();
  const usual = mirror.answer;
  mirror.answer = (response, file, url) =>
    (mirror.asked.filter((asked) => asked === url).length > 1 ? usual : fault)(response, file);
  const { install, installed, drafts } = machine(mirror);
  await install();
  expect([installed().length, drafts()]).toEqual([4, []]);
});

test("a program that was copied without its mode is refused at the start, by its path", async () => {
  const { start, pathOf } = machine(await startMirror());
  for (const name of Object.keys(PROGRAMS)) writeScript(pathOf(name), "");
  chmodSync(pathOf("aws"), 0o644);
  await expect(start()).rejects.toMatchObject({ code: "bad-pulumi", hint: expect.stringContaining(pathOf("aws")) });
});

test("a fault in unpacking names tar, and not the network", async () => {
  const { install } = machine(await startMirror());
  const folder = temporaryFolder();
  vi.stubEnv("PATH", folder);
  await expect(install()).rejects.toMatchObject({ hint: expect.stringContaining("tar and gzip") });
  writeScript(join(folder, "tar"), 'echo "tar: given $*" >&2; echo "tar: Exiting with failure status" >&2; exit 2');
  await expect(install()).rejects.toThrow(/given .*--no-same-owner/);
});

test("nothing is installed without a published checksum", async () => {
  const mirror = await startMirror();
  mirror.answer = (response, file, url) => response.end(url.endsWith(".txt") ? "<html>Sign in</html>" : file);
  const { install, installed } = machine(mirror);
  await expect(install()).rejects.toThrow(/has no checksum for/);
  expect(installed()).toEqual([]);
});

test("a mirror's password stays out of the error", async () => {
  const { url } = await startMirror();
  const error = await machine({ url: `${url.replace("//", "//me:hunter2@")}/nowhere` })
    .install()
    .catch((caught) => caught);
  expect(error.message).toMatch(/answered 404/);
  expect(error.message).not.toContain("hunter2");
});

test("a stopped download removes its files, and a later run removes those of a killed one", async () => {
  const mirror = await startMirror();
  mirror.answer = (response, file, url) => (url.endsWith(".txt") ? response.end(file) : response.write(file));
  const { folder, host, stop, start, drafts } = machine(mirror);
  const killed = join(folder, ".eks-install-download-killed");
  mkdirSync(killed);
  writeFileSync(join(killed, "archive.tgz"), "");
  utimesSync(join(killed, "archive.tgz"), 0, 0);

  const installation = await start();
  await expect.poll(() => drafts()).toHaveLength(4);
  stop.abort();
  await expect(installation.finish(host)).rejects.toMatchObject({ code: "interrupted" });
  await installation.ended;
  expect(drafts()).toEqual([]);
});

test("too little disk is refused before any download, with the way to another folder", async () => {
  const mirror = await startMirror();
  const { folder, start } = machine(mirror);
  vi.mocked(fs.statfs).mockResolvedValueOnce({ bavail: 900, bsize: 1_000_000, blocks: 1000 });
  await expect(start()).rejects.toMatchObject({
    code: "disk-full",
    exitCode: 2,
    message: expect.stringContaining(`${folder} has 900 MB free`),
    hint: expect.stringContaining("PULUMI_HOME"),
  });
  expect(mirror.asked).toEqual([]);
});

test("EKS_INSTALL_PULUMI takes the place of the pinned CLI, and of no plugin", async () => {
  const cli = writeScript(join(temporaryFolder(), "my pulumi"), "echo v3.200.1");
  const { toolchain, install, installed } = machine(await startMirror(), { EKS_INSTALL_PULUMI: cli });
  await install();
  expect([toolchain.cli, installed()]).toEqual([cli, ["aws", "eks", "kubernetes"]]);
});

test.for([
  ["echo v3.124.0", 'version as "v3.124.0"'],
  ["echo v4.0.0", 'version as "v4.0.0"'],
  ["exit 1", "does not run"],
  [undefined, "does not exist"],
])("EKS_INSTALL_PULUMI is refused for a program that does `%s`", async ([body, fault]) => {
  const cli = join(temporaryFolder(), "pulumi");
  if (body) writeScript(cli, body);
  await expect(machine(await startMirror(), { EKS_INSTALL_PULUMI: cli }).start()).rejects.toMatchObject({
    code: "bad-pulumi",
    message: expect.stringContaining(fault),
  });
});
