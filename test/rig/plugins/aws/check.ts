import { createHash, randomBytes } from "node:crypto";
import { autoNameOf, PULUMI_DEFAULTS } from "./overlays.ts";
import { plan, type Resource } from "./plan.ts";
import type { Diagnostic } from "./protocol.ts";
import { fieldNamed, type ObjectShape, type Schema, shown } from "./shape.ts";
import { describe, errorsOf } from "./terraform.ts";
import { type Bag, isBag, misfits, pack, toPulumi, toTerraform, UNKNOWN, type Value, withoutNulls } from "./values.ts";

export interface Checked {
  inputs: Bag;
  failures: string[];
  warnings: string[];
}

export interface CheckRequest {
  olds: Bag;
  news: Bag;
  seed: Uint8Array;
  /** The provider's own. */
  settings: Bag;
}

/** Validates inputs and fills in defaults, whose names are listed under `__defaults` for SDKv2 resources. */
export async function check(resource: Resource, { olds, news, seed, settings }: CheckRequest): Promise<Checked> {
  const { terraform, schema } = resource;
  const wrong = misfits(news, schema);
  if (wrong.length > 0) return { inputs: news, failures: wrong, warnings: [] };

  const given = { ...fromProvider(schema, news, settings), ...withoutNulls(news) };
  const inputs = { ...given, ...pulumiDefaults(resource, given, olds, seed) };
  const config = pack(toTerraform(inputs, schema));
  const reply = await terraform.call("ValidateResourceTypeConfig", { type: schema.type, config });
  const failures = errorsOf(reply).map(located);
  const warnings = reply.diagnostics.filter(({ severity }) => severity === 2).map(describe);
  if (schema.framework || failures.length > 0) return { inputs, failures, warnings };

  // The protocol does not carry a schema's defaults, but a plan to create the resource shows them. If that plan fails,
  // so will the real one, which is where the bridge reports it.
  const planned = await plan(resource, inputs).then(
    (result) => toPulumi(result.planned.value, schema) as Bag,
    () => ({}),
  );
  return { inputs: withDefaults(schema, inputs, planned, olds, Object.keys(given)), failures, warnings };
}

export function located(diagnostic: Diagnostic): string {
  const path = diagnostic.path?.steps.map((step) => step.attribute ?? step.key ?? step.index ?? 0).join(".");
  return path ? `${describe(diagnostic)}. Examine values at '${path}'.` : describe(diagnostic);
}

/** pulumi-aws copies the provider's region and default tags into inputs, so that a change to them is a diff. */
function fromProvider(schema: Schema, news: Bag, settings: Bag): Bag {
  const copied: Bag = {};
  const region = fieldNamed(schema, "region");
  if (region && !region.deprecated && settings.region) copied.region = settings.region;
  if (!schema.framework && fieldNamed(schema, "tagsAll")) copied.tagsAll = allTags(news.tags ?? {}, settings);
  return copied;
}

function allTags(tags: Value, settings: Bag): Value {
  if (JSON.stringify(tags).includes(UNKNOWN)) return UNKNOWN;
  const { defaultTags, ignoreTags } = settings as {
    defaultTags?: { tags?: Bag };
    ignoreTags?: { keys?: string[]; keyPrefixes?: string[] };
  };
  const ignored = (key: string) =>
    ignoreTags?.keys?.includes(key) || ignoreTags?.keyPrefixes?.some((prefix) => key.startsWith(prefix));
  const merged = withoutNulls({ ...defaultTags?.tags, ...(tags as Bag) });
  return Object.fromEntries(Object.entries(merged).filter(([key]) => !ignored(key)));
}

/** A refresh drops an empty `__defaults`, after which the bridge takes every old input for a default, and keeps it. */
const oldDefault = (olds: Bag, name: string): Value | undefined =>
  !Array.isArray(olds.__defaults) || olds.__defaults.includes(name) ? olds[name] : undefined;

function pulumiDefaults({ schema, urn }: Resource, given: Bag, olds: Bag, seed: Uint8Array): Bag {
  const defaults: Bag = {};
  for (const [name, value] of Object.entries(PULUMI_DEFAULTS[schema.type] ?? {})) {
    if (!(name in given)) defaults[name] = oldDefault(olds, name) ?? value;
  }
  const rule = autoNameOf(schema);
  if (!rule || rule.field.pulumi in given || `${rule.field.pulumi}Prefix` in given) return defaults;
  const fresh = (): string => {
    const stem = `${urn.split("::").slice(3).join("::")}-`;
    if (stem.length + 7 > rule.maxLength) {
      throw new Error(`name '${stem}' plus 7 random chars is longer than maximum length ${rule.maxLength}`);
    }
    const suffix = createHash("sha256")
      .update(seed.length > 0 ? seed : randomBytes(32))
      .digest("hex");
    const { prefix = "" } = rule;
    return `${stem.startsWith(prefix) ? "" : prefix}${stem}${suffix.slice(0, 7)}${given.fifoQueue ? ".fifo" : ""}`;
  };
  return { ...defaults, [rule.field.pulumi]: olds[rule.field.pulumi] ?? fresh() };
}

function withDefaults(shape: ObjectShape, inputs: Bag, planned: Bag, olds: Bag, given = Object.keys(inputs)): Bag {
  const result = withoutNulls(inputs);
  for (const { pulumi: name, ...field } of shape.fields) {
    const [value, next, old, inner] = [result[name], planned[name], olds[name], shown(field.shape)];
    if (field.shape.kind === "list" && inner.kind === "object" && isBag(value) && isBag(next)) {
      result[name] = withDefaults(inner, value, next, isBag(old) ? old : {});
    }
    if (value !== undefined || field.computed || field.deprecated || typeof (next ?? null) === "object") continue;
    // The bridge leaves out defaults that are false, zero or empty.
    const chosen = oldDefault(olds, name) ?? (next || undefined);
    if (chosen !== undefined && chosen !== UNKNOWN) result[name] = chosen;
  }
  const defaults = Object.keys(result).filter((name) => !given.includes(name));
  return { ...result, __defaults: defaults.sort() };
}
