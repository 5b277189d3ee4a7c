import { execFile } from "node:child_process";
import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { quote } from "shlex";
import { slimPulumi } from "../../../scripts/slim-pulumi.ts";
import { locateToolchain, startInstallation } from "../../../src/stacks/toolchain/index.ts";
import { PINNED_CLI, PINNED_PLUGINS } from "../../../src/stacks/toolchain/pinned.ts";
import type { Tools } from "../types.ts";
import { cacheSchema } from "./aws/schema.ts";
import { cachedFolder } from "./cache.ts";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Puts the rig's engine and plugins into `folder`, each where the product installs the pinned one. */
export async function installToolchain(folder: string, tools: Tools): Promise<void> {
  const { RIG_EKS_PLUGIN: realEks, RIG_KUBERNETES_PLUGIN: realKubernetes } = process.env;
  const [schema, aws, kubernetes, eks] = await Promise.all([
    cacheSchema(tools),
    bundle("aws", tools),
    realKubernetes ? [resolve(realKubernetes)] : bundle("kubernetes", tools),
    realEks ? [resolve(realEks)] : bundle("eks", tools),
  ]);
  const commands = { aws: [...aws, tools.terraformProviderAws, schema], kubernetes, eks };
  async function pathOf({ installedPath }: { installedPath: string }): Promise<string> {
    const path = join(folder, installedPath);
    await mkdir(dirname(path), { recursive: true });
    return path;
  }
  await symlink(tools.pulumi, await pathOf(PINNED_CLI));
  for (const name of ["aws", "eks", "kubernetes"] as const) {
    const script = `#!/bin/sh\nexec ${commands[name].map(quote).join(" ")} "$@"\n`;
    await writeFile(await pathOf(PINNED_PLUGINS[name]), script, { mode: 0o755 });
  }
}

/** Downloads what users get into `folder`, as the product does. Needs the internet. */
export async function downloadToolchain(folder: string): Promise<void> {
  const toolchain = locateToolchain({ PULUMI_HOME: folder });
  const installation = await startInstallation(toolchain, { env: {}, signal: new AbortController().signal });
  await installation.finish({ notify() {}, ask: async () => false });
}

/** The command that runs a plugin from one file: the engine starts plugins many times in each command. */
async function bundle(name: string, tools: Tools): Promise<string[]> {
  const { outputFiles } = await build({
    entryPoints: [here(`${name}/main.ts`)],
    inject: [here("lifeline.ts")],
    absWorkingDir: here("."),
    bundle: true,
    platform: "node",
    format: "cjs",
    plugins: [slimPulumi()],
    write: false,
    logLevel: "silent",
  });
  const code = outputFiles.map((file) => file.text).join("");
  const launcher = await readFile(here("launcher.cjs"), "utf8");
  const folder = await cachedFolder(
    tools.cache,
    `plugin-${name}`,
    tools.pluginNode + launcher + code,
    async (draft) => {
      await writeFile(join(draft, "bundle.js"), code);
      await writeFile(join(draft, "launcher.cjs"), launcher);
      await promisify(execFile)(tools.pluginNode, [join(draft, "launcher.cjs"), "--compile"]);
    },
  );
  // Node parses extra certificates as it starts, and these plugins speak no TLS.
  return ["env", "NODE_EXTRA_CA_CERTS=", tools.pluginNode, join(folder, "launcher.cjs")];
}
