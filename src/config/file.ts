import type { Problem } from "../errors.ts";
import { parseDocument, readText } from "./document.ts";
import { type Data, type Finding, pathText } from "./finding.ts";
import { configSchema } from "./schema.ts";
import { readValues } from "./values.ts";

/** A file's settings in our terms, not yet checked against our schema. */
export interface ConfigFile {
  /** As the user wrote it. */
  name: string;
  data: Data;
  problems: Problem[];
  notes: string[];
  /** Puts a finding about `data` in the file's own terms. */
  locate(finding: Finding): Problem;
}

export function parseFile(text: string, name: string): ConfigFile {
  const document = parseDocument(text.replace(/\r\n?/g, "\n"), name);
  const locate = ({ path, message, hint }: Finding): Problem => ({
    where: document.where(path),
    message: `${pathText(path)} ${message}`,
    hint,
  });
  const { data, findings } = readValues(document.tree, configSchema);
  return { name, data, problems: [...document.problems, ...findings.map(locate)], notes: [], locate };
}

export const loadFile = async (path: string, name: string): Promise<ConfigFile> =>
  parseFile(await readText(path, name), name);
