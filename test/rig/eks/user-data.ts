import { gunzipSync } from "node:zlib";
import { parse as parseToml } from "smol-toml";
import type { Labels, Taint } from "../kube/objects.ts";
import { decodeNodeConfig } from "./node-config.ts";

/** What a node learns from its user data. */
export interface Bootstrap {
  cluster: { name?: string; apiServerEndpoint?: string; certificateAuthority?: string; cidr?: string };
  labels: Labels;
  taints: Taint[];
}

interface BottlerocketSettings {
  settings?: {
    kubernetes?: {
      "cluster-name"?: string;
      "api-server"?: string;
      "cluster-certificate"?: string;
      "node-labels"?: Labels;
      "node-taints"?: Record<string, string | string[]>;
    };
  };
}

export function decodeUserData(base64 = ""): string {
  const bytes = Buffer.from(base64, "base64");
  return String(bytes[0] === 0x1f ? gunzipSync(bytes) : bytes);
}

/** The parts of a MIME multipart document, or undefined for any other text. */
export function mimeParts(text: string): { headers: string; body: string }[] | undefined {
  const [head = ""] = text.split(/\r?\n\r?\n/);
  const boundary = head.match(/^content-type:\s*multipart\/mixed;\s*boundary="?([^"\r\n]+)/im)?.[1];
  if (!boundary) return undefined;
  const parts = text.replaceAll("\r\n", "\n").split(`\n--${boundary}`).slice(1, -1);
  return parts.map((part) => {
    const [headers = "", ...rest] = part.split("\n\n");
    const body = rest.join("\n\n");
    return { headers, body: /^content-transfer-encoding:\s*base64/im.test(headers) ? decodeUserData(body) : body };
  });
}

function taintOf(text: string): Taint {
  const [, key, value, effect] = text.match(/^([^=:]+)(?:=([^:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/) ?? [];
  if (!key || !effect) throw new Error(`invalid taint spec: ${text}`);
  return { key, value, effect };
}

/** Reads user data as nodeadm does: later NodeConfig parts win, and kubelet flags add up. Throws on bad text. */
export function readNodeadm(text: string): Bootstrap {
  const documents = mimeParts(text)
    ?.filter(({ headers }) => /^content-type:\s*application\/node\.eks\.aws/im.test(headers))
    .map(({ body }) => body);
  const specs = (documents ?? [text]).flatMap((document) => decodeNodeConfig(document) ?? []);
  // nodeadm joins the flags with spaces into one systemd variable.
  const flags = specs.flatMap(({ kubelet }) => kubelet?.flags ?? []).join(" ");
  const valuesOf = (flag: string): string[] =>
    [...flags.matchAll(new RegExp(`--${flag}[= ]["']?([^\\s"']*)`, "g"))]
      .flatMap(([, list = ""]) => list.split(","))
      .filter(Boolean);
  return {
    cluster: Object.assign({}, ...specs.map(({ cluster }) => cluster)),
    labels: Object.fromEntries(valuesOf("node-labels").map((pair) => [pair.split("=")[0], pair.split("=")[1] ?? ""])),
    taints: [
      ...valuesOf("register-with-taints").map(taintOf),
      ...specs.flatMap(({ kubelet }) => kubelet?.config?.registerWithTaints ?? []),
    ],
  };
}

/** TOML's four kinds of string, and its comments. */
const STRINGS_AND_COMMENTS = /"""(?:\\.|[^\\])*?"""|'''.*?'''|"(?:\\.|[^"\\])*"|'[^']*'|#[^\n]*/gs;

function hasUnmergeableValue(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  const kinds = Array.isArray(value) ? value.map((item) => (Array.isArray(item) ? "array" : typeof item)) : [];
  if (new Set(kinds).size > 1) return true;
  return Object.entries(value).some(([key, item]) => key.includes('"') || hasUnmergeableValue(item));
}

/** Whether EKS can merge a managed group's TOML with its own. Its guide to launch templates lists what it cannot. */
export function isMergeableToml(text: string): boolean {
  const strings = text.match(STRINGS_AND_COMMENTS)?.filter((found) => found.startsWith('"')) ?? [];
  const escapesQuote = strings.some((found) => found.replaceAll("\\\\", "").includes('\\"'));
  // With the strings and the values that are arrays emptied, only a header starts a line with a bracket.
  let outline = text.replace(STRINGS_AND_COMMENTS, (found) => (found.startsWith("#") ? "" : '""'));
  const innermostArray = /(=\s*(?:\[[^[\]]*)*)\[[^[\]]*\]/;
  while (innermostArray.test(outline)) outline = outline.replace(innermostArray, "$1()");
  if (escapesQuote || /^\s*\[.*"/m.test(outline)) return false;
  try {
    return !hasUnmergeableValue(parseToml(text, { integersAsBigInt: true }));
  } catch {
    return false;
  }
}

/** Throws on bad text. */
export function readBottlerocket(text: string): Bootstrap {
  const settings = (parseToml(text) as BottlerocketSettings).settings?.kubernetes ?? {};
  return {
    cluster: {
      name: settings["cluster-name"],
      apiServerEndpoint: settings["api-server"],
      certificateAuthority: settings["cluster-certificate"],
    },
    labels: { ...settings["node-labels"] },
    taints: Object.entries(settings["node-taints"] ?? {}).flatMap(([key, values]) =>
      [values].flat().map((value) => taintOf(`${key}=${value}`)),
    ),
  };
}
