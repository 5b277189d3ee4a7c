import { Output } from "@pulumi/pulumi";
import { programs } from "../programs/index.ts";
import type { Exchange, Inputs, StackName } from "../programs/inputs.ts";

/** A copy that fills in as outputs resolve. Those that a preview cannot know stay out. */
function mirror(tree: object): object {
  const copy: Record<string, unknown> = Array.isArray(tree) ? ([] as never) : {};
  for (const [key, value] of Object.entries(tree)) {
    if (Output.isInstance(value)) value.apply((known) => Object.assign(copy, { [key]: known }));
    else copy[key] = value && typeof value === "object" ? mirror(value) : value;
  }
  return copy;
}

/** A stack's program with its inputs in a closure, and its outputs as plain values once it has run. */
export function inlineProgram(
  stack: StackName,
  input: Inputs[StackName],
  exchange: Exchange,
): { run(): Promise<object>; outputs(): unknown } {
  let outputs: object | undefined;
  return {
    async run() {
      const result = programs[stack](input as never, exchange);
      outputs = mirror(result);
      return result;
    },
    outputs: () => outputs,
  };
}
