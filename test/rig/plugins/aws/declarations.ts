import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

// Pulumi's name for a field, and whether it shows a list as one value, follow from its history as much as from rules.
// The SDK's declarations are the record of both.

export const SDK = dirname(createRequire(import.meta.url).resolve("@pulumi/aws/package.json"));

/** A declared type's properties, each with the text of its type. */
export type Members = Map<string, string>;

/** The interfaces of a file, by their names with any namespace. */
function interfacesOf(file: string): Map<string, Members> {
  const interfaces = new Map<string, Members>();
  let namespace = "";
  let members: Members | undefined;
  let indent = "";
  // A map's type spans three lines.
  const text = readFileSync(join(SDK, file), "utf8").replace(/\{\n\s*\[key: string\]: (.*);\n\s*\}/g, "Map<$1>");
  for (const line of text.split("\n")) {
    const [, opened] = line.match(/^export declare namespace (\w+) \{/) ?? [];
    const [, outer = "", name] = line.match(/^( *)(?:export )?interface (\w+) /) ?? [];
    const [, inner, key, type = ""] = line.match(/^( +)(?:readonly )?(\w+)\??: (.*);$/) ?? [];
    if (opened) namespace = `${opened}.`;
    else if (name) {
      members = new Map();
      indent = `${outer}    `;
      interfaces.set(outer ? namespace + name : name, members);
    } else if (line.startsWith("}")) members = undefined;
    else if (key && inner === indent) members?.set(key, type);
  }
  return interfaces;
}

export interface Declared {
  token: string;
  module: string;
  /** The class or function, less any `get`. */
  member: string;
  isFunction: boolean;
  members: Members;
}

/** The resources and functions of one of the SDK's modules. */
export function declaredIn(module: string): Declared[] {
  const folder = module === "index" ? "." : module;
  return readdirSync(join(SDK, folder)).flatMap((file) => {
    if (!file.endsWith(".d.ts")) return [];
    const code = readFileSync(join(SDK, folder, file.replace(/d\.ts$/, "js")), "utf8");
    const [, token, name] = code.match(/(?:__pulumiType = '|\.invoke\(")(aws:\w+\/\w+:(\w+))/) ?? [];
    if (!token || !name) return [];
    const member = name.replace(/^get/, "");
    const isFunction = member !== name;
    const members = interfacesOf(join(folder, file)).get(isFunction ? `Get${member}Result` : `${member}State`);
    return members ? [{ token, module, member, isFunction, members }] : [];
  });
}

export const providerMembers = (): Members => interfacesOf("provider.d.ts").get("ProviderArgs") ?? new Map();

/** Returns a function from a property's type to the properties of the object type that it mentions. */
export function nestedTypes(): (type: string) => Members {
  const sides = { inputs: interfacesOf("types/input.d.ts"), outputs: interfacesOf("types/output.d.ts") };
  return (type) => {
    const [, side, name = ""] = type.match(/\b(inputs|outputs)\.([\w.]+)/) ?? [];
    return sides[side as keyof typeof sides]?.get(name) ?? new Map();
  };
}
