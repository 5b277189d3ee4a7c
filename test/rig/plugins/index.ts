import { execFile } from "node:child_process";
import { mkdir, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import { quote } from "shlex";
import { slimPulumi } from "../../../scripts/slim-pulumi.ts";
import { installPulumi, PULUMI_VERSION, pulumiIn } from "../../../src/stacks/install-pulumi.ts";
import { ensureToolchain } from "../../../src/stacks/toolchain.ts";
import type { Tools } from "../types.ts";
import { cacheSchema } from "./aws/schema.ts";
import { cachedFolder } from "./cache.ts";

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** Writes the resource plugins into `binDir`, where the engine finds them by PATH. Returns the variables they need. */
export async function installPlugins(binDir: string, tools: Tools): Promise<Record<string, string>> {
  const { RIG_EKS_PLUGIN: realEks, RIG_KUBERNETES_PLUGIN: realKubernetes } = process.env;
  const [schema, aws, kubernetes, eks] = await Promise.all([
    cacheSchema(tools),
    bundle("aws", tools),
    realKubernetes ? [resolve(realKubernetes)] : bundle("kubernetes", tools),
    realEks ? [resolve(realEks)] : bundle("eks", tools),
    mkdir(binDir, { recursive: true }),
  ]);
  const commands = {
    aws: [...aws, tools.terraformProviderAws, schema],
    kubernetes,
    eks,
  };
  for (const [name, command] of Object.entries(commands)) {
    const script = `#!/bin/sh\nexec ${command.map(quote).join(" ")} "$@"\n`;
    await writeFile(join(binDir, `pulumi-resource-${name}`), script, { mode: 0o755 });
  }
  return { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true" };
}

/** The same for what users get: the engine that the product installs, and Pulumi's own plugins. Needs the internet. */
export async function installRealPlugins(binDir: string, tools: Tools): Promise<Record<string, string>> {
  const root = await cachedFolder(tools.cache, "pulumi", PULUMI_VERSION, installPulumi);
  await rm(join(binDir, "pulumi"));
  await symlink(pulumiIn(root), join(binDir, "pulumi"));
  const home = { PULUMI_HOME: join(tools.cache, "pulumi-home") };
  await ensureToolchain({
    env: { ...process.env, ...home, PATH: binDir },
    host: { notify() {}, ask: async () => false },
    signal: new AbortController().signal,
  });
  return home;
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
