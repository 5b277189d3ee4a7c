import { parse as parseToml } from "smol-toml";
import { parseDocument, visit } from "yaml";
import type { Taint } from "../kube/objects.ts";

export interface NodeConfigSpec {
  cluster?: { name?: string; apiServerEndpoint?: string; certificateAuthority?: string; cidr?: string };
  containerd?: { config?: string };
  kubelet?: { flags?: string[]; config?: { registerWithTaints?: Taint[] } };
}

/** A scalar's `typeof`, a list of one type, or a map. In a map, `*` stands for every key. */
type GoType = "string" | "boolean" | [GoType] | { [key: string]: GoType };

/** From nodeadm/crds in awslabs/amazon-eks-ami. nodeadm passes over keys that it does not know. */
const SPEC: GoType = {
  cluster: {
    name: "string",
    apiServerEndpoint: "string",
    certificateAuthority: "string",
    cidr: "string",
    id: "string",
    enableOutpost: "boolean",
  },
  containerd: { config: "string", baseRuntimeSpec: {} },
  featureGates: { "*": "boolean" },
  instance: {
    environment: { "*": { "*": "string" } },
    localStorage: { strategy: "string", mountPath: "string", disabledMounts: ["string"] },
    network: { nameservers: ["string"], domains: ["string"] },
  },
  kubelet: { config: {}, flags: ["string"], maxPodsExpression: "string" },
};

const kindOf = (value: unknown): string => (Array.isArray(value) ? "array" : typeof value);

function checkType(value: unknown, type: GoType | undefined, path: string): void {
  if (value === null || value === undefined || type === undefined) return;
  const wanted = typeof type === "string" ? type : kindOf(type);
  if (kindOf(value) !== wanted) throw new Error(`cannot unmarshal ${kindOf(value)} into ${path} of type ${wanted}`);
  if (typeof type === "string") return;
  for (const [key, item] of Object.entries(value)) {
    checkType(item, Array.isArray(type) ? type[0] : (type[key] ?? type["*"]), `${path}.${key}`);
  }
}

/** An unquoted value as go-yaml v2 reads it. */
function resolvePlain(text: string): unknown {
  if (/^(|~|null|Null|NULL)$/.test(text)) return null;
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(text)) return true;
  if (/^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(text)) return false;
  if (text.startsWith("_")) return text;
  const [, sign, digits] = /^([-+]?)([\d.][\w.+-]*)$/.exec(text.replaceAll("_", "")) ?? [];
  // JavaScript reads the same prefixes of a base as Go does.
  const number = Number(digits);
  return Number.isFinite(number) ? (sign === "-" ? -number : number) : text;
}

/** The spec of a NodeConfig, or undefined for any other document. Throws where nodeadm would give up. */
export function decodeNodeConfig(text: string): NodeConfigSpec | undefined {
  const document = parseDocument(text, { schema: "failsafe" });
  if (document.errors[0]) throw document.errors[0];
  visit(document, {
    Scalar(key, scalar) {
      if (key !== "key" && scalar.type === "PLAIN") scalar.value = resolvePlain(String(scalar.value));
    },
  });
  const config = document.toJS();
  if (config?.kind !== "NodeConfig" || config.apiVersion !== "node.eks.aws/v1alpha1") return undefined;
  checkType(config.spec, SPEC, "spec");
  const spec: NodeConfigSpec = config.spec ?? {};
  parseToml(spec.containerd?.config ?? "", { integersAsBigInt: true });
  return spec;
}
