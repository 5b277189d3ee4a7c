import { EXIT } from "../model/errors.ts";
import { plan } from "../operations/plan.ts";
import { grantedOutsideConfig } from "../reports/outside-config.ts";
import { lastApplied } from "../state/record.ts";
import { publishToGithub } from "../ui/github.ts";
import type { Command } from "../ui/invocation.ts";
import { planMarkdown, renderPlan } from "../ui/plan.ts";
import { openNamedCluster } from "./cluster.ts";
import { planOptions, viewOf, withEngines } from "./planning.ts";

/** Prices are part of what was asked for here, unlike in `up`, which never waits for them. */
const PRICES_WAIT_MS = 1500;

export const preview: Command = async (invocation) => {
  const cluster = await openNamedCluster(invocation);
  const options = { ...planOptions(invocation, cluster), previewOnly: true };

  return withEngines(invocation, cluster, async (target) => {
    const planned = await plan(target, options);
    const { isNew, hasChanges: changed, changes, removals, weakenings, drift } = planned;
    // What the file has just dropped is in the plan, so the comparison is with what was applied.
    const applied = cluster.record && lastApplied(cluster.record).spec;
    const [view, granted = []] = await Promise.all([
      viewOf(planned, cluster, PRICES_WAIT_MS),
      applied && grantedOutsideConfig(cluster.aws, applied, planned.live.cluster),
    ]);
    const { cost, notes } = view;
    const warnings = [
      ...granted,
      ...weakenings.flatMap(({ what, missingLine }) =>
        missingLine ? `With --yes, up refuses this: ${what} ${missingLine}` : [],
      ),
      ...(removals.length > 0 ? ["With --yes, up needs --allow-removals for what this removes."] : []),
    ];
    notes.push(...warnings.map((message) => ({ level: "warning" as const, message })));
    await publishToGithub(invocation.io.env, { summary: planMarkdown(view), outputs: { changes: String(changed) } });
    return {
      json: {
        name: cluster.name,
        region: cluster.aws.region,
        isNew,
        changed,
        changes,
        removals,
        weakenings,
        drift,
        cost,
        notes,
      },
      text: renderPlan(view, { everything: true }),
      exitCode: changed && invocation.flags.exitCode ? EXIT.pending : EXIT.done,
    };
  });
};
