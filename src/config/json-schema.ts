import * as z from "zod";
import { configSchema } from "../model/config.ts";

/** The JSON Schema of a config file, for editors. */
export function jsonSchema(): z.core.JSONSchema.BaseSchema {
  const schema = z.toJSONSchema(configSchema, { io: "input", target: "draft-7" });
  return { ...schema, title: "eks-install config", patternProperties: { "^(x-|\\$schema$)": {} } };
}

export const jsonSchemaText = (): string => `${JSON.stringify(jsonSchema(), null, 2)}\n`;
