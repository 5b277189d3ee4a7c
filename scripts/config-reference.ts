import type * as z from "zod";
import { LIMITS } from "../src/config/document.ts";
import { jsonSchema, jsonSchemaText } from "../src/config/json-schema.ts";

type Node = z.core.JSONSchema.JSONSchema;

const INTRODUCTION = `# Config reference

<!-- Generated from src/config by \`npm run generate\`. -->

One YAML or JSON file describes a cluster. \`name\` is the only required setting. \`eks-install init\` writes a file,
\`eks-install validate\` checks one offline, and [examples/](../examples) has one for each common kind of cluster.
An [eksctl file](eksctl.md) works too.

## Where settings come from

Flags come first, then \`EKS_INSTALL_*\` variables, then the file: the one named by \`-f\`, else \`eks-install.yaml\`,
\`.yml\` or \`.json\` in the current folder. Without a file, flags change the cluster's recorded config, which
\`eks-install config\` prints.

- \`--addons\` and \`--admin\` add to what is there.
- A node flag such as \`--nodes\` is refused when it could mean several groups.
- A new value of \`--nodes\` or \`desired\` resizes a group. The same value again leaves the live size alone, so an
  autoscaler's work is never undone.

## How a file is read

- A value is read as its setting expects: \`version: 1.30\` is 1.30, an account id keeps its leading zeros, \`yes\` is
  true, and one item stands for a list of one. Under free-form settings (\`values\`, \`policy\`, \`nodeadm\`,
  \`bottlerocket\`), an unquoted \`yes\`, \`no\`, \`on\`, \`off\` or \`0644\` is refused as ambiguous.
- An empty section is unset. An empty id, choice or list of limits is refused.
- Anchors and merge keys work. Top-level keys that start with \`x-\` are ignored, so they can hold anchors.
- Variables are not expanded, and a leftover such as \`\${ACCOUNT_ID}\`, \`$ACCOUNT_ID\` or \`<ACCOUNT_ID>\` is refused. IAM's own
  variables, such as \`\${aws:username}\`, work in a \`policy\`. Scripts, add-on values and nodes' own settings may hold
  variables for the program that reads them, but no \`\${NAME}\` in an ARN that stands alone.
- A setting that would have no effect is refused.
- A file is UTF-8, with one document of at most ${LIMITS.bytes / 1024} KiB, ${LIMITS.depth} levels and ${LIMITS.values} values (counting what
  aliases repeat). A group's user data must fit EC2's 16 KiB.

## What would keep nodes from joining

These are refused offline, since on AWS they show only as a group that fails.

| where | refused |
|---|---|
| \`labels\`, \`--node-labels\` in any kubelet flags, Bottlerocket's \`node-labels\` | A malformed label, and one under \`kubernetes.io\` or \`k8s.io\` that a kubelet may not set, such as \`node-role.kubernetes.io/worker\`. \`node.kubernetes.io/\` is allowed. |
| \`--register-with-taints\`, Bottlerocket's \`node-taints\` | A malformed taint. The flag is also refused beside \`taints\`, which it would replace. |
| \`labels\` and \`taints\` of a managed group | An empty label value, and a key of more than 63 characters with its domain. |
| \`nodeadm\` | An unknown key, a value of the wrong type, and a \`containerd.config\` that is not TOML text. Under \`kubelet.config\`, the types of the commonly tuned settings are checked and others pass. |
| \`bottlerocket\` | A label or \`kernel.sysctl\` value that is not text. |
| \`bottlerocket\` of a managed group without \`ami\` | What EKS cannot merge: a double quote in a key or value, a list of mixed kinds, and a section whose name has more than letters, digits, \`-\` and \`_\`. |
`;

const forms = (node: Node): Node[] => node.anyOf?.flatMap(forms) ?? [node];
const itemsOf = (node: Node): Node => node.items as Node;
const code = (value: unknown): string => `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;

function kind(node: Node): string {
  if (node.anyOf) return [...new Set(node.anyOf.map(kind))].join(" or ");
  if (node.const !== undefined || node.enum) return (node.enum ?? [node.const]).map(code).join(", ");
  if (node.type === "array") return `list of ${kind(itemsOf(node))}`;
  if (node.type === "integer") return `${node.minimum} to ${node.maximum}`;
  return { string: "text", boolean: "true or false", object: "map", number: "number" }[node.type as string] ?? "any";
}

const mapsIn = (node: Node): Node[] =>
  forms(node).flatMap((form) => (form.type === "array" ? mapsIn(itemsOf(form)) : form.properties ? [form] : []));

/** A row for each setting of some maps, which are alternatives, and for the settings within those. */
function rows(maps: Node[], prefix: string, nested: boolean): string[] {
  const keys = new Set(maps.flatMap(({ properties = {} }) => Object.keys(properties)));
  return [...keys].flatMap((key) => {
    const holders = maps.filter(({ properties = {} }) => key in properties);
    const nodes = holders.map(({ properties }) => properties?.[key] as Node);
    const [node] = nodes as [Node];
    const texts = [...new Set(nodes.map(({ description }) => description))];
    const meaning =
      texts.length > 1 ? nodes.map((each, index) => `${holders[index]?.title}: ${each.description}`) : texts;
    const only = holders.length < maps.length ? ` (${holders.map(({ title }) => title).join(", ")})` : "";
    const isRequired = holders.every(({ required }) => required?.includes(key));
    const hasDefault = node.default !== undefined && !["{}", "[]"].includes(JSON.stringify(node.default));
    const fallback = isRequired ? "required" : hasDefault ? code(node.default) : "";
    const cells = [
      `${code(prefix + key)}${only}`,
      [...new Set(nodes.map(kind))].join(", "),
      fallback,
      meaning.join(" "),
    ];
    const within = nested ? rows(mapsIn(node), `${prefix}${key}${node.type === "array" ? "[]" : ""}.`, true) : [];
    return [`| ${cells.join(" | ")} |`, ...within];
  });
}

const section = (title: string, text: string, lines: string[]): string =>
  [`## ${title}`, "", text, "", "| setting | takes | default | meaning |", "|---|---|---|---|", ...lines, ""].join(
    "\n",
  );

function reference(): string {
  const root = jsonSchema() as Node;
  const sections = Object.entries(root.properties as Record<string, Node>)
    .filter(([, node]) => mapsIn(node).length)
    .map(([key, node]) => section(key, node.description ?? "", rows(mapsIn(node), "", true)));
  return [
    INTRODUCTION,
    section("Settings", "Those that hold maps have sections below.", rows([root], "", false)),
    ...sections,
  ].join("\n");
}

/** The files that are made from the config schema, by their paths in the project. */
export const generatedFiles = (): Record<string, string> => ({
  "schema.json": jsonSchemaText(),
  "docs/config.md": reference(),
});
