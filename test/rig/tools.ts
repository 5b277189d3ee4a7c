import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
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
const INSTALLERS = ["micromamba", "mamba", "conda"];

const root = resolve(process.env.RIG_CACHE ?? envPaths("eks-install-rig", { suffix: "" }).cache);
const home = join(root, createHash("sha256").update(PACKAGES.join()).digest("hex").slice(0, 8));
const prefix = join(home, "env");
// A conda environment cannot be moved into place once it is whole, so a marker says that it is.
const marker = join(home, "installed");

function findInstaller(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return INSTALLERS.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

/** Why the rig cannot run on this machine, with the remedy; undefined when it can. */
export function whyNoTools(): string | undefined {
  if (existsSync(marker) || findInstaller()) return undefined;
  return [
    "The rig installs its programs from conda-forge, and none of micromamba, mamba or conda is on PATH.",
    "Install one (`brew install micromamba`, or see",
    "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and run this again.",
  ].join("\n");
}

async function install(): Promise<void> {
  const installer = findInstaller();
  if (!installer) throw new Error(whyNoTools());
  console.error(`Installing the rig's programs from conda-forge into ${prefix} (once, about 3 GB)`);
  rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", ...PACKAGES];
  const [code] = await once(spawn(installer, args, { stdio: ["ignore", 2, 2] }), "exit");
  if (code !== 0) throw new Error(`${installer} ${args.join(" ")} failed with code ${code}`);
  writeFileSync(marker, "");
}

/** The pinned programs, installed into the user's cache on first use. */
export async function ensureTools(): Promise<Tools> {
  const cache = join(home, "derived");
  mkdirSync(cache, { recursive: true });
  if (!existsSync(marker)) await withLock(`${marker}.lock`, async () => existsSync(marker) || install());
  const plugins = join(prefix, "plugins");
  const provider = readdirSync(plugins, { recursive: true, encoding: "utf8" }).find((path) =>
    path.includes("terraform-provider-aws_v"),
  );
  if (!provider) throw new Error(`${plugins} lacks terraform-provider-aws. Delete ${home} to install it again.`);
  return { bin: join(prefix, "bin"), terraformProviderAws: join(plugins, provider), cache };
}
