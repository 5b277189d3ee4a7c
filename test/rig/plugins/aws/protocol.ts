import { fromJSON, type ServiceDefinition } from "@grpc/proto-loader";

// The part of Terraform's plugin protocol 5 that the adapter speaks. Only field numbers matter on the wire.

export interface Packed {
  msgpack?: Uint8Array;
}
export interface AttributePath {
  steps: { attribute?: string; key?: string; index?: number }[];
}
export interface Diagnostic {
  /** 1 is an error, 2 a warning. */
  severity: number;
  summary: string;
  detail?: string;
  path?: AttributePath;
}
export interface Attribute {
  name: string;
  /** A cty type as JSON. */
  type: Buffer;
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  sensitive?: boolean;
  deprecated?: boolean;
}
export interface Block {
  attributes: Attribute[];
  /** Nesting 1 is a single object, 2 a list, 3 a set. */
  blocks: { name: string; block: Block; nesting: number; minItems?: number }[];
}
export interface Schema {
  version?: number;
  block: Block;
}
export interface Stored {
  state?: Packed;
  private?: Buffer;
}
interface Typed {
  type: string;
  config: Packed;
}
interface Change extends Typed {
  prior: Packed;
  next?: Packed;
  private?: Buffer;
}

/** Each method's request and, less its diagnostics, response. */
export interface Methods {
  GetSchema: [object, { provider: Schema; resources: Record<string, Schema>; data: Record<string, Schema> }];
  Configure: [{ terraformVersion: string; config: Packed }, object];
  ValidateResourceTypeConfig: [Typed, object];
  ValidateDataSourceConfig: [Typed, object];
  ReadResource: [Stored & { type: string }, Stored];
  PlanResourceChange: [Change, Stored & { replace: AttributePath[] }];
  ApplyResourceChange: [Change, Stored];
  ImportResourceState: [{ type: string; id: string }, { imported: (Stored & { type: string })[] }];
  ReadDataSource: [Typed, Stored];
}

/** Each field as `name: "NUMBER TYPE"`, where the type may be `T[]` or, for a map from strings, `T{}`. */
const MESSAGES: Record<string, Record<string, string>> = {
  Empty: {},
  Packed: { msgpack: "1 bytes" },
  Step: { attribute: "1 string", key: "2 string", index: "3 int64" },
  Path: { steps: "1 Step[]" },
  Diagnostic: { severity: "1 int32", summary: "2 string", detail: "3 string", path: "4 Path" },
  Diagnostics: { diagnostics: "1 Diagnostic[]" },
  Attribute: {
    name: "1 string",
    type: "2 bytes",
    required: "4 bool",
    optional: "5 bool",
    computed: "6 bool",
    sensitive: "7 bool",
    deprecated: "9 bool",
  },
  Nested: { name: "1 string", block: "2 Block", nesting: "3 int32", minItems: "4 int64" },
  Block: { attributes: "2 Attribute[]", blocks: "3 Nested[]" },
  Schema: { version: "1 int64", block: "2 Block" },
  Schemas: { provider: "1 Schema", resources: "2 Schema{}", data: "3 Schema{}", diagnostics: "4 Diagnostic[]" },
  Settings: { terraformVersion: "1 string", config: "2 Packed" },
  Typed: { type: "1 string", config: "2 Packed" },
  Stored: { type: "1 string", state: "2 Packed", private: "3 bytes" },
  Read: { state: "1 Packed", diagnostics: "2 Diagnostic[]", private: "3 bytes" },
  Change: { type: "1 string", prior: "2 Packed", next: "3 Packed", config: "4 Packed", private: "5 bytes" },
  Planned: { state: "1 Packed", replace: "2 Path[]", private: "3 bytes", diagnostics: "4 Diagnostic[]" },
  Applied: { state: "1 Packed", private: "2 bytes", diagnostics: "3 Diagnostic[]" },
  Import: { type: "1 string", id: "2 string" },
  Imported: { imported: "1 Stored[]", diagnostics: "2 Diagnostic[]" },
};

const METHODS: Record<keyof Methods, { requestType: string; responseType: string }> = {
  GetSchema: { requestType: "Empty", responseType: "Schemas" },
  Configure: { requestType: "Settings", responseType: "Diagnostics" },
  ValidateResourceTypeConfig: { requestType: "Typed", responseType: "Diagnostics" },
  ValidateDataSourceConfig: { requestType: "Typed", responseType: "Diagnostics" },
  ReadResource: { requestType: "Stored", responseType: "Read" },
  PlanResourceChange: { requestType: "Change", responseType: "Planned" },
  ApplyResourceChange: { requestType: "Change", responseType: "Applied" },
  ImportResourceState: { requestType: "Import", responseType: "Imported" },
  ReadDataSource: { requestType: "Typed", responseType: "Read" },
};

function field(text: string): object {
  const [, id, type, many] = text.match(/^(\d+) (\w+)(.*)$/) ?? [];
  return {
    id: Number(id),
    type,
    ...(many === "[]" && { rule: "repeated" }),
    ...(many === "{}" && { keyType: "string" }),
  };
}

export function providerService(): ServiceDefinition {
  const messages = Object.entries(MESSAGES).map(([name, fields]) => [
    name,
    { fields: Object.fromEntries(Object.entries(fields).map(([key, text]) => [key, field(text)])) },
  ]);
  const nested = { ...Object.fromEntries(messages), Provider: { methods: METHODS } };
  const definitions = fromJSON({ nested: { tfplugin5: { nested } } }, { longs: Number, arrays: true });
  return definitions["tfplugin5.Provider"] as ServiceDefinition;
}
