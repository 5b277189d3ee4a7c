import { execFile } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import lock from "../../package-lock.json" with { type: "json" };
import { ROOT } from "../rig/product.ts";
import { useRig } from "./support/rig.ts";

const rig = await useRig();
const dir = realpathSync(mkdtempSync(join(tmpdir(), "install-")));
afterAll(() => rmSync(dir, { recursive: true, force: true }));

/** Outside the rig, since npm needs this machine's registry settings and cache. */
const run = async (cwd, command, ...args) => (await promisify(execFile)(command, args, { cwd })).stdout.trim();

// A copy, because packing rebuilds the dist folder that the other tests are running from.
const source = join(dir, "source");
beforeAll(async () => {
  const files = await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  const deleted = await run(ROOT, "git", "ls-files", "-z", "--deleted");
  for (const file of files.split("\0").filter((file) => !deleted.split("\0").includes(file))) {
    cpSync(join(ROOT, file), join(source, file));
  }
  await run(source, "git", "init", "--quiet");
  await run(source, "git", "add", ".");
  const settings = ["user.name=Test", "user.email=test@example.com", "commit.gpgsign=false"].flatMap((s) => ["-c", s]);
  await run(source, "git", ...settings, "commit", "--quiet", "--message", "Test");
});

const ORIGINS = {
  async tarball() {
    symlinkSync(join(ROOT, "node_modules"), join(source, "node_modules"));
    return join(source, await run(source, "npm", "pack", "--silent"));
  },
  git: async () => `git+${pathToFileURL(source)}`,
};

describe.each(Object.entries(ORIGINS))("installed from %s", (name, origin) => {
  const project = join(dir, name);
  const installed = join(project, "node_modules/eks-install");

  beforeAll(async () => {
    mkdirSync(project);
    writeFileSync(join(project, "package.json"), "{}");
    await run(project, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", await origin());
  });

  test("it brings no other package, and holds one Pulumi and only locked versions", () => {
    expect(readdirSync(join(project, "node_modules")).filter((entry) => !entry.startsWith("."))).toEqual([
      "eks-install",
    ]);
    expect(readdirSync(installed)).not.toContain("node_modules");

    const notices = readFileSync(join(installed, "dist/THIRD-PARTY-NOTICES.txt"), "utf8");
    const bundled = notices.match(/(?<=^\* )\S+@\d\S+(?= \()/gm);
    const locked = Object.entries(lock.packages).map(
      ([path, { version }]) => `${path.split("node_modules/").at(-1)}@${version}`,
    );
    expect(locked).toEqual(expect.arrayContaining(bundled));
    expect(bundled.filter((entry) => entry.startsWith("@pulumi/pulumi@"))).toHaveLength(1);
  });

  test("npx eks-install up makes a cluster that kubectl can use once the package is gone", async () => {
    const env = { ...rig.otherMachine().env, npm_config_offline: "true", npm_config_update_notifier: "false" };
    const npx = (...args) => rig.run(["npx", ...args], { cwd: project, env });
    // The rig has the checkout's eks-install on PATH too.
    expect((await npx("-c", "command -v eks-install")).stdout.trim()).toBe(
      join(project, "node_modules/.bin/eks-install"),
    );

    const up = await npx("eks-install", "up", "--yes", "--name", name);
    expect(up.code, up.stderr).toBe(0);
    expect(up.stderr).not.toMatch(/\(node:\d+\)/);

    rmSync(project, { recursive: true });
    const nodes = await rig.run(["kubectl", "get", "nodes", "--output", "name"], { env });
    expect(nodes.stderr).toBe("");
    expect(nodes.stdout.trim().split("\n")).toHaveLength(2);
  });
});
