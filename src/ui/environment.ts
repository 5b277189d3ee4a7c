import { Refusal } from "../model/errors.ts";
import { FLAGS, longName, TYPED_ONLY, takesValue, variableName } from "./flags.ts";
import type { Flags } from "./invocation.ts";

export const isOn = (value = ""): boolean => /^(1|true|yes)$/i.test(value);

function readSwitch(variable: string, value: string): boolean {
  if (isOn(value) || /^(0|false|no)$/i.test(value)) return isOn(value);
  throw new Refusal("usage", `${variable} is "${value}", which is neither true nor false.`, {
    hint: "Set it to true or false, or unset it.",
  });
}

/** The typed flags over the EKS_INSTALL_* variables. An empty variable is an unset one, as CI systems leave them. */
export function withVariables(
  typed: Flags,
  keys: (keyof Flags)[],
  env: NodeJS.ProcessEnv,
): { flags: Flags; warnings: string[] } {
  const fromVariables: Record<string, unknown> = {};
  const warnings: string[] = [];
  for (const key of keys) {
    const variable = variableName(key);
    const value = env[variable];
    if (!value || typed[key] !== undefined) continue;
    if (TYPED_ONLY.includes(key)) {
      warnings.push(`${variable} is ignored: ${longName(key)} counts only on the command line.`);
    } else if (FLAGS[key].repeatable) {
      fromVariables[key] = value.split(",");
    } else {
      fromVariables[key] = takesValue(key) ? value : readSwitch(variable, value);
    }
  }
  return { flags: { ...fromVariables, ...typed }, warnings };
}

export function wantsColour(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return !["0", "false"].includes(env.FORCE_COLOR);
  return Boolean(stream.isTTY) && env.TERM !== "dumb";
}
