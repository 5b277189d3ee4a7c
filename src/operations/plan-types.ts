import type { Live } from "../aws/live.ts";
import type { Config } from "../model/config.ts";
import type { Change, Drift, Note } from "../model/host.ts";
import type { CostReporter } from "../reports/cost/index.ts";
import type { StackDiff } from "../stacks/preview.ts";
import type { Revision, WantedRevision } from "../state/record-schema.ts";
import type { Consent, Harms } from "./harms.ts";
import type { Target } from "./target.ts";

export interface PlanOptions extends Consent {
  config: Config;
  /** Moves to `to` one minor version at a time, with current images and add-ons. Without `to` only those move. */
  upgrade?: { to?: string };
  /** The plan will not be applied. A lock is then only a warning, and a new cluster's resources are listed. */
  previewOnly?: boolean;
  /** The names of checks to leave out. */
  skipChecks?: string[];
  /** Nodes are removed with their pods still on them. */
  skipDrain?: boolean;
}

/** A checked change to one cluster, ready to be shown and applied. Making one writes nothing. */
export interface Plan extends WantedRevision, Harms {
  target: Target;
  options: PlanOptions;
  /** The cluster as AWS had it when the plan was made. */
  live: Live;
  diff: StackDiff;
  /** What an upgrade applies after this. Each is planned when it is reached. */
  laterRevisions: Revision[];
  /** There is no control plane yet. */
  isNew: boolean;
  /** Applying it changes something in AWS. */
  hasChanges: boolean;
  /** The state and the record already say all that it does, so applying it writes nothing. */
  isIdle: boolean;
  changes: Change[];
  drift: Drift[];
  notes: Note[];
  /** Gives the prices that have arrived. It is absent where the cost was not looked up. */
  cost?: CostReporter;
}
