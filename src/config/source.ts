import { resolve } from "node:path";
import { type Config, configSchema } from "../model/config.ts";
import { type Problem, Refusal } from "../model/errors.ts";
import type { WorkingFolder } from "./default-file.ts";
import { findFile } from "./default-file.ts";
import { invalidConfig } from "./document.ts";
import { type ConfigFile, loadFile } from "./file.ts";
import { type Data, type Finding, pathText, startsWith } from "./finding.ts";
import type { ConfigFlags } from "./flags.ts";
import { parseLeniently } from "./issues.ts";
import { applyFlags, type Overlay } from "./overlay.ts";
import { parseConfig, shortForm } from "./parse.ts";
import { statedTemplateRules } from "./rules/groups.ts";

/** Which cluster the user means, and the file that describes it, if any. */
export interface Source {
  name?: string;
  region?: string;
  account?: string;
  state?: string;
  /** The absolute path, when a file is the base. */
  file?: string;
  content?: ConfigFile;
  /** For the plan: how an eksctl file was read. */
  notes: string[];
}

/** Stands in for a name that the wizard has yet to ask for. */
const UNNAMED = "unnamed";

export async function readSource(flags: ConfigFlags & { file?: string }, io: WorkingFolder): Promise<Source> {
  const name = flags.file ?? findFile(io);
  if (name === undefined) return sourceOfFlags(flags);

  const file = resolve(io.cwd, name);
  const content = await loadFile(file, name);
  const named = content.data.name;
  if (flags.file === undefined && flags.name !== undefined && typeof named === "string" && named !== flags.name) {
    throw new Refusal("name-mismatch", `--name is ${flags.name}, but ${name} in this folder describes ${named}.`, {
      hint: `Run it from another folder, or pass -f ${name} to use that file's settings for ${flags.name}.`,
    });
  }
  const { notes } = content;
  const config = buildConfig({ name: UNNAMED, content, notes }, flags);
  const { region, account, state } = config;
  return { name: (flags.name ?? named) ? config.name : undefined, region, account, state, file, content, notes };
}

export function sourceOfFlags(flags: ConfigFlags): Source {
  const problems = flagProblems(flags);
  if (problems.length) throw invalidConfig("The command line", problems);
  return { name: flags.name, region: flags.region, state: flags.state, notes: [] };
}

/** The file, else the recorded config, else nothing, with the flags on top. */
export function buildConfig(source: Source, flags: ConfigFlags, recorded?: Config): Config {
  const { content } = source;
  const base: Data = content?.data ?? (recorded ? shortForm(recorded) : {});
  const { name, region } = source;
  const overlay = applyFlags({ ...(name && { name }), ...(region && { region }), ...base }, flags);
  const { config, findings } = parseConfig(overlay.data);
  findings.push(...statedTemplateRules(overlay.data));
  const problems = [
    ...(content?.problems ?? []),
    ...findings.map((finding) => fromFlag(overlay, finding) ?? content?.locate(finding) ?? unplaced(finding)),
    ...overlay.problems,
  ];
  if (config && !problems.length) return config;
  const order = new Intl.Collator("en", { numeric: true });
  problems.sort((a, b) => order.compare(a.where ?? "", b.where ?? ""));
  throw invalidConfig(content?.name ?? "The configuration", problems);
}

function fromFlag({ origins }: Overlay, { path, message, hint }: Finding): Problem | undefined {
  const flag = origins.find((origin) => startsWith(path, origin.path))?.flag;
  return flag === undefined ? undefined : { where: flag, message: `${flag} ${message}`, hint };
}

const unplaced = ({ path, message, hint }: Finding): Problem => ({
  where: pathText(path),
  message: `${pathText(path)} ${message}`,
  hint,
});

/** Faults in the flags' own values, whatever they will be laid over. */
function flagProblems(flags: ConfigFlags): Problem[] {
  const overlay = applyFlags({ name: UNNAMED }, flags);
  const { findings } = parseLeniently(configSchema, overlay.data, () => ({ message: "does not apply", hint: "" }));
  return [...overlay.problems, ...findings.map((finding) => fromFlag(overlay, finding) ?? unplaced(finding))];
}

export type TextFlag = Exclude<keyof ConfigFlags, "admin" | "spot">;

/** What is wrong with one answer to the wizard, if anything. */
export function checkFlag(name: TextFlag, value: string): string | undefined {
  const [problem] = flagProblems({ [name]: value });
  return problem && `It${problem.message.slice(problem.where?.length)}. ${problem.hint}`;
}
