import type { Host } from "../model/host.ts";
import { TYPE } from "../programs/types.ts";
import { isAws } from "../state/checkpoint.ts";
import type { Listeners } from "./engine.ts";
import type { Step } from "./protocol.ts";
import { subjectOf } from "./subjects.ts";

/** Medians of small samples of public logs. */
const TYPICAL_SECONDS: Record<string, Partial<Record<Step["action"], number>>> = {
  [TYPE.natGateway]: { create: 97, delete: 52 },
  [TYPE.cluster]: { create: 566, delete: 180 },
  [TYPE.nodeGroup]: { create: 119, delete: 381 },
  [TYPE.addon]: { create: 25 },
};
const UPGRADE_SECONDS = 450;

const DOING = { create: "creating", update: "updating", replace: "replacing", delete: "deleting" };

export function typicalSeconds({ type, action, diffs }: Pick<Step, "type" | "action" | "diffs">): number | undefined {
  return type === TYPE.cluster && diffs.includes("version") ? UPGRADE_SECONDS : TYPICAL_SECONDS[type]?.[action];
}

/** Shows an engine's steps under a stage. */
export const showSteps =
  (host: Host, stage: string): NonNullable<Listeners["onStep"]> =>
  (status, step) => {
    if (!isAws(step)) return;
    const title = `${DOING[step.action]} ${subjectOf(step)}`;
    host.notify({ type: "step", stage, id: step.urn, title, status, typicalSeconds: typicalSeconds(step) });
  };
