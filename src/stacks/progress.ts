import type { Host } from "../model/host.ts";
import type { Step } from "../model/resource.ts";
import { isAws } from "../model/resource.ts";
import { labelOf, rowOf, TYPE } from "../resources/index.ts";
import type { Listeners } from "./engine.ts";

const UPGRADE_SECONDS = 450;

const DOING = { create: "creating", update: "updating", replace: "replacing", delete: "deleting" };

export function typicalSeconds({ type, action, diffs }: Pick<Step, "type" | "action" | "diffs">): number | undefined {
  return type === TYPE.cluster && diffs.includes("version") ? UPGRADE_SECONDS : rowOf({ type })?.typicalSeconds[action];
}

/** Shows an engine's steps under a stage. */
export const showSteps =
  (host: Host, stage: string): NonNullable<Listeners["onStep"]> =>
  (status, step) => {
    if (!isAws(step)) return;
    const title = `${DOING[step.action]} ${labelOf(step)}`;
    host.notify({ type: "step", stage, id: step.urn, title, status, typicalSeconds: typicalSeconds(step) });
  };
