import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import * as pulumi from "@pulumi/pulumi";
import { LocalWorkspace, PulumiCommand, Stack } from "@pulumi/pulumi/automation/index.js";
import { quote } from "shlex";
import { PINNED_PLUGINS } from "../../../src/stacks/toolchain/pinned.ts";
import { installToolchain } from "../../rig/plugins/index.ts";
import { ensureTools } from "../../rig/tools.ts";

const ECHO = fileURLToPath(new URL("echo-aws.cjs", import.meta.url));

/** Fills `root` with the engine, the rig's eks plugin, an aws plugin that only echoes, and an AWS CLI that only has a version. */
export async function installEchoPlugins(root: string): Promise<string> {
  const tools = await ensureTools();
  await installToolchain(root, tools);
  // The Automation API puts the folder of its CLI first on PATH.
  mkdirSync(join(root, "bin"));
  symlinkSync(tools.pulumi, join(root, "bin/pulumi"));
  const script = (path, body) => writeFileSync(join(root, path), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  script(PINNED_PLUGINS.aws.installedPath, `exec ${quote(tools.pluginNode)} ${quote(ECHO)} "$@"`);
  script("bin/aws", 'echo "aws $*" >> "$ECHO_LOG"; echo "aws-cli/$ECHO_CLI_VERSION Python/3.12"');
  return root;
}

/** A stack on the real engine, with its state in `dir`. */
export async function openStack(dir: string, root: string, cliVersion = "2.7.0"): Promise<Stack> {
  mkdirSync(dir, { recursive: true });
  const workspace = await LocalWorkspace.create({
    workDir: dir,
    pulumiHome: root,
    pulumiCommand: await PulumiCommand.get({ root }),
    projectSettings: { name: "recording", runtime: "nodejs" },
    envVars: {
      PULUMI_BACKEND_URL: `file://${dir}`,
      PULUMI_CONFIG_PASSPHRASE: "",
      PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
      PULUMI_SKIP_UPDATE_CHECK: "true",
      ECHO_LOG: join(dir, "calls"),
      ECHO_CLI_VERSION: cliVersion,
    },
  });
  return Stack.createOrSelect("cluster", workspace);
}

/** `type::name`, which says the same as a URN once parents are recorded too. */
const short = (urn?: string) => urn?.replace(/^urn:pulumi:cluster::recording::([^:]*:[^:]*:[^:$]*\$)*/, "");
const shortList = (urns: string[] = []) => urns.map(short).sort();
const isFromPlugin = (urn: string) => urn.split("::")[2].startsWith("eks:index:");

/**
 * Runs a program and reports what the eks plugin did: each resource with the inputs and options that the plugin gave it,
 * before the product's transforms, and the links that it ended up with in the state; and the plugin's look-ups.
 */
export async function observe(stack: Stack, program: () => unknown) {
  const asked = new Map();
  const { outputs } = await stack.up({
    async program() {
      pulumi.runtime.registerResourceTransform(async ({ type, name, props, opts }) => {
        const { ignoreChanges, replaceOnChanges, version, protect, deleteBeforeReplace, retainOnDelete } =
          opts as pulumi.CustomResourceOptions;
        const options = { ignoreChanges, replaceOnChanges, version, protect, deleteBeforeReplace, retainOnDelete };
        const inputs = type.startsWith("eks:")
          ? undefined
          : await new Promise((resolve) => pulumi.output(props).apply(resolve));
        // The product's user data changes often, and all that the plugin does with it is encode it.
        if (String(Buffer.from(inputs?.userData ?? "", "base64")).includes("https://endpoint.invalid")) {
          inputs.userData = "(base64 of a text that names the endpoint)";
        }
        asked.set(`${type}::${name}`, { inputs, options });
        return undefined;
      });
      // Transforms run in the order in which they reach the engine.
      await pulumi.runtime.awaitStackRegistrations();
      return program();
    },
  });

  const { resources } = (await stack.exportStack()).deployment;
  const registrations = resources
    .filter(({ urn }) => isFromPlugin(urn))
    .map(({ urn, parent, provider, dependencies, propertyDependencies = {}, inputs, custom }) => [
      short(urn),
      {
        parent: short(parent),
        provider: short(provider)?.replace(/::[^:]*$/, ""),
        dependencies: shortList(dependencies),
        propertyDependencies: Object.fromEntries(
          Object.entries<string[]>(propertyDependencies)
            .filter(([, urns]) => urns?.length)
            .map(([key, urns]) => [key, shortList(urns)]),
        ),
        ...(custom ? asked.get(short(urn)) : { inputs }),
      },
    ]);
  return {
    outputs: Object.fromEntries(Object.entries(outputs).map(([key, { value }]) => [key, value])),
    calls: readFileSync(join(stack.workspace.workDir, "calls"), "utf8").trim().split("\n").sort(),
    resources: Object.fromEntries(registrations),
  };
}
