import { decode, ExtData, encode } from "@msgpack/msgpack";
import type { Packed } from "./protocol.ts";
import { fieldNamed, type ObjectShape, type Shape } from "./shape.ts";

/** A value of either side. Both write "not known yet" as UNKNOWN, which is Pulumi's way. */
export type Value = null | string | number | boolean | Value[] | Bag;
export interface Bag {
  [key: string]: Value;
}

export const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";

export const isBag = (value: unknown): value is Bag =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const mapBag = <T>(bag: Bag, change: (value: Value, key: string) => T): Record<string, T> =>
  Object.fromEntries(Object.entries(bag).map(([key, value]) => [key, change(value, key)]));

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((each) => mapLeaves(each, change));
  return isBag(value) && !(value instanceof ExtData) ? mapBag(value, (each) => mapLeaves(each, change)) : change(value);
}

export const pack = (value: Value): Packed => ({
  msgpack: encode(mapLeaves(value, (leaf) => (leaf === UNKNOWN ? new ExtData(0, new Uint8Array(1)) : leaf))),
});

export const unpack = (packed?: Packed): Bag | null =>
  packed?.msgpack?.length
    ? (mapLeaves(decode(packed.msgpack), (leaf) => (leaf instanceof ExtData ? UNKNOWN : leaf)) as Bag | null)
    : null;

/** Inputs that fit no field, or not its type, each as a sentence. */
export function misfits(value: Value, shape: Shape, path = ""): string[] {
  if (value === null || value === UNKNOWN) return [];
  const expected = (what: string): string[] => [`${path}: expected ${what}, got ${JSON.stringify(value)}`];
  switch (shape.kind) {
    case "object":
    case "map":
      if (!isBag(value)) return expected("an object");
      return Object.entries(value).flatMap(([key, each]) => {
        const inner = shape.kind === "map" ? shape.each : fieldNamed(shape as ObjectShape, key)?.shape;
        const at = path ? `${path}.${key}` : key;
        if (inner) return misfits(each, inner, at);
        return key.startsWith("__") || each === null ? [] : [`${at}: terraform-provider-aws has no such argument`];
      });
    case "list":
    case "set":
      if (shape.single) return misfits(value, shape.each, path);
      if (!Array.isArray(value)) return expected("a list");
      return value.flatMap((each, index) => misfits(each, shape.each, `${path}[${index}]`));
    case "string":
      // Policy documents may be given as objects.
      return typeof value !== "object" || /policy$/i.test(path) ? [] : expected("a string");
    case "number":
      return typeof value !== "object" && !Number.isNaN(Number(value)) ? [] : expected("a number");
    case "bool":
      return /^(true|false)$/.test(String(value)) ? [] : expected("a boolean");
  }
}

export function toTerraform(value: Value | undefined, shape: Shape): Value {
  if (value === undefined || value === null) return null;
  if (value === UNKNOWN) return value;
  switch (shape.kind) {
    case "object":
      return Object.fromEntries(
        shape.fields.map((field) => {
          const absent = field.block && field.shape.kind !== "object" ? [] : null;
          return [field.terraform, toTerraform((value as Bag)[field.pulumi], field.shape) ?? absent];
        }),
      );
    case "map":
      return mapBag(withoutNulls(value as Bag), (each) => toTerraform(each, shape.each));
    case "list":
    case "set":
      return (shape.single ? [value] : (value as Value[])).map((each) => toTerraform(each, shape.each));
    case "string":
      if (typeof value !== "object") return String(value);
      return JSON.stringify(value).includes(UNKNOWN) ? UNKNOWN : JSON.stringify(value);
    case "number":
      return Number(value);
    case "bool":
      return String(value) === "true";
  }
}

export function toPulumi(value: Value | undefined, shape: Shape): Value {
  if (value === undefined || value === null) return null;
  if (value === UNKNOWN) return value;
  switch (shape.kind) {
    case "object":
      return Object.fromEntries(
        shape.fields.map((field) => [field.pulumi, toPulumi((value as Bag)[field.terraform], field.shape)]),
      );
    case "map":
      return mapBag(value as Bag, (each) => toPulumi(each, shape.each));
    case "list":
    case "set": {
      const elements = (value as Value[]).map((each) => toPulumi(each, shape.each));
      return shape.single ? (elements[0] ?? null) : elements;
    }
    default:
      return value;
  }
}

export const withoutNulls = (bag: Bag): Bag => Object.fromEntries(Object.entries(bag).filter(([, v]) => v !== null));

/** Marks the fields that the provider calls sensitive. The engine itself keeps secret what went in as a secret. */
export function withSecrets(properties: Bag, shape: ObjectShape): Bag {
  return mapBag(properties, (value, name) =>
    fieldNamed(shape, name)?.sensitive && value !== UNKNOWN
      ? { "4dabf18193072939515e22adb298388d": "1b47061264138c4ac30d75fd1eb44270", value }
      : value,
  );
}

/** A text that is the same for equal Terraform values: a set has no order. */
export function fingerprint(value: Value | undefined, shape: Shape): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value ?? null);
  if (shape.kind === "object") {
    return `{${shape.fields.map((field) => fingerprint((value as Bag)[field.terraform], field.shape))}}`;
  }
  if (!("each" in shape)) return JSON.stringify(value);
  const parts = Object.entries(value).map(
    ([key, each]) => `${shape.kind === "set" ? "" : JSON.stringify(key)}:${fingerprint(each, shape.each)}`,
  );
  // Pulumi shows an empty list of at most one as null, so state cannot tell them apart.
  return parts.length === 0 && "single" in shape && shape.single ? "null" : `[${parts.sort()}]`;
}
