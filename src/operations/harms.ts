import type { Effect, StatedSettings } from "../model/effects.ts";
import { Refusal } from "../model/errors.ts";
import { unique } from "../model/values.ts";
import type { ClusterRef } from "./target.ts";

/** What the user has agreed to before they see a plan. */
export interface Consent {
  /** Someone will be shown the plan and asked, so nothing needs consent beforehand. */
  isAttended?: boolean;
  allowRemovals?: boolean;
  /** Sizes were typed for this run, so smaller ones are no sign of an old file. */
  sizesAreMeant?: boolean;
  /** Without this, no setting counts as stated. */
  stated?: StatedSettings;
}

/** What a plan takes from the user, and what it makes less safe. */
export interface Harms {
  /** Each completes "this would remove …". An unattended run needs `allowRemovals` for any of them. */
  removals: string[];
  weakenings: {
    what: string /** The lines to choose between, where the config has neither. */;
    missingLine?: string;
  }[];
}

const written = (value: unknown): string => (Array.isArray(value) ? `[${value.join(", ")}]` : String(value));

export function harmsOf(effects: Effect[], { sizesAreMeant, stated }: Consent): Harms {
  const removals = effects.flatMap((it) => (it.kind === "loses" && !(it.isCapacity && sizesAreMeant) ? it.what : []));
  const weakenings = effects
    .filter((effect) => effect.kind === "weakens")
    .map(({ what, setting, toKeep, toChange }) => {
      if (stated?.isStated(setting)) return { what };
      const name = stated?.nameOf(setting) ?? setting.join(".");
      const missingLine = `To keep it as it is, set ${name}: ${written(toKeep)}. If you mean it, set ${name}: ${written(toChange)}.`;
      return { what, missingLine };
    });
  return { removals: unique(removals), weakenings };
}

/** Refuses an unattended plan that does harm which the user has not agreed to beforehand. */
export function assertHarmsAllowed(
  { commandFor, name }: ClusterRef,
  { removals, weakenings }: Harms,
  options: Consent,
): void {
  if (options.isAttended) return;
  const outOfDate = `If the file is out of date, \`${commandFor("config")}\` prints the current one.`;
  const unstated = weakenings.filter(({ missingLine }) => missingLine);
  if (unstated.length > 0) {
    throw new Refusal("weakens", `This would make ${name} less safe, only because the config leaves a setting out.`, {
      problems: unstated.map(({ what, missingLine }) => ({ message: what, hint: missingLine })),
      hint: outOfDate,
    });
  }
  if (removals.length === 0 || options.allowRemovals) return;
  throw new Refusal("removals", `This would remove things from ${name}, and nobody is here to agree.`, {
    problems: removals.map((message) => ({ message })),
    hint: `${outOfDate} If you mean it, add --allow-removals.`,
  });
}
