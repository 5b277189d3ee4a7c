import { Output } from "@pulumi/pulumi";
import { programs } from "../programs/index.ts";
import type { Exchange, StackName } from "../programs/inputs.ts";
import type { Operation } from "./protocol.ts";
import { holdDeletes, omitSourcePositions, waitForRegistrations } from "./sdk-workarounds.ts";

omitSourcePositions();

/** A copy that fills in as outputs resolve. Those that a preview cannot know stay out. */
function mirror(tree: object): object {
  const copy: Record<string, unknown> = Array.isArray(tree) ? ([] as never) : {};
  for (const [key, value] of Object.entries(tree)) {
    if (Output.isInstance(value)) value.apply((known) => Object.assign(copy, { [key]: known }));
    else copy[key] = value && typeof value === "object" ? mirror(value) : value;
  }
  return copy;
}

interface InlineProgram {
  run(): Promise<object>;
  /** As plain values, once it has run. */
  outputs(): unknown;
}

export function inlineProgram(
  stack: StackName,
  { input, withoutDeletes }: Operation,
  exchange: Exchange,
): InlineProgram {
  let outputs: object | undefined;
  return {
    async run() {
      const result = programs[stack](input as never, exchange);
      outputs = mirror(result);
      await waitForRegistrations();
      if (withoutDeletes) holdDeletes();
      return result;
    },
    outputs: () => outputs,
  };
}
