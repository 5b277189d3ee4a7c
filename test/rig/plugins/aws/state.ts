import { OUTPUT_DEFAULTS, STATE_DEFAULTS } from "./overlays.ts";
import type { Stored } from "./protocol.ts";
import type { Schema } from "./shape.ts";
import { type Bag, toPulumi, toTerraform, UNKNOWN, unpack, withoutNulls } from "./values.ts";

// Pulumi stores only outputs. Terraform's state is rebuilt from them, and its private data from the output `__meta`.

export interface State {
  value: Bag;
  private?: Buffer;
}

export function stateOf(schema: Schema, id: string, outputs: Bag): State {
  const assumed = { ...(!schema.framework && { id }), ...STATE_DEFAULTS[schema.type] };
  const value = toTerraform({ ...assumed, ...withoutNulls(outputs) }, schema) as Bag;
  if (typeof outputs.__meta !== "string") return { value };
  const data = schema.framework
    ? Buffer.from(JSON.parse(outputs.__meta).private_state ?? "", "base64")
    : Buffer.from(outputs.__meta);
  return { value, private: data };
}

export function stateIn(reply: Stored): State | undefined {
  const value = unpack(reply.state);
  return value ? { value, private: reply.private } : undefined;
}

export function outputsOf(schema: Schema, state: State): Bag {
  const outputs = toPulumi(state.value, schema) as Bag;
  if (!schema.framework) delete outputs.timeouts;
  for (const [name, value] of Object.entries(OUTPUT_DEFAULTS[schema.type] ?? {})) outputs[name] ??= value;
  const meta = schema.framework
    ? JSON.stringify({
        private_state: state.private?.toString("base64") || undefined,
        schema_version: `${schema.version}`,
      })
    : state.private?.toString();
  return !meta || meta === "null" || meta === '{"schema_version":"0"}' ? outputs : { ...outputs, __meta: meta };
}

export function idOf({ value }: State): string {
  const id = value.id ?? value.arn;
  return typeof id === "string" && id !== UNKNOWN ? id : "";
}
