import type { Resource } from "./plan.ts";
import { fieldNamed, type ObjectShape, type Shape, shown } from "./shape.ts";
import { idOf, outputsOf, type State, stateIn, stateOf } from "./state.ts";
import { succeeded } from "./terraform.ts";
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
  // The bridge reads a resource that has no importer by its id alone.
  if (!schema.framework && reply.diagnostics.some(({ summary }) => summary.endsWith("doesn't support import"))) {
    return stateOf(schema, id, {});
  }
  const match = succeeded(reply, `importing ${id}`).imported.find(({ type }) => type === schema.type);
  return match && stateIn(match);
}

/** The old inputs with live values. Nothing is added: a key or element that the program never gave stays out. */
function refreshed(old: Value, live: Value, outer: Shape): Value {
  const shape = shown(outer);
  if (Array.isArray(old) && Array.isArray(live) && "each" in shape) {
    const elements = shape.kind === "set" ? inOrderOf(old, live) : live;
    return old.slice(0, elements.length).map((each, index) => refreshed(each, elements[index] ?? null, shape.each));
  }
  if (!isBag(old) || !isBag(live)) return live;
  return Object.fromEntries(
    Object.entries(old).flatMap(([key, each]) => {
      const inner = shape.kind === "object" ? fieldNamed(shape, key)?.shape : "each" in shape && shape.each;
      return inner && live[key] !== undefined ? [[key, refreshed(each, live[key], inner)]] : [];
    }),
  );
}

/** A set's live elements, those that agree with an old one first and in the old order. */
function inOrderOf(old: Value[], live: Value[]): Value[] {
  const agree = (a: Value, b: Value | undefined): boolean =>
    typeof a === "object" && a && typeof b === "object" && b
      ? Object.entries(a).every(([key, each]) => key === "__defaults" || agree(each, (b as Bag)[key]))
      : a === b;
  const rest = [...live];
  const matches = old.map((each) => {
    const index = rest.findIndex((candidate) => agree(each, candidate));
    return index < 0 ? undefined : rest.splice(index, 1)[0];
  });
  return matches.map((match) => match ?? rest.shift()).filter((each) => each !== undefined);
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
  return inputs;
}
