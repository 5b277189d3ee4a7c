import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { quote } from "shlex";
import { PINNED_CLI } from "../../src/stacks/toolchain/pinned.ts";
import { ROOT } from "./product.ts";
import type { Tools } from "./types.ts";

/** Settings of the machine that would steer a command away from the rig. */
const AMBIENT = /^(AWS_|PULUMI_|EKS_INSTALL_|XDG_|GITHUB_|VITEST|KUBECONFIG$|CI$|FORCE_COLOR$|NODE_OPTIONS$)/;

/** A folder with only the programs that a user would have, since the conda environment also holds a Python and more. */
export function makeBin(dir: string, tools: Tools, pulumiHome: string): string {
  const bin = join(dir, "bin");
  mkdirSync(bin);
  for (const name of ["aws", "kubectl"]) symlinkSync(join(tools.bin, name), join(bin, name));
  symlinkSync(join(pulumiHome, PINNED_CLI.installedPath), join(bin, "pulumi"));
  const command = [process.execPath, join(ROOT, "bin/eks-install.js")].map(quote).join(" ");
  writeFileSync(join(bin, "eks-install"), `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  return bin;
}

/** The variables that make `home` a user's home folder. */
export function homeEnv(home: string): Record<string, string> {
  return {
    HOME: home,
    XDG_CACHE_HOME: join(home, ".cache"),
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_DATA_HOME: join(home, ".local/share"),
    XDG_STATE_HOME: join(home, ".local/state"),
  };
}

/** This process's environment without its AWS, Pulumi and Kubernetes settings, and with nothing that calls out. */
export function baseEnv(bin: string): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => !AMBIENT.test(name));
  const noProxy = [process.env.NO_PROXY ?? process.env.no_proxy, "127.0.0.1"].filter(Boolean).join();
  return {
    ...(Object.fromEntries(inherited) as Record<string, string>),
    PATH: `${bin}${delimiter}${process.env.PATH}`,
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    AWS_PAGER: "",
    AWS_EC2_METADATA_DISABLED: "true",
    CHECKPOINT_DISABLE: "1",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    // Nothing listens there, so a download fails without leaving this machine.
    EKS_INSTALL_MIRROR: "http://127.0.0.1:1",
  };
}
