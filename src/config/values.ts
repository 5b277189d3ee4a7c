import * as z from "zod";
import type { Tree } from "./document.ts";
import type { Data, Finding, Path } from "./finding.ts";
import { childOf, formOf, type Schema } from "./shape.ts";

type Scalar = Extract<Tree, { kind: "scalar" }>;

const YES = /^(true|yes|on)$/i;
const NO = /^(false|no|off)$/i;

/** Enough of a value to tell which of a union's forms it is. */
function outline(tree: Tree): unknown {
  if (tree.kind !== "map") return tree.kind === "list" ? [] : tree.text;
  const type = tree.entries.get("type");
  return { type: type?.kind === "scalar" ? type.text : undefined };
}

const isBlank = (tree: Tree): boolean => tree.kind === "scalar" && tree.value === null;

/** Where no schema says what a value should be, some spellings have two readings. */
function ambiguity({ value, text, plain }: Scalar): string | undefined {
  if (!plain) return undefined;
  if (typeof value === "string" && (YES.test(text) || NO.test(text))) return "true or false";
  const isOdd = (number: number) => /^[-+]?0\d/.test(text) || !(Math.abs(number) <= Number.MAX_SAFE_INTEGER);
  return typeof value === "number" && isOdd(value) ? "a plain decimal number" : undefined;
}

/**
 * Reads each value as the kind that its setting takes, not as YAML would guess: `1.30` stays 1.30, an account id keeps
 * its zeros, `yes` is true, and one item stands for a list of one.
 */
export function readValues(
  root: Tree,
  rootSchema: Schema,
  { blankIsUnset = false } = {},
): { data: Data; findings: Finding[] } {
  const findings: Finding[] = [];

  function scalar(tree: Scalar, form: Schema, path: Path): unknown {
    const { value, text } = tree;
    if (tree.plain && /^[“”„‘’].*[“”‘’]$/s.test(text)) {
      findings.push({ path, message: "is in curly quotes", hint: 'Type straight ones: ".' });
      return text.slice(1, -1);
    }
    if (form instanceof z.ZodString || form instanceof z.ZodEnum) return text;
    if (form instanceof z.ZodBoolean) return YES.test(text) || (NO.test(text) ? false : value);
    if (form instanceof z.ZodNumber || form instanceof z.ZodLiteral) return /^\d+$/.test(text) ? Number(text) : value;
    const other = form instanceof z.ZodUnknown && ambiguity(tree);
    if (other) findings.push({ path, message: `is ambiguous: ${text}`, hint: `Put it in quotes, or write ${other}.` });
    return value;
  }

  function read(tree: Tree, schema: Schema, path: Path, parent?: Schema): unknown {
    const form = formOf(schema, outline(tree));
    const isEmpty = isBlank(tree) || (tree.kind === "scalar" && tree.text === "");
    if (blankIsUnset && isEmpty && parent instanceof z.ZodObject) return undefined;
    if (isBlank(tree)) {
      if (form instanceof z.ZodString && parent instanceof z.ZodRecord) return "";
      // An empty section says nothing. An empty limit, id or choice may be a slip that would widen or remake something.
      const isSection = form instanceof z.ZodObject || form instanceof z.ZodRecord;
      const isList = form instanceof z.ZodArray && form.safeParse([]).success;
      return parent instanceof z.ZodObject && (isSection || isList) ? undefined : null;
    }
    if (form instanceof z.ZodArray && tree.kind === "scalar") return [read(tree, form.element, [...path, 0])];
    if (tree.kind === "scalar") return scalar(tree, form, path);
    if (tree.kind === "list") {
      return tree.items.map((item, index) => read(item, childOf(form, index), [...path, index], form));
    }
    const entries = [...tree.entries]
      .filter(
        ([key]) => path.length > 0 || !(form instanceof z.ZodObject) || !(key === "$schema" || key.startsWith("x-")),
      )
      .map(([key, item]) => [key, read(item, childOf(form, key), [...path, key], form)]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }

  return { data: read(root, rootSchema, []) as Data, findings };
}
