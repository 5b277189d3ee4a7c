import { isDeepStrictEqual } from "node:util";
import type { Resource } from "./plan.ts";
import { fieldNamed, type ObjectShape, type Shape, shown } from "./shape.ts";
import { idOf, outputsOf, type State, stateIn, stateOf } from "./state.ts";
import { errorsOf, succeeded } from "./terraform.ts";
import { type Bag, isBag, mapBag, pack, type Value } from "./values.ts";

export interface Found {
  id: string;
  inputs: Bag;
  outputs: Bag;
}

/** Refreshes a resource or, when there are no outputs to go by, imports it. Undefined means that it does not exist. */
export async function read(resource: Resource, id: string, inputs: Bag, outputs: Bag): Promise<Found | undefined> {
  const { terraform, schema, urn } = resource;
  const isRefresh = Object.keys(outputs).length > 0;
  const prior = isRefresh ? stateOf(schema, id, outputs) : await imported(resource, id);
  if (!prior) return undefined;
  const request = { type: schema.type, state: pack(prior.value), private: prior.private };
  const state = stateIn(succeeded(await terraform.call("ReadResource", request), `refreshing ${urn}`));
  if (!state) return undefined;
  const live = outputsOf(schema, state);
  return {
    id: idOf(state),
    outputs: live,
    inputs: isRefresh ? (refreshed(inputs, live, schema) as Bag) : settable(live, schema, !schema.framework),
  };
}

async function imported({ terraform, schema }: Resource, id: string): Promise<State | undefined> {
  const reply = await terraform.call("ImportResourceState", { type: schema.type, id });
  // The bridge swallows the errors of an SDKv2 importer, so a malformed id reads as a resource that does not exist.
  if (!schema.framework && errorsOf(reply).length > 0) return undefined;
  const match = succeeded(reply, `importing ${id}`).imported.find(({ type }) => type === schema.type);
  return match && stateIn(match);
}

/** The old inputs with live values. Nothing is added: a key or element that the program never gave stays out. */
function refreshed(old: Value, live: Value, outer: Shape): Value {
  const shape = shown(outer);
  if (Array.isArray(old) && Array.isArray(live) && "each" in shape) {
    const elements = shape.kind === "set" ? inOrderOf(old, live) : live;
    return old.flatMap((each, index) => {
      const element = elements[index];
      return element === undefined ? [] : [refreshed(each, element, shape.each)];
    });
  }
  if (!isBag(old) || !isBag(live)) return live;
  const inputs: Bag = {};
  for (const [key, each] of Object.entries(old)) {
    const inner = shape.kind === "object" ? fieldNamed(shape, key)?.shape : "each" in shape && shape.each;
    if (inner && live[key] !== undefined) inputs[key] = refreshed(each, live[key], inner);
  }
  const listed = Array.isArray(old.__defaults) ? (old.__defaults as string[]) : [];
  const defaults = listed.filter((name) => isDeepStrictEqual(old[name], inputs[name]));
  return defaults.length > 0 ? { ...inputs, __defaults: defaults } : inputs;
}

/** A set's live objects, each in the place of the old one that it is most like. Plain values go by position. */
function inOrderOf(old: Value[], live: Value[]): (Value | undefined)[] {
  if (!old.every(isBag) || !live.every(isBag)) return live;
  const likeness = (a: Bag, b: Bag): number => Object.keys(a).filter((key) => isDeepStrictEqual(a[key], b[key])).length;
  const pairs = old.flatMap((a, index) => live.map((b) => ({ index, b, score: likeness(a, b) })));
  const matches: Value[] = [];
  for (const { index, b } of pairs.sort((x, y) => y.score - x.score)) {
    if (!matches.includes(b)) matches[index] ??= b;
  }
  return matches;
}

/** The inputs of an imported resource: every output that a program could set, unless it is optional and empty. */
function settable(outputs: Bag, shape: ObjectShape, marked: boolean): Bag {
  const within = (value: Value, outer: Shape): Value => {
    const inner = shown(outer);
    if (inner.kind === "object" && isBag(value)) return settable(value, inner, marked);
    if (!("each" in inner) || typeof value !== "object" || !value) return value;
    const each = (element: Value): Value => within(element, inner.each);
    return Array.isArray(value) ? value.map(each) : mapBag(value, each);
  };
  const empty = (value: Value): boolean =>
    !value || (typeof value === "object" && Object.keys(value).every((key) => key === "__defaults"));
  const inputs: Bag = marked ? { __defaults: [] } : {};
  for (const field of shape.fields) {
    const value = within(outputs[field.pulumi] ?? null, field.shape);
    if (field.required || (field.optional && field.pulumi !== "id" && !empty(value))) inputs[field.pulumi] = value;
  }
  // A name conflicts with the prefix that the provider derives from it.
  for (const name of Object.keys(inputs)) delete inputs[`${name}Prefix`];
  return inputs;
}
