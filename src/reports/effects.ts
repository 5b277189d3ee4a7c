import type { Step } from "../model/resource.ts";
import { unique } from "../model/values.ts";
import { STACKS } from "../programs/inputs.ts";
import { effectsOf, labelOf } from "../resources/index.ts";
import type { Effect } from "../resources/row.ts";
import type { StackDiff } from "../stacks/preview.ts";
import { allAwsResources, controlPlaneOf } from "../state/checkpoint.ts";

/** Gives what each step of a diff does to the cluster's users. */
export function effectsIn({ spec, snapshot }: StackDiff): (step: Step) => Effect[] {
  const live = new Map(allAwsResources(snapshot.current).map(({ urn, outputs }) => [urn, outputs]));
  return (step) => effectsOf(step, spec, live.get(step.urn));
}

/** What a diff takes from the user. An unattended run needs --allow-removals for any of it. */
export function removalsOf(diff: StackDiff, { sizesAreMeant = false } = {}): string[] {
  if (!controlPlaneOf(diff.snapshot.current)) return [];
  const effects = effectsIn(diff);
  const losses = STACKS.toReversed()
    .flatMap((stack) => diff.steps[stack])
    .flatMap((step) =>
      effects(step).flatMap((effect) => {
        if (effect.kind === "loses") return effect.what;
        return effect.kind === "loses-nodes" && !sizesAreMeant
          ? `${effect.count} of the nodes in ${labelOf(step)}`
          : [];
      }),
    );
  return unique(losses);
}
