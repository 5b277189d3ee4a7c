import { Ajv, type ErrorObject, type ValidateFunction } from "ajv";
import { nearest } from "../resolve/context.ts";

function describe({ instancePath, keyword, params, message, parentSchema, data }: ErrorObject): [string, string?] {
  const path = `values${instancePath.replaceAll("/", ".")}`;
  if (keyword === "additionalProperties") {
    const key = String(params.additionalProperty);
    return [`${path} has no key "${key}"`, nearest(key, Object.keys(parentSchema?.properties ?? {}))];
  }
  if (keyword === "enum")
    return [`${path} cannot be ${JSON.stringify(data)}`, nearest(String(data), params.allowedValues.map(String))];
  const needsQuotes = keyword === "type" && params.type === "string" && typeof data !== "object";
  return [`${path} ${message}`, needsQuotes ? `Put it in quotes: "${data}".` : undefined];
}

function compile(schema: string): ValidateFunction | undefined {
  // The add-ons' schemas name several drafts and have keywords of their own.
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    strict: false,
    logger: false,
    validateSchema: false,
    validateFormats: false,
    unicodeRegExp: false,
  });
  try {
    return ajv.compile(JSON.parse(schema));
  } catch {
    return undefined;
  }
}

/** What is wrong with an add-on's values, each perhaps with a remedy. Undefined if the schema cannot be used. */
export function schemaFaults(schema: string, values: unknown): [string, string?][] | undefined {
  const validate = compile(schema);
  return validate && (validate(values) ? [] : (validate.errors ?? []).map(describe));
}
