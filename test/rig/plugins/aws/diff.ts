import { DiffResponse, PropertyDiff } from "@pulumi/pulumi/proto/provider_pb.js";
import { ALWAYS_DELETE_FIRST, autoNameOf } from "./overlays.ts";
import type { Plan } from "./plan.ts";
import type { Schema, Shape } from "./shape.ts";
import { type Bag, fingerprint, isBag, UNKNOWN, type Value } from "./values.ts";

interface Change {
  /** The path as Pulumi writes it. */
  pulumi: string;
  terraform: (string | number)[];
  kind: "ADD" | "DELETE" | "UPDATE";
}
type Place = Omit<Change, "kind">;

export function diff(schema: Schema, { prior, planned, replace, config }: Plan, inputs: Bag): DiffResponse {
  const response = new DiffResponse().setHasdetaileddiff(true);
  const [before, after] = [prior?.value ?? {}, planned.value].map((value) =>
    schema.framework ? value : { ...value, timeouts: null },
  );
  if (fingerprint(before, schema) === fingerprint(after, schema)) {
    return response.setChanges(DiffResponse.DiffChanges.DIFF_NONE);
  }

  const forcing = replace.map(({ steps }) => steps.map((step) => step.attribute ?? step.key ?? step.index ?? 0));
  const forces = ({ terraform }: Change): boolean =>
    forcing.some((path) => path.slice(0, terraform.length).every((step, index) => step === terraform[index]));
  const kinds = new Map<string, keyof typeof PropertyDiff.Kind>();
  for (const change of changes(before, after, config, schema, { pulumi: "", terraform: [] })) {
    kinds.set(change.pulumi, forces(change) ? `${change.kind}_REPLACE` : change.kind);
  }
  const replacing = (): string[] => [...kinds].filter(([, kind]) => kind.endsWith("REPLACE")).map(([path]) => path);
  // SDKv2 has the last word on a replacement, even when no changed value accounts for it.
  if (!schema.framework && forcing.length > 0 && replacing().length === 0) kinds.set("__meta", "UPDATE_REPLACE");

  for (const [path, kind] of kinds) {
    response.getDetaileddiffMap().set(path, new PropertyDiff().setKind(PropertyDiff.Kind[kind]));
  }
  return response
    .setChanges(DiffResponse.DiffChanges.DIFF_SOME)
    .setDiffsList(topLevel([...kinds.keys()]))
    .setReplacesList(topLevel(replacing()))
    .setDeletebeforereplace(replacing().length > 0 && deletesFirst(schema, inputs));
}

const topLevel = (paths: string[]): string[] => [...new Set(paths.map((path) => path.replace(/[.[].*/s, "")))].sort();

/** A name that the program fixed cannot exist twice. The bridge applies that rule to SDKv2 resources only. */
function deletesFirst(schema: Schema, inputs: Bag): boolean {
  if (ALWAYS_DELETE_FIRST.has(schema.type)) return true;
  const name = autoNameOf(schema)?.field.pulumi;
  return name !== undefined && name in inputs && Array.isArray(inputs.__defaults) && !inputs.__defaults.includes(name);
}

function property({ pulumi, terraform }: Place, name: string, step: string): Place {
  const written = /^[A-Za-z_]\w*$/.test(name) ? `${pulumi && "."}${name}` : `[${JSON.stringify(name)}]`;
  return { pulumi: pulumi + written, terraform: [...terraform, step] };
}

type Maybe = Value | undefined;

function changes(before: Maybe, after: Maybe, config: Maybe, shape: Shape, at: Place): Change[] {
  if (fingerprint(before, shape) === fingerprint(after, shape)) return [];
  const absent = (value: Maybe): boolean => fingerprint(value, shape) === "null";
  if (absent(before)) return [{ ...at, kind: "ADD" }];
  if (absent(after)) return [{ ...at, kind: "DELETE" }];

  const wanted = (key: string | number): Maybe => (config === UNKNOWN ? UNKNOWN : (config as Bag | null)?.[key]);
  if (shape.kind === "object" && isBag(before) && isBag(after)) {
    return shape.fields.flatMap(({ terraform: name, pulumi, shape: inner }) =>
      // What the provider will work out for itself is not a change that the program asked for.
      after[name] === UNKNOWN && (wanted(name) ?? null) === null
        ? []
        : changes(before[name], after[name], wanted(name), inner, property(at, pulumi, name)),
    );
  }
  if (shape.kind === "map" && isBag(before) && isBag(after)) {
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      changes(before[key], after[key], wanted(key), shape.each, property(at, key, key)),
    );
  }
  if (shape.kind === "list" && Array.isArray(before) && Array.isArray(after)) {
    return Array.from({ length: Math.max(before.length, after.length) }).flatMap((_, index) => {
      const place = {
        pulumi: shape.single ? at.pulumi : `${at.pulumi}[${index}]`,
        terraform: [...at.terraform, index],
      };
      return changes(before[index], after[index], wanted(index), shape.each, place);
    });
  }
  return [{ ...at, kind: "UPDATE" }];
}
