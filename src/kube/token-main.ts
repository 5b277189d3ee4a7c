// The program that kubeconfigs run. Old kubeconfigs call the newest copy, so its flags may be added to but never changed.
import { parseArgs } from "node:util";
import { clientConfig } from "../aws/session.ts";
import { EXIT, Failure, messageOf } from "../model/errors.ts";
import { execCredential, makeToken } from "./token.ts";

async function main(): Promise<void> {
  const text = { type: "string" } as const;
  const { name, region, profile } = parseArgs({ options: { name: text, region: text, profile: text } }).values;
  if (!name || !region) throw new Error("--name and --region are required.");
  const token = await makeToken({ name, region }, await clientConfig(region, profile).credentials());
  console.log(JSON.stringify(execCredential(token, process.env)));
}

main().catch((error: unknown) => {
  console.error(`eks-install: ${messageOf(error)}${error instanceof Failure ? `\n${error.hint}` : ""}`);
  process.exitCode = EXIT.failed;
});
