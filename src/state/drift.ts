import { isDeepStrictEqual } from "node:util";
import type { Drift } from "../model/host.ts";
import type { Properties } from "../model/resource.ts";
import { labelOf, rowOf } from "../resources/index.ts";
import { awsResources, type Checkpoint, SECRET_MARK } from "./checkpoint.ts";

/** We set no default tags, so `tagsAll` only repeats `tags`. */
const ALWAYS_IGNORED = ["modifiedAt", "tagsAll"];

/**
 * Makes equal values look equal. Providers write "nothing" as null after a create and as an empty value after a read.
 * That also reorders the members of a set, whose order follows their content.
 */
function normalise(value: unknown, ignored: string[]): unknown {
  if (!value || typeof value !== "object") return value || undefined;
  if (SECRET_MARK in value) return undefined;
  const entries = Object.entries(value)
    .filter(([key]) => !key.startsWith("__") && !ignored.includes(key))
    .map(([key, inner]) => [key, normalise(inner, ignored)])
    .filter(([, inner]) => inner !== undefined);
  if (entries.length === 0) return undefined;
  return Array.isArray(value) ? new Set(entries.map(([, inner]) => inner)) : Object.fromEntries(entries);
}

export const meanTheSame = (a?: Properties, b?: Properties): boolean =>
  isDeepStrictEqual(normalise(a, []), normalise(b, []));

/** How a refresh changed a stack. */
export function driftBetween(before: Checkpoint, after: Checkpoint): Drift[] {
  const now = new Map(awsResources(after).map((resource) => [`${resource.urn} ${resource.id}`, resource]));
  return awsResources(before).flatMap((old): Drift[] => {
    const subject = labelOf(old);
    const current = now.get(`${old.urn} ${old.id}`);
    if (!current) return [{ subject, deleted: true, properties: [] }];
    const ignored = [...ALWAYS_IGNORED, ...(rowOf(old)?.volatileOutputs ?? [])];
    const [was = {}, is = {}] = [old, current].map(
      ({ outputs }) => normalise(outputs, ignored) as Properties | undefined,
    );
    const properties = Object.keys({ ...was, ...is }).filter((key) => !isDeepStrictEqual(was[key], is[key]));
    return properties.length > 0 ? [{ subject, deleted: false, properties }] : [];
  });
}
