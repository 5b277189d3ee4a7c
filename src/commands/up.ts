import { isDeepStrictEqual } from "node:util";
import { kubeClient } from "../kube/client.ts";
import { mergeKubeconfig } from "../kube/kubeconfig.ts";
import { warn } from "../model/host.ts";
import type { Outputs } from "../programs/outputs.ts";
import { asStored } from "../stacks/preview.ts";
import type { Run } from "../stacks/run.ts";
import { whileLocked } from "../stacks/snapshot.ts";
import { assertUnlocked } from "../state/lock.ts";
import { commandLine } from "../ui/command-line.ts";
import { renderDone } from "../ui/done.ts";
import { publishToGithub } from "../ui/github.ts";
import type { Command, Invocation, Result } from "../ui/invocation.ts";
import { planMarkdown, renderPlan } from "../ui/plan.ts";
import { configOf, declined, openTarget, specOf, type Target } from "./cluster.ts";
import { assertPermitted, checkNodes, converge, isIdle, storedOutputs } from "./converge.ts";
import { costOf, type Proposal, propose, runOn } from "./proposal.ts";
import { heedInsights, levelFargate, versionLeft } from "./version-move.ts";

export const up: Command = async (given) => {
  const target = await openTarget(given);

  return runOn(given, target, async (run) => {
    const invocation = await withAnswers(given, target);
    const config = configOf(invocation, target);
    await assertUnlocked(target.store, target.name);
    const spec = specOf(target, config, target.record?.spec);
    // What a finished cluster costs moves only with its Spec.
    const { spec: previous, converged } = target.record ?? {};
    const isRecorded = converged && isDeepStrictEqual(asStored(await spec), previous);
    const cost = isRecorded ? undefined : costOf(run, spec, previous);
    const proposal = await propose(invocation, run, target, { config, spec });
    if (isIdle(proposal)) return finish(invocation, run, proposal, storedOutputs(proposal));

    if (versionLeft(proposal)) await heedInsights(invocation, run, proposal.spec.version);
    if (proposal.isNew || proposal.changes.length > 0) {
      const shown = { ...proposal, cost: await cost?.(0, proposal.plan.sizes) };
      run.host.notify({ type: "text", text: renderPlan(shown) });
      await publishToGithub(invocation.io.env, { summary: planMarkdown(shown) });
      await assertPermitted(invocation, run, proposal);
      await agree(invocation, target, proposal);
    }
    const outputs = await whileLocked(run, "up", proposal.plan.snapshot, async () => {
      await levelFargate(invocation, run, proposal);
      return converge(invocation, run, proposal);
    });
    return finish(invocation, run, proposal, outputs);
  });
};

/** The wizard's answers are flags, so the same command can be printed for CI. */
async function withAnswers(invocation: Invocation, { name, aws, source, record }: Target): Promise<Invocation> {
  if (!invocation.interactive || source.file || record) return invocation;
  const { askCluster } = await import("../ui/wizard.ts");
  const flags = { ...invocation.flags, name, region: aws.region };
  return { ...invocation, flags: { ...flags, ...(await askCluster({ ...invocation, flags }, aws)) } };
}

async function agree(
  { flags, host, interactive }: Invocation,
  { name, source }: Target,
  { isNew }: Proposal,
): Promise<void> {
  if (interactive && isNew && !source.file) {
    host.notify({
      type: "text",
      text: `The same without questions, for CI:\n  ${commandLine("up", { ...flags, yes: true })}`,
    });
  }
  if (!(await host.ask({ type: "confirm", message: isNew ? `Create ${name}?` : `Apply these changes to ${name}?` })))
    throw declined();
}

async function finish({ flags, io }: Invocation, run: Run, proposal: Proposal, outputs: Outputs): Promise<Result> {
  const { spec, changes, isNew } = proposal;
  const { name, region, account, version } = spec;
  const cluster = { name, region, ...outputs.cluster };
  // Before the nodes are checked, so that kubectl is at hand if they fail.
  const kubeconfig =
    flags.kubeconfig === false
      ? undefined
      : await mergeKubeconfig({ ...cluster, profile: flags.profile }, { path: flags.kubeconfig, env: io.env }).catch(
          warn(run.host),
        );
  const readiness = await checkNodes(run, proposal, kubeClient(run.aws, cluster));

  const changed = isNew || changes.length > 0;
  const { arn, endpoint } = cluster;
  await publishToGithub(io.env, {
    outputs: { name, region, version, arn, endpoint, changed: String(changed), "vpc-id": outputs.network.vpcId },
  });
  return {
    json: { name, region, account, version, changed, changes, outputs, nodes: readiness, kubeconfig },
    text: `${changed ? "" : "Nothing to change.\n"}${renderDone({ spec, outputs, readiness, kubeconfig, profile: flags.profile })}`,
  };
}
