import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { DEFAULT_FILE, findFile } from "../config/default-file.ts";
import { jsonSchemaText } from "../config/json-schema.ts";
import { shortForm } from "../config/parse.ts";
import { renderStarter } from "../config/render.ts";
import { buildConfig, readSource, type Source, sourceOfFlags } from "../config/source.ts";
import type { Config } from "../model/config.ts";
import { messageOf, Refusal } from "../model/errors.ts";
import { commandLine } from "../ui/command-line.ts";
import type { Command, Invocation } from "../ui/invocation.ts";

/** Written beside the file, since a relative path is the one reference that works offline and on every machine. */
const SCHEMA_FILE = "eks-install.schema.json";

export const init: Command = async (invocation) => {
  const { flags, io } = invocation;
  const name = flags.file ?? findFile(io) ?? DEFAULT_FILE;
  const path = resolve(io.cwd, name);
  if (!flags.force && existsSync(path)) {
    throw new Refusal("file-exists", `${name} exists already.`, {
      hint: "Name another file with -f, or replace this one with --force.",
    });
  }
  const source = flags.from ? await readSource({ ...flags, file: flags.from }, io) : sourceOfFlags(flags);
  const config = await (invocation.interactive && !flags.from ? ask : fromFlags)(invocation, source);

  const data = shortForm(config);
  const text = name.endsWith(".json")
    ? `${JSON.stringify({ $schema: `./${SCHEMA_FILE}`, ...data }, null, 2)}\n`
    : renderStarter(data, `./${SCHEMA_FILE}`, source.notes);
  try {
    await writeFile(path, text, { flag: flags.force ? "w" : "wx" });
    await writeFile(join(dirname(path), SCHEMA_FILE), jsonSchemaText());
  } catch (cause) {
    throw new Refusal("unwritable-file", `Cannot write ${name}: ${messageOf(cause)}`, {
      hint: "Name a file in a folder that you may write to, with -f.",
      cause,
    });
  }

  for (const message of source.notes) invocation.host.notify({ type: "note", level: "info", message });
  const next = commandLine("up", { file: flags.file, profile: flags.profile });
  return {
    json: { file: path, config, notes: source.notes },
    text: `Wrote ${name}, and ${SCHEMA_FILE} for your editor. Next:\n\n  ${next}`,
  };
};

async function fromFlags({ flags }: Invocation, source: Source): Promise<Config> {
  if (source.content) return buildConfig(source, flags);
  if (!source.name) {
    throw new Refusal("no-name", "The cluster needs a name.", { hint: "Pass --name, or run init on a terminal." });
  }
  // A file without a region would make a second cluster for whoever runs it with another default.
  const region = source.region ?? (await (await import("../aws/session.ts")).defaultRegion(flags.profile));
  return buildConfig({ ...source, region }, flags);
}

async function ask(invocation: Invocation, source: Source): Promise<Config> {
  const { profile } = invocation.flags;
  const { askCluster, askIdentity } = await import("../ui/wizard.ts");
  const { connect, defaultRegion } = await import("../aws/session.ts");
  const identity = await askIdentity(invocation, { ...source, defaultRegion: await defaultRegion(profile) });
  // A file can be written without credentials: the wizard then has no offers or prices to show.
  const aws = await connect({ region: identity.region, profile }).catch(() => undefined);
  const answers = await askCluster(invocation, aws);
  return buildConfig(source, { ...invocation.flags, ...identity, ...answers });
}
