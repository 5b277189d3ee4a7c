import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { DescribeAddonConfigurationCommand, DescribeAddonVersionsCommand, EKSClient } from "@aws-sdk/client-eks";
import { CreateBucketCommand, S3Client } from "@aws-sdk/client-s3";
import { DEFAULT_VERSION } from "../test/rig/eks/versions.ts";
import type { Rig } from "../test/rig/index.ts";
import { condaEnvironment, ensureTools } from "../test/rig/tools.ts";
import { type Command, measure } from "./measure.ts";
import { BEFORE_COMPUTE, type Contender, groupsOf, type Shape, viewerArns } from "./shapes.ts";

const PACKAGES = [
  "terraform=1.15.5",
  "terraform-provider-cloudinit=2.4.0",
  "terraform-provider-null=3.3.0",
  "terraform-provider-time=0.14.0",
  "terraform-provider-tls=4.3.0",
];
export const MODULES = { "terraform-aws-eks": "21.19.0", "terraform-aws-vpc": "6.6.0", "terraform-aws-kms": "4.0.0" };
const CLUSTER = "peer";
const BUCKET = "terraform-state";

export interface Terraform {
  program: string;
  /** Folders in the layout of a provider mirror. */
  mirrors: string[];
  /** The caller's folder. */
  modules: string;
}

export interface Peer extends Contender {
  terraform(...args: string[]): Command;
}

export async function installTerraform(modules: string): Promise<Terraform> {
  const missing = Object.entries(MODULES).filter(([name]) => !existsSync(join(modules, name, "main.tf")));
  if (missing.length > 0) {
    throw new Error(`${modules} lacks ${missing.map(([name, version]) => `${name} (${version})`).join(", ")}.`);
  }
  const [prefix, tools] = await Promise.all([condaEnvironment(PACKAGES), ensureTools()]);
  // The AWS provider is the very program that the rig's Pulumi plugin drives.
  const mirrors = [prefix, dirname(tools.bin)].map((root) => join(root, "plugins"));
  return { program: join(prefix, "bin/terraform"), mirrors, modules };
}

/** `nodeWait` is the module's pause between the control plane and the nodes; it is 30 s unless given. */
export async function setUpPeer(rig: Rig, shape: Shape, installed: Terraform, nodeWait = "30s"): Promise<Peer> {
  const cwd = join(rig.home, CLUSTER);
  cpSync(fileURLToPath(new URL("peer", import.meta.url)), cwd, { recursive: true });
  copyModules(installed.modules, rig.home);

  const settings = join(rig.home, "terraformrc");
  const mirrors = installed.mirrors.map((path) => `filesystem_mirror { path = ${JSON.stringify(path)} }`);
  writeFileSync(settings, `provider_installation {\n${mirrors.join("\n")}\n}\n`);
  const env = { TF_CLI_CONFIG_FILE: settings, TF_IN_AUTOMATION: "1", TF_INPUT: "0" };
  const terraform = (...args: string[]): Command => ({ argv: [installed.program, ...args], cwd, env });

  const fixed = {
    name: CLUSTER,
    region: rig.region,
    kubernetes_version: DEFAULT_VERSION,
    node_wait: nodeWait,
    viewers: viewerArns(shape, rig.account),
    addons: await Promise.all(shape.addons.map((name) => describeAddon(rig, name))),
  };
  let revision = 0;
  const relabel = () =>
    writeFileSync(
      join(cwd, "terraform.tfvars.json"),
      JSON.stringify({ ...fixed, groups: groupsOf(shape, revision++) }),
    );
  relabel();

  await new S3Client(rig.clientConfig()).send(new CreateBucketCommand({ Bucket: BUCKET }));
  await measure(rig, terraform("init", `-backend-config=bucket=${BUCKET}`));

  async function countResources(): Promise<number> {
    const { stdout } = await measure(rig, terraform("state", "list"));
    return stdout.split("\n").filter((address) => /(^|\.)aws_/.test(address) && !/(^|\.)data\./.test(address)).length;
  }
  return { cluster: CLUSTER, cwd, terraform, relabel, countResources };
}

/** The EKS module takes the KMS module from the registry, so a copy is pointed at the caller's. */
function copyModules(from: string, to: string): void {
  for (const name of Object.keys(MODULES))
    cpSync(join(from, name), join(to, name), { recursive: true, dereference: true });
  const main = join(to, "terraform-aws-eks/main.tf");
  const registry = /"terraform-aws-modules\/kms\/aws"\s+version\s*=.*/;
  writeFileSync(main, readFileSync(main, "utf8").replace(registry, '"../terraform-aws-kms"'));
}

/** An add-on with the roles that EKS recommends for it, which eks-install makes unasked. */
async function describeAddon(rig: Rig, name: string) {
  const beforeCompute = BEFORE_COMPUTE.includes(name);
  if (beforeCompute) return { name, beforeCompute, identities: [] };
  const eks = new EKSClient(rig.clientConfig());
  const { addons } = await eks.send(
    new DescribeAddonVersionsCommand({ addonName: name, kubernetesVersion: DEFAULT_VERSION }),
  );
  const addonVersion = addons?.[0]?.addonVersions?.[0]?.addonVersion;
  const { podIdentityConfiguration = [] } = await eks.send(
    new DescribeAddonConfigurationCommand({ addonName: name, addonVersion }),
  );
  const identities = podIdentityConfiguration.map(({ serviceAccount, recommendedManagedPolicies }) => ({
    serviceAccount,
    policyArns: recommendedManagedPolicies,
  }));
  return { name, beforeCompute, identities };
}
