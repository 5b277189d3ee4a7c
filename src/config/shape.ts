import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { type Data, isMap, type Path } from "./finding.ts";

export type Schema = z.core.$ZodType;

function inner(schema: Schema): Schema | undefined {
  if (schema instanceof z.ZodPipe) return schema.in;
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault) {
    return schema.unwrap();
  }
  return undefined;
}

/** Of a union's forms, the one that a value is trying to be. */
export function branchOf({ options }: z.ZodUnion, value: unknown): number {
  const score = (option: Schema): number => {
    const form = formOf(option, value);
    if (form instanceof z.ZodObject) {
      if (!isMap(value)) return 0;
      return form.shape.type && z.safeParse(form.shape.type, value.type).success ? 3 : 2;
    }
    if (form instanceof z.ZodRecord) return isMap(value) ? 2 : 0;
    if (form instanceof z.ZodArray) return Array.isArray(value) ? 2 : 0;
    return typeof value === "object" ? 0 : 1;
  };
  const scores = options.map(score);
  return scores.indexOf(Math.max(...scores));
}

/** A schema without its defaults and alternatives. */
export function formOf(schema: Schema, value: unknown): Schema {
  const next = schema instanceof z.ZodUnion ? schema.options[branchOf(schema, value)] : inner(schema);
  return next ? formOf(next, value) : schema;
}

export function childOf(form: Schema, key: string | number): Schema {
  if (form instanceof z.ZodArray) return form.element;
  if (form instanceof z.ZodRecord) return form.valueType;
  if (form instanceof z.ZodObject && Object.hasOwn(form.shape, key)) return form.shape[key];
  return form instanceof z.ZodUnknown ? form : z.never();
}

export function schemaAt(schema: Schema, value: unknown, [key, ...rest]: Path): Schema {
  if (key === undefined) return schema;
  return schemaAt(childOf(formOf(schema, value), key), (value as Data | undefined)?.[key], rest);
}

/** The value without whatever the schema would fill in again. */
export function withoutDefaults(schema: Schema, value: unknown): unknown {
  const form = formOf(schema, value);
  if (form instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item) => withoutDefaults(form.element, item));
  }
  if (!(form instanceof z.ZodObject && isMap(value))) return structuredClone(value);
  return Object.fromEntries(
    Object.entries(value)
      .filter(([key, item]) => !isDeepStrictEqual(item, z.safeParse(childOf(form, key), undefined).data))
      .map(([key, item]) => [key, withoutDefaults(childOf(form, key), item)]),
  );
}

export const descriptionOf = (schema: Schema): string => z.globalRegistry.get(schema)?.description ?? "";
