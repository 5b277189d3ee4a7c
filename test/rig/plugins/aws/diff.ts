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

export const changesAnything = (schema: Schema, { prior, planned }: Plan): boolean =>
  fingerprint(prior?.value, schema) !== fingerprint(planned.value, schema);

export function diff(schema: Schema, plan: Plan, inputs: Bag): DiffResponse {
  const response = new DiffResponse().setHasdetaileddiff(true);
  if (!changesAnything(schema, plan)) return response.setChanges(DiffResponse.DiffChanges.DIFF_NONE);

  const { prior, planned, replace, config } = plan;
  const forcing = replace.map(({ steps }) => steps.map((step) => step.attribute ?? step.key ?? step.index ?? 0));
  const forces = ({ terraform }: Change): boolean =>
    forcing.some((path) => path.slice(0, terraform.length).every((step, index) => step === terraform[index]));
  const kinds = new Map<string, keyof typeof PropertyDiff.Kind>();
  for (const change of changes(prior?.value, planned.value, config, schema, { pulumi: "", terraform: [] })) {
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
      changes(before[name], after[name], wanted(name), inner, property(at, pulumi, name)),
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
  if (shape.kind === "set" && !shape.single && [before, after, config].every(Array.isArray)) {
    return setChanges(before as Value[], after as Value[], config as Value[], shape.each, at);
  }
  return [{ ...at, kind: "UPDATE" }];
}

/** What goes is numbered as in the state, and what comes as in the program; failing that, the set changes as a whole. */
function setChanges(before: Value[], after: Value[], config: Value[], each: Shape, at: Place): Change[] {
  const prints = (values: Value[]): string[] => values.map((value) => fingerprint(value, each));
  const [old, next, wanted] = [prints(before), prints(after), prints(config)];
  const removed = old.flatMap((print, index) => (next.includes(print) ? [] : [index]));
  const added = next.filter((print) => !old.includes(print)).map((print) => wanted.indexOf(print));
  if (added.includes(-1)) return [{ ...at, kind: "UPDATE" }];
  return [...new Set([...removed, ...added])].map((index) => ({
    pulumi: `${at.pulumi}[${index}]`,
    terraform: at.terraform,
    kind: removed.includes(index) ? (added.includes(index) ? "UPDATE" : "DELETE") : "ADD",
  }));
}
