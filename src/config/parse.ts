import { fargateGroup, managedGroup, selfManagedGroup } from "../model/config/groups.ts";
import { type Config, configSchema } from "../model/config.ts";
import { slipOn } from "./document.ts";
import { type Data, type Finding, nearest, pathText } from "./finding.ts";
import { parseLeniently, type UnknownKey } from "./issues.ts";
import { brokenRules } from "./rules/index.ts";
import { withoutDefaults } from "./shape.ts";

export const DEFAULT_GROUP = "default";

/** What other tools call our settings. */
const SYNONYMS: Record<string, string> = {
  clusterName: "name",
  kubernetesVersion: "version",
  managedNodeGroups: "nodeGroups",
  vpc: "network",
  availabilityZones: "zones",
  minSize: "min",
  maxSize: "max",
  desiredCapacity: "desired",
  desiredSize: "desired",
  nodes: "desired",
  instanceType: "instanceTypes",
  admins: "access",
  amiFamily: "os",
  volumeSize: "disk.size",
  diskSize: "disk.size",
  configurationValues: "values",
};

const SECTIONS = ["iam", "network", "endpoint", "logs"] as const;

/** Where else a key of this name belongs. */
function homeOf(key: string): string | undefined {
  if (Object.hasOwn(configSchema.shape, key)) return "at the top of the file";
  const section = SECTIONS.find((name) => Object.hasOwn(configSchema.shape[name].unwrap().shape, key));
  const types = [managedGroup, selfManagedGroup, fargateGroup].filter(({ shape }) => Object.hasOwn(shape, key));
  if (types.length) return `to a ${types.map((type) => type.meta()?.title).join(" or ")} group under nodeGroups`;
  return section && `under ${section}`;
}

const unknownKey: UnknownKey = (path, known) => {
  const key = String(path.at(-1));
  const message = "is not a setting here";
  if (/\s|:/.test(key)) return { message, hint: slipOn(key) ?? "Write `key: value`, with a space after the colon." };
  const ours = Object.hasOwn(SYNONYMS, key) ? SYNONYMS[key] : undefined;
  const [setting = ""] = ours?.split(".") ?? [];
  const elsewhere = !known.includes(setting) && path.length === 1 && homeOf(setting);
  if (elsewhere) return { message, hint: `It belongs ${elsewhere}, as ${ours}.` };
  const guess = known.includes(setting) ? ours : nearest(key, known);
  const home = homeOf(key);
  if (home) return { message, hint: `It belongs ${home}.${guess ? ` Or did you mean ${guess}?` : ""}` };
  if (guess) return { message, hint: `Did you mean ${guess}?` };
  if (key === "metadata") return { message, hint: "An eksctl file needs the line `kind: ClusterConfig`." };
  return { message, hint: `The settings here are ${known.join(", ")}.` };
};

/** The Config, if the data has no fault, and every fault that it has. */
export function parseConfig(data: Data): { config?: Config; findings: Finding[] } {
  const named = configSchema.shape.name.safeParse(data.name).success;
  const { value, findings, removed } = parseLeniently(
    configSchema,
    { ...data, name: named ? data.name : "x" },
    unknownKey,
  );
  if (!named) findings.unshift(...parseLeniently(configSchema, { name: data.name }, unknownKey).findings);
  if (!value) return { findings };

  const groups = value.nodeGroups ?? (value.autoMode ? [] : [managedGroup.parse({ name: DEFAULT_GROUP })]);
  const nodeGroups = groups.map((group) =>
    group.type === "fargate" && !group.namespaces && !group.selectors
      ? { ...group, namespaces: ["default", "kube-system"] }
      : group,
  );
  const config = { ...value, nodeGroups };

  // A rule that speaks of a setting with a fault of its own may only be missing that setting.
  const guessed = findings.flatMap(({ hint }) => /id you mean (\w+)\?/.exec(hint)?.[1] ?? []);
  const doubtful = new Set([...removed, ...guessed]);
  const stands = ({ path, message, hint }: Finding) =>
    !`${pathText(path.slice(-1))} ${message} ${hint}`.split(/\W+/).some((word) => doubtful.has(word));
  findings.push(...brokenRules(config).filter(stands));
  return findings.length ? { findings } : { config, findings };
}

/** The shortest data that gives this Config. */
export function shortForm(config: Config): Data {
  const data = withoutDefaults(configSchema, config) as Data & { addons?: Data[] };
  const addons = data.addons?.map((addon) => (Object.keys(addon).length === 1 ? addon.name : addon));
  const { nodeGroups, ...rest } = { ...data, ...(addons && { addons }) } as Data;
  return config.autoMode && !config.nodeGroups.length ? rest : { ...data, ...rest, nodeGroups };
}
