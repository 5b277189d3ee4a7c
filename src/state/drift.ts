import { isDeepStrictEqual } from "node:util";
import type { Drift } from "../model/host.ts";
import { TYPE } from "../programs/types.ts";
import { subjectOf } from "../stacks/subjects.ts";
import { awsResources, type Checkpoint, type Properties, SECRET_MARK } from "./checkpoint.ts";

/** Outputs that move without anyone changing a setting, or that mirror other resources, which are checked themselves. */
const RESTLESS: Record<string, string[]> = {
  [TYPE.role]: ["managedPolicyArns", "inlinePolicies"],
  [TYPE.routeTable]: ["routes"],
  [TYPE.address]: ["associationId", "networkInterface", "privateIp", "privateDns"],
  [TYPE.endpoint]: ["cidrBlocks", "dnsEntries"],
  [TYPE.queue]: ["policy"],
  [TYPE.cluster]: ["platformVersion"],
  [TYPE.autoScalingGroup]: ["desiredCapacity", "predictedCapacity"],
  [TYPE.nodeGroup]: ["desiredSize"],
};
/** We set no default tags, so `tagsAll` only repeats `tags`. */
const ALWAYS_IGNORED = ["modifiedAt", "tagsAll"];

/**
 * Providers write "nothing" as null after a create and as an empty value after a read. That moves the members of a
 * set too, whose order follows their content.
 */
function essence(value: unknown, ignored: string[]): unknown {
  if (!value || typeof value !== "object") return value || undefined;
  if (SECRET_MARK in value) return undefined;
  const entries = Object.entries(value)
    .filter(([key]) => !key.startsWith("__") && !ignored.includes(key))
    .map(([key, inner]) => [key, essence(inner, ignored)])
    .filter(([, inner]) => inner !== undefined);
  if (entries.length === 0) return undefined;
  return Array.isArray(value) ? new Set(entries.map(([, inner]) => inner)) : Object.fromEntries(entries);
}

export const meanTheSame = (a?: Properties, b?: Properties): boolean =>
  isDeepStrictEqual(essence(a, []), essence(b, []));

/** How a refresh changed a stack. */
export function driftBetween(before: Checkpoint, after: Checkpoint): Drift[] {
  const now = new Map(awsResources(after).map((resource) => [`${resource.urn} ${resource.id}`, resource]));
  return awsResources(before).flatMap((old): Drift[] => {
    const subject = subjectOf(old);
    const current = now.get(`${old.urn} ${old.id}`);
    if (!current) return [{ subject, deleted: true, properties: [] }];
    const ignored = [...ALWAYS_IGNORED, ...(RESTLESS[old.type] ?? [])];
    const [was = {}, is = {}] = [old, current].map(
      ({ outputs }) => essence(outputs, ignored) as Properties | undefined,
    );
    const properties = Object.keys({ ...was, ...is }).filter((key) => !isDeepStrictEqual(was[key], is[key]));
    return properties.length > 0 ? [{ subject, deleted: false, properties }] : [];
  });
}
