import { PulumiCommand } from "@pulumi/pulumi/automation/index.js";
import type { Pulumi } from "./protocol.ts";

/** Fetches the CLI of the SDK's own version. In a file of its own, so that the SDK is loaded only for this. */
export async function installPulumi(root: string): Promise<Pulumi> {
  const { command, version } = await PulumiCommand.install({ root });
  return { command, version: String(version) };
}
