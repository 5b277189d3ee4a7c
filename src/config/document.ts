import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type Node,
  parseAllDocuments,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { type Problem, Refusal } from "../model/errors.ts";
import { clip, type Path } from "./finding.ts";

/** Room for EKS's 3000 access entries in eksctl's form. `values` counts what aliases repeat, too. */
export const LIMITS = { bytes: 1024 * 1024, depth: 40, values: 100_000 };

/** A file's content with aliases and merge keys resolved. `at` is an offset: of its key, for a map's entry. */
export type Tree = { at: number } & (
  | { kind: "scalar"; value: unknown; text: string; plain: boolean; range: [number, number] }
  | { kind: "list"; items: Tree[] }
  | { kind: "map"; entries: Map<string, Tree> }
);

export interface ConfigDocument {
  tree: Tree;
  /** Faults that leave the rest readable. */
  problems: Problem[];
  /** `file:line:column` of a setting, or of the nearest thing around it. */
  where(path: Path): string;
}

export const invalidConfig = (subject: string, problems: Problem[]): Refusal =>
  new Refusal(
    "invalid-config",
    `${subject} has ${problems.length === 1 ? "a problem" : `${problems.length} problems`}.`,
    {
      hint: "Mend what is listed and run the command again. docs/config.md describes every setting.",
      problems,
    },
  );

const SYNTAX_HINTS: Partial<Record<YAMLError["code"], string>> = {
  BAD_INDENT: "Line it up with the other keys or items of its level, and close any bracket above it.",
  BLOCK_AS_IMPLICIT_KEY: "Check the indentation, and put quotes around text that holds a colon and a space.",
  MULTILINE_IMPLICIT_KEY: "Write each setting as `key: value`, with a space after the colon.",
  BAD_DQ_ESCAPE: "Use single quotes around text with backslashes.",
  TAG_RESOLVE_FAILED: "Put quotes around text that starts with !.",
};

/** Names a slip on a line, such as what a word processor left, where the parser's own complaint would mislead. */
export function slipOn(line: string): string | undefined {
  if (line.startsWith("```")) return "Remove the ``` lines around the settings.";
  if (/^\s*\/[/*]/.test(line)) return "Start a comment with #.";
  if (/^[ -]*\w+ ?(:[\w"'[{]|=)/.test(line)) return "Write `key: value`, with a space after the colon.";
  if (/^ *[\u00a0\u2000-\u200b\u202f\u3000]|:[\u00a0\u202f]/.test(line)) {
    return "The line has a non-breaking or invisible space: type plain spaces in its place.";
  }
  return /[“”„‘’]/.test(line) ? "The line has curly quotes: type straight ones." : undefined;
}

/** The parser recurses, and is slow to give up on a long run of brackets or dashes. */
function plainlyTooDeep(text: string): boolean {
  let depth = 0;
  let onLine = 0;
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    else if (token === "-" || token === "?") onLine++;
    else if (token === "\n") onLine = 0;
    if (depth + onLine > 2 * LIMITS.depth) return true;
  }
  return false;
}

export function parseDocument(text: string, name: string): ConfigDocument {
  const lineCounter = new LineCounter();
  const problems: Problem[] = [];
  const position = (offset: number) => {
    const { line, col } = lineCounter.linePos(offset);
    return `${name}:${line || 1}:${line ? col : 1}`;
  };
  const report = (offset: number, message: string, hint: string) => {
    const problem = { where: position(offset), message, hint };
    if (problems.at(-1)?.where !== problem.where) problems.push(problem);
  };
  const stop = (offset: number, message: string, hint: string): never => {
    report(offset, message, hint);
    throw invalidConfig(name, problems);
  };
  if (plainlyTooDeep(text)) stop(0, TOO_DEEP, "Flatten it.");

  const all = parseAllDocuments(text, {
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
    merge: false,
    schema: "core",
    resolveKnownTags: false,
  });
  const lines = text.split("\n");
  const slipAt = (offset: number) => slipOn(lines[lineCounter.linePos(offset).line - 1] ?? "");
  const seen = new Set<number>();
  let slipped = false;
  for (const { pos, code, message } of all.flatMap((document) => [...document.errors, ...document.warnings])) {
    const [offset] = pos;
    const { line } = lineCounter.linePos(offset);
    if (seen.has(line) || seen.size >= 20) continue;
    if (code === "RESOURCE_EXHAUSTION") stop(offset, TOO_DEEP, "Flatten it.");
    const slip = code === "TAB_AS_INDENT" ? "Indent with spaces." : slipAt(offset);
    // After a slip the parser has lost its place, and complains of lines that are right.
    if (slipped && !slip) continue;
    slipped ||= slip !== undefined;
    seen.add(line);
    const hint = slip ?? SYNTAX_HINTS[code] ?? "Check the quotes, brackets and indentation here and just above.";
    report(offset, clip(message), hint);
  }
  if (problems.length) throw invalidConfig(name, problems);

  const [document, second] = all.filter(({ contents }) => contents && !(isScalar(contents) && contents.value === null));
  if (!document) return stop(0, "The file is empty", "A first line such as `name: prod` is enough.");
  if (second) stop(second.range[0], "A second document starts here", "Keep one cluster in a file: remove the `---`.");
  const tree = toTree(document, report, stop);
  if (tree.kind !== "map") {
    stop(tree.at, "The file must be a map of settings", slipAt(tree.at) ?? "Write each as `key: value`.");
  }
  return { tree, problems, where: (path) => position(offsetOf(tree, path)) };
}

const TOO_DEEP = `The file nests deeper than the limit of ${LIMITS.depth} levels`;
type Report<T> = (offset: number, message: string, hint: string) => T;

function toTree(document: Document, report: Report<void>, stop: Report<never>): Tree {
  const anchors = new Map<string, { tree: Tree; size: number; height: number }>();
  let size = 0;
  let deepest = 0;

  function entriesOf(map: YAMLMap, depth: number): Map<string, Tree> {
    const own = new Map<string, Tree>();
    const merged = new Map<string, Tree>();
    for (const pair of map.items) {
      const key = walk(pair.key, depth, map.range?.[0] ?? 0);
      const value = { ...walk(pair.value, depth, key.at), at: key.at };
      if (key.kind !== "scalar") {
        report(key.at, "A key must be text", "If this is a {{ template }}, fill it in first.");
      } else if (key.text === "<<" && key.plain) {
        for (const source of value.kind === "list" ? value.items : [value]) {
          if (source.kind !== "map") report(key.at, "<< merges only maps", "Point it at a map's anchor.");
          else for (const [name, item] of source.entries) if (!merged.has(name)) merged.set(name, item);
        }
      } else if (key.text === "__proto__") report(key.at, "__proto__ cannot be a key", "Rename it.");
      else if (own.has(key.text)) report(key.at, `${clip(key.text)} is given twice`, "Keep one, or merge the two.");
      else own.set(key.text, value);
    }
    return new Map([...merged, ...own]);
  }

  function build(node: Node | undefined, depth: number, at: number): Tree {
    if (isMap(node)) return { kind: "map", at, entries: entriesOf(node, depth + 1) };
    if (isSeq(node)) return { kind: "list", at, items: node.items.map((item) => walk(item, depth + 1, at)) };
    const { value = null, source = "", type = "PLAIN", range } = isScalar(node) ? node : {};
    return { kind: "scalar", at, value, text: source, plain: type === "PLAIN", range: [at, range?.[1] ?? at] };
  }

  function grow(at: number, values: number, depth: number): void {
    size += values;
    deepest = Math.max(deepest, depth);
    if (depth > LIMITS.depth) stop(at, TOO_DEEP, "Flatten it.");
    if (size > LIMITS.values) {
      stop(at, `The file holds more than the limit of ${LIMITS.values} values`, "Use fewer aliases of aliases.");
    }
  }

  function walk(item: unknown, depth: number, near: number): Tree {
    const node = isNode(item) ? item : undefined;
    const at = node?.range?.[0] ?? near;
    if (isAlias(node)) {
      const anchor =
        anchors.get(node.source) ??
        stop(
          at,
          `*${clip(node.source)} names no anchor that ends before it`,
          "Put quotes around text that starts with *.",
        );
      grow(at, anchor.size, depth + anchor.height);
      return { ...anchor.tree, at };
    }
    const before = { size, deepest };
    deepest = depth;
    // Long text weighs more, so that aliases cannot multiply it without bound either.
    grow(at, 1 + (isScalar(node) ? Math.floor((node.source?.length ?? 0) / 100) : 0), depth);
    const tree = build(node, depth, at);
    if (node?.anchor) anchors.set(node.anchor, { tree, size: size - before.size, height: deepest - depth });
    deepest = Math.max(deepest, before.deepest);
    return tree;
  }

  return walk(document.contents, 0, 0);
}

export function childTree(tree: Tree | undefined, key: string | number): Tree | undefined {
  if (tree?.kind === "map") return tree.entries.get(String(key));
  return tree?.kind === "list" ? tree.items[Number(key)] : undefined;
}

function offsetOf(tree: Tree, [key, ...rest]: Path): number {
  const child = key === undefined ? undefined : childTree(tree, key);
  return child ? offsetOf(child, rest) : tree.at;
}
