import { freeMap } from "../../model/config/formats.ts";
import { Refusal } from "../../model/errors.ts";
import { parseDocument } from "../document.ts";
import { type Data, type Finding, isMap, type Path, startsWith } from "../finding.ts";
import { isSet } from "../rules/common.ts";
import { readValues } from "../values.ts";

/** A converted value that remembers which of eksctl's fields it came from, so that a fault is reported there. */
export class Traced {
  readonly value: unknown;
  readonly from: Path;

  constructor(value: unknown, from: Path) {
    this.value = value;
    this.from = from;
  }
}

/** Copies the fields of `source`, which stands at `at`, under our names. */
export const renamed = <T extends object>(
  source: T | undefined,
  at: Path,
  names: Record<string, keyof T & string>,
): Data =>
  Object.fromEntries(
    Object.entries(names)
      .filter(([, theirs]) => source?.[theirs] !== undefined)
      .map(([ours, theirs]) => [ours, new Traced(source?.[theirs], [...at, theirs])]),
  );

/** What a conversion has to say besides its result. */
export class Remarks {
  readonly findings: Finding[] = [];
  readonly notes = new Set<string>();

  refuse(path: Path, message: string, hint: string): undefined {
    this.findings.push({ path, message, hint });
  }

  /** Refuses each of `keys` that `source`, which stands at `at`, gives. `why` follows "has no effect". */
  refuseIdle<T extends object>(
    source: T | undefined,
    at: Path,
    keys: (keyof T & string)[],
    why: string,
    hint: string,
  ): void {
    for (const key of keys) if (isSet(source?.[key])) this.refuse([...at, key], `has no effect ${why}`, hint);
  }

  /** Reads YAML or JSON that a field holds as text. */
  embedded(text: string, path: Path): Data | undefined {
    try {
      const { tree, problems } = parseDocument(text, "");
      const { data, findings } = readValues(tree, freeMap);
      for (const { message, hint = "" } of [...problems, ...findings])
        this.refuse(path, `has a value that ${message}`, hint);
      return data;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      return this.refuse(path, "must hold a map in YAML or JSON", `${error.problems[0]?.message}.`);
    }
  }
}

/** The plain data, and a way back from a path in it to eksctl's field. */
export function untrace(root: Data): { data: Data; origin(path: Path): Path } {
  const origins: { path: Path; from: Path }[] = [];
  function plain(value: unknown, path: Path): unknown {
    if (value instanceof Traced) {
      origins.push({ path, from: value.from });
      return plain(value.value, path);
    }
    if (Array.isArray(value)) return value.map((item, index) => plain(item, [...path, index]));
    if (!isMap(value)) return value;
    const entries = Object.entries(value).map(([key, item]) => [key, plain(item, [...path, key])]);
    return Object.fromEntries(entries.filter(([, item]) => item !== undefined));
  }
  return {
    data: plain(root, []) as Data,
    origin(path) {
      const nearest = origins.findLast((origin) => startsWith(path, origin.path));
      return nearest ? [...nearest.from, ...path.slice(nearest.path.length)] : path;
    },
  };
}
