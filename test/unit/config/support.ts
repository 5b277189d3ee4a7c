import { stringify } from "yaml";
import { parseFile } from "../../../src/config/file.ts";
import { buildConfig } from "../../../src/config/source.ts";
import { Refusal } from "../../../src/model/errors.ts";

export const ROLE = "arn:aws:iam::111122223333:role/some-role";
export const POLICY = "arn:aws:iam::111122223333:policy/some-policy";

/** The Config of a file's text, or of data laid over a name and a region. */
export function configOf(file, flags = {}) {
  const text = typeof file === "string" ? file : stringify({ name: "test", region: "us-west-2", ...file });
  return buildConfig({ content: parseFile(text, "c.yaml"), notes: [] }, flags);
}

export function problemsIn(work) {
  try {
    work();
    return [];
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error.problems.map(({ where, message, hint }) => `${where} ${message} | ${hint}`);
  }
}

export const problemsOf = (file, flags = {}) => problemsIn(() => configOf(file, flags));
