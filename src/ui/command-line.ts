import { quote } from "shlex";
import { FLAGS, longName, takesValue } from "./flags.ts";
import type { Flags } from "./invocation.ts";

function words(key: keyof Flags, value: Flags[keyof Flags]): string[] {
  const name = longName(key);
  if (value === undefined || value === "") return [];
  if (value === false) {
    if (FLAGS[key].negation) return [`--no-${name.slice(2)}`];
    return name.startsWith("--no-") ? [name] : [];
  }
  if (!takesValue(key)) return name.startsWith("--no-") ? [] : [name];
  return [value].flat().flatMap((item) => [name, quote(String(item))]);
}

/** The line that runs `command` with these flags, ready to paste into a shell. */
export function commandLine(command: string, flags: Flags): string {
  const keys = Object.keys(FLAGS) as (keyof Flags)[];
  return ["npx eks-install", command, ...keys.flatMap((key) => words(key, flags[key]))].join(" ");
}
