import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import envPaths from "env-paths";
import { withLock } from "./lock.ts";
import type { Tools } from "./types.ts";

const PACKAGES = [
  "pulumi-core=3.125.0",
  "terraform-provider-aws=6.46.0",
  "moto=5.1.22",
  "botocore=1.43.107",
  "python=3.12",
  "kubernetes-server=1.34.3",
  "kubernetes-client=1.34.3",
  "etcd=3.4.16",
  "awscli=2.36.47",
];
/**
 * Real plugins bring their own runtime. The engine probes each with a request that has no path, and on Node 26 gets no
 * answer that it accepts for ten seconds.
 */
const PLUGIN_RUNTIME = ["nodejs=20.20.2"];
const INSTALLERS = ["micromamba", "mamba", "conda"];

const root = resolve(process.env.RIG_CACHE ?? envPaths("eks-install-rig", { suffix: "" }).cache);

function placesFor(packages: string[]) {
  const home = join(root, createHash("sha256").update(packages.join()).digest("hex").slice(0, 8));
  // A conda environment cannot be moved into place once it is whole, so a marker says that it is.
  return { home, prefix: join(home, "env"), marker: join(home, "installed") };
}

function findInstaller(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return INSTALLERS.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

const NO_INSTALLER = `The rig installs its programs from conda-forge, and none of micromamba, mamba or conda is on PATH.
Install one (\`brew install micromamba\`, or see
https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and run this again.`;

/** Why the rig cannot run on this machine, with the remedy; undefined when it can. */
export function whyNoTools(): string | undefined {
  return existsSync(placesFor(PACKAGES).marker) || findInstaller() ? undefined : NO_INSTALLER;
}

async function install(packages: string[]): Promise<void> {
  const { prefix, marker } = placesFor(packages);
  const installer = findInstaller();
  if (!installer) throw new Error(NO_INSTALLER);
  console.error(`Installing from conda-forge into ${prefix}, once: ${packages.join(" ")}`);
  rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages];
  const [code] = await once(spawn(installer, args, { stdio: ["ignore", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`${installer} ${args.join(" ")} failed with code ${code}`);
  writeFileSync(marker, "");
}

/** The prefix of an environment with these conda-forge packages, installed into the user's cache on first use. */
export async function condaEnvironment(packages: string[]): Promise<string> {
  const { home, prefix, marker } = placesFor(packages);
  mkdirSync(home, { recursive: true });
  if (!existsSync(marker)) await withLock(`${marker}.lock`, async () => existsSync(marker) || install(packages));
  return prefix;
}

export async function ensureTools(): Promise<Tools> {
  const prefix = await condaEnvironment(PACKAGES);
  const home = dirname(prefix);
  const cache = join(home, "derived");
  mkdirSync(cache, { recursive: true });
  const plugins = join(prefix, "plugins");
  const provider = readdirSync(plugins, { recursive: true, encoding: "utf8" }).find((path) =>
    path.includes("terraform-provider-aws_v"),
  );
  if (!provider) throw new Error(`${plugins} lacks terraform-provider-aws. Delete ${home} to install it again.`);
  const pluginNode = join(await condaEnvironment(PLUGIN_RUNTIME), "bin", "node");
  const bin = join(prefix, "bin");
  const pulumi = resolve(process.env.RIG_PULUMI || join(bin, "pulumi"));
  return { bin, pulumi, terraformProviderAws: join(plugins, provider), pluginNode, cache };
}
