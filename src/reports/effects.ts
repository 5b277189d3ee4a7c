import { isDeepStrictEqual } from "node:util";
import type { Effect } from "../model/effects.ts";
import { loses, MOVES_PODS } from "../model/effects.ts";
import type { Step } from "../model/resource.ts";
import { logicalName } from "../model/resource.ts";
import { unique } from "../model/values.ts";
import { STACKS } from "../programs/inputs.ts";
import { isNodeGroup, labelOf, rowOf } from "../resources/index.ts";
import type { PropertyRule } from "../resources/properties.ts";
import { asTags, FOLLOWS, harmlessChange, rule, withoutValue } from "../resources/properties.ts";
import type { StackDiff } from "../stacks/preview.ts";
import { allAwsResources, controlPlaneOf } from "../state/checkpoint.ts";
import { lastApplied } from "../state/record.ts";

/** What a step does to the cluster's users, and the lines in which a plan words it. */
export interface Reading {
  effects: Effect[];
  details: string[];
}

/** The rules for what most types have. `tagsAll` only repeats `tags`. */
const COMMON: Record<string, PropertyRule> = { tags: harmlessChange(asTags), tagsAll: FOLLOWS };

const inWords = (property: string): string => property.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

/** We cannot tell that such a change is harmless, or that its values are fit for a log. */
const unknownProperty = (property: string): PropertyRule =>
  rule(withoutValue(inWords(property)), ({ label }) => [loses(`the present ${inWords(property)} of ${label}`)]);

/** Gives what each step of a diff does, by the rules in the resources table. */
export function stepReader({ spec, sizes, snapshot }: StackDiff): (step: Step) => Reading {
  const live = new Map(allAwsResources(snapshot.current).map(({ urn, outputs }) => [urn, outputs]));
  const drift = STACKS.flatMap((stack) => snapshot.drift[stack]);
  const revisions = { spec, sizes, applied: snapshot.record && lastApplied(snapshot.record) };

  return (step) => {
    const { action, urn, diffs, inputs = {}, oldInputs = {} } = step;
    const row = rowOf(step);
    if (!row) return { effects: [], details: [] };
    const outputs = live.get(urn) ?? {};
    const about = { ...revisions, name: logicalName(urn), label: labelOf(step), inputs };
    if (action === "delete") return { effects: row.removalEffects({ ...about, outputs }), details: [] };
    if (action === "create") {
      const shown = Object.entries(row.properties).filter(([, { isShownWhenAdded }]) => isShownWhenAdded);
      return { effects: [], details: shown.flatMap(([key, { describe }]) => describe(undefined, inputs[key])) };
    }

    // The provider keeps some values that are no longer given. They go only with a replacement, and show in no diff.
    const dropped = Object.keys(row.properties).filter(
      (key) => action === "replace" && !isDeepStrictEqual(oldInputs[key], inputs[key]),
    );
    // What we never set, and nobody changed by hand, is the provider's own bookkeeping.
    const byHand = drift.flatMap(({ subject, properties }) => (subject === about.label ? properties : []));
    const isSetting = (key: string): boolean =>
      !key.startsWith("__") && (key in oldInputs || key in inputs || byHand.includes(key));
    const readings = unique([...diffs, ...dropped])
      .filter(isSetting)
      .map((key) => {
        const { describe, effects } = row.properties[key] ?? COMMON[key] ?? unknownProperty(key);
        const [before, after] = [outputs[key] ?? oldInputs[key], inputs[key]];
        return { effects: effects({ ...about, oldInputs, before, after }), details: describe(before, after) };
      });
    const moves = action === "replace" && isNodeGroup(step) ? [MOVES_PODS] : [];
    return {
      effects: [...moves, ...readings.flatMap(({ effects }) => effects)],
      details: readings.flatMap(({ details }) => details),
    };
  };
}

/** All that a diff does to the users of a cluster that exists, with what hangs on the control plane first. */
export function effectsOf(diff: StackDiff): Effect[] {
  if (!controlPlaneOf(diff.snapshot.current)) return [];
  const read = stepReader(diff);
  return STACKS.toReversed().flatMap((stack) => diff.steps[stack].flatMap((step) => read(step).effects));
}
