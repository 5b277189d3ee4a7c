import { configSchema } from "../model/config.ts";
import type { Problem } from "../model/errors.ts";
import type { Tree } from "./document.ts";
import { childTree, invalidConfig, parseDocument } from "./document.ts";
import { convertEksctl } from "./eksctl/index.ts";
import { clip, type Data, type Finding, type Path, pathText } from "./finding.ts";
import { readText } from "./read.ts";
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
  /** The field of the file that a setting in `data` came from. */
  origin(setting: Path): Path;
  hasField(field: Path): boolean;
}

export function parseFile(text: string, name: string): ConfigFile {
  const { tree, problems, where } = parseDocument(text.replace(/\r\n?/g, "\n"), name);
  const place = ({ path, message, hint }: Finding): Problem => ({
    where: where(path),
    message: `${pathText(path)} ${message}`,
    hint,
  });
  const [api, kind] = [childTree(tree, "apiVersion"), childTree(tree, "kind")];
  if (api?.kind === "scalar" && kind?.kind === "scalar" && !/eksctl|ClusterConfig/i.test(api.text + kind.text)) {
    const message = `This is a ${clip(kind.text)} of ${clip(api.text)}, which is for another tool`;
    const hint = "Name a file that `eks-install init` wrote, or an eksctl ClusterConfig.";
    throw invalidConfig(name, [{ where: where(["kind"]), message, hint }]);
  }
  const isEksctl = api ?? kind;
  const { data, findings, notes, origin } = isEksctl
    ? convertEksctl(tree)
    : { ...readValues(tree, configSchema), notes: [], origin: (path: Path) => path };
  const locate = (finding: Finding) => place({ ...finding, path: origin(finding.path) });
  const hasField = (field: Path): boolean => field.reduce<Tree | undefined>(childTree, tree) !== undefined;
  return { name, data, problems: [...problems, ...findings.map(place)], notes, locate, origin, hasField };
}

export const loadFile = async (path: string, name: string): Promise<ConfigFile> =>
  parseFile(await readText(path, name), name);
