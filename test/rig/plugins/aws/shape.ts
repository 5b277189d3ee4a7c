import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A Terraform type, attribute or block alike, with what Pulumi makes of it. */
export type Shape =
  | { kind: "string" | "number" | "bool" }
  | { kind: "map"; each: Shape }
  /** `single`: Pulumi shows the one element in place of the list. */
  | { kind: "list" | "set"; each: Shape; single: boolean }
  | ObjectShape;

export interface ObjectShape {
  kind: "object";
  fields: Field[];
}

export interface Field {
  terraform: string;
  pulumi: string;
  shape: Shape;
  block?: boolean;
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
  deprecated?: boolean;
}

/** A resource, a data source or the provider's settings. */
export interface Schema extends ObjectShape {
  type: string;
  version: number;
  /** Written with the plugin framework, not SDKv2. The bridge has separate code, and rules, for each. */
  framework: boolean;
}

export const PROVIDER = "pulumi:providers:aws";

export const schemaFile = (folder: string, token: string): string => join(folder, `${encodeURIComponent(token)}.json`);

export function schemaReader(folder: string): (token: string) => Schema {
  const read = new Map<string, Schema>();
  return (token) => {
    const file = schemaFile(folder, token);
    if (!read.has(token) && !existsSync(file)) throw new Error(`the rig's aws plugin does not serve ${token}`);
    const schema: Schema = read.get(token) ?? JSON.parse(readFileSync(file, "utf8"));
    read.set(token, schema);
    return schema;
  };
}

/** The shape of the value as Pulumi shows it. */
export const shown = (shape: Shape): Shape => ("single" in shape && shape.single ? shape.each : shape);

export const fieldNamed = (shape: ObjectShape, name: string): Field | undefined =>
  shape.fields.find((field) => field.pulumi === name);
