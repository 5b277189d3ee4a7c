import { EXIT } from "../model/errors.ts";
import { plan } from "../operations/plan.ts";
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
    const { isNew, hasChanges: changed, changes, removals, drift } = planned;
    const view = await viewOf(planned, cluster, PRICES_WAIT_MS);
    const { cost, notes } = view;
    if (removals.length > 0) {
      notes.push({ level: "warning", message: `With --yes, up needs --allow-removals for: ${removals.join(", ")}.` });
    }
    await publishToGithub(invocation.io.env, { summary: planMarkdown(view), outputs: { changes: String(changed) } });
    return {
      json: { name: cluster.name, region: cluster.aws.region, isNew, changed, changes, removals, drift, cost, notes },
      text: renderPlan(view, { everything: true }),
      exitCode: changed && invocation.flags.exitCode ? EXIT.pending : EXIT.done,
    };
  });
};
