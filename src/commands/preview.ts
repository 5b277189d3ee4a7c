import { EXIT } from "../model/errors.ts";
import { removalsOf } from "../reports/removals.ts";
import { describeHolder, readLock } from "../state/lock.ts";
import { publishToGithub } from "../ui/github.ts";
import type { Command } from "../ui/invocation.ts";
import { planMarkdown, renderPlan } from "../ui/plan.ts";
import { configOf, openTarget, specOf } from "./cluster.ts";
import { costOf, propose, runOn } from "./proposal.ts";

/** Prices are part of what was asked for here, unlike in `up`, which never waits for them. */
const PRICES_WAIT_MS = 1500;

export const preview: Command = async (invocation) => {
  const target = await openTarget(invocation);
  const config = configOf(invocation, target);

  return runOn(invocation, target, async (run) => {
    const spec = specOf(target, config, target.record?.spec);
    const prices = costOf(run, spec, target.record?.spec);
    const [proposal, holder] = await Promise.all([
      propose(invocation, run, target, { config, spec, previewing: true }),
      readLock(target.store),
    ]);
    const { isNew, changes, drift } = proposal;
    const removals = removalsOf(proposal.plan);
    const warnings = [
      ...(holder ? [`The cluster is locked by ${describeHolder(holder)}, so this plan may not last.`] : []),
      ...(removals.length > 0 ? [`With --yes, up needs --allow-removals for: ${removals.join(", ")}.`] : []),
    ];
    const notes = [...proposal.notes, ...warnings.map((message) => ({ level: "warning" as const, message }))];
    const shown = { ...proposal, notes, cost: await prices(PRICES_WAIT_MS, proposal.plan.sizes) };

    const changed = changes.length > 0;
    await publishToGithub(invocation.io.env, { summary: planMarkdown(shown), outputs: { changes: String(changed) } });
    return {
      json: {
        name: target.name,
        region: target.aws.region,
        isNew,
        changed,
        changes,
        removals,
        drift,
        cost: shown.cost,
        notes,
      },
      text: renderPlan(shown, { everything: true }),
      exitCode: changed && invocation.flags.exitCode ? EXIT.pending : EXIT.done,
    };
  });
};
