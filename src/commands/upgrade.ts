import { type Live, readLive } from "../aws/live.ts";
import { setVersionInFile } from "../config/write.ts";
import { kubeClient } from "../kube/client.ts";
import { fargateLag } from "../kube/fargate.ts";
import type { Config } from "../model/config.ts";
import { Failure, Refusal } from "../model/errors.ts";
import type { Spec } from "../model/spec.ts";
import { type Hop, upgradeRoute } from "../operations/upgrade-route.ts";
import type { Outputs } from "../programs/outputs.ts";
import { removalsOf } from "../reports/removals.ts";
import { kubernetesVersions } from "../resolve/offers.ts";
import type { Run } from "../stacks/run.ts";
import { takeSnapshot, whileLocked } from "../stacks/snapshot.ts";
import { assertUnlocked } from "../state/lock.ts";
import { type ClusterRecord, readRecord } from "../state/record.ts";
import type { Command, Invocation } from "../ui/invocation.ts";
import { renderPlan } from "../ui/plan.ts";
import { renderRoute, renderUpgraded } from "../ui/upgrade.ts";
import { configOf, declined, openCluster, specOf, type Target } from "./cluster.ts";
import { assertPermitted, checkNodes, converge, isIdle, storedOutputs } from "./converge.ts";
import { type Proposal, propose, runOn } from "./proposal.ts";
import { heedInsights, levelFargate } from "./version-move.ts";

interface Step extends Hop {
  config: Config;
  spec: Spec;
}

export const upgrade: Command = async (invocation) => {
  const target = await openCluster(invocation);
  const { name, aws, source, record } = target;
  await assertUnlocked(target.store, name);

  return runOn(invocation, target, async (run) => {
    // What a killed run had started must have finished before the cluster's version can be read.
    if (!record.converged) await takeSnapshot(run, record);
    const live = await readLive(aws, name);
    const from = liveVersion(name, live);
    const config = configOf(invocation, target);
    const to = invocation.flags.to ?? (source.file ? config.version : undefined) ?? from;
    const offered = (await kubernetesVersions(aws)).map(({ version }) => version);
    const steps = await resolveSteps(target, record, config, upgradeRoute({ from, to, offered, live, record }));

    const [first, ...later] = steps as [Step, ...Step[]];
    // Bringing things level mends some findings, such as nodes and add-ons that lag, so it goes before they are read.
    if (first.version !== from) await heedInsights(invocation, run, to);
    const proposal = await proposeStep(invocation, run, target, first);
    const idle = later.length === 0 && isIdle(proposal);
    if (!idle) {
      run.host.notify({ type: "text", text: renderRoute(record.spec, from, steps) });
      run.host.notify({ type: "text", text: renderPlan(proposal) });
      await assertPermitted(invocation, run, proposal);
      if (!(await run.host.ask({ type: "confirm", message: `Upgrade ${name} to ${to}?` }))) throw declined();
    }

    const file = config.version && config.version !== to ? source.file : undefined;
    if (file && idle) await setVersionInFile(file, to);
    const outputs = idle
      ? storedOutputs(proposal)
      : await whileLocked(run, "upgrade", proposal.plan.snapshot, async () => {
          // First, so that after an interruption the file still says where to go.
          if (file) await setVersionInFile(file, to);
          let result = await takeStep(invocation, run, proposal);
          for (const step of later)
            result = await takeLaterStep(invocation, run, target, step, removalsOf(proposal.plan));
          return result;
        });

    const kube = kubeClient(aws, { name, ...outputs.cluster });
    const fargatePods = (await fargateLag(kube, (later.at(-1) ?? first).spec, to))?.pods;
    return {
      json: {
        name,
        region: aws.region,
        from,
        to,
        changed: !idle,
        steps: steps.map(({ version }) => version),
        fargatePods,
      },
      text: renderUpgraded({ name, to, changed: !idle, fargatePods, file }),
    };
  });
};

function liveVersion(name: string, { cluster }: Live): string {
  if (cluster?.version) return cluster.version;
  throw new Refusal("no-such-cluster", `${name} has no control plane to upgrade.`, { hint: "Run up to make it." });
}

/** All at the start, so that a pinned add-on or image that a later version lacks is refused before anything moves. */
async function resolveSteps(target: Target, record: ClusterRecord, base: Config, route: Hop[]): Promise<Step[]> {
  const steps: Step[] = [];
  for (const hop of route) {
    const config = { ...base, version: hop.version };
    const spec = await specOf(target, config, steps.at(-1)?.spec ?? record.spec, hop.repin ? hop.version : undefined);
    steps.push({ ...hop, config, spec });
  }
  return steps;
}

const proposeStep = (invocation: Invocation, run: Run, target: Target, { config, spec }: Step): Promise<Proposal> =>
  propose(invocation, run, target, { config, spec: Promise.resolve(spec), upgrading: true });

/** Within a step the engine's own order holds: control plane, networking add-ons, nodes, the other add-ons. */
async function takeStep(invocation: Invocation, run: Run, proposal: Proposal): Promise<Outputs> {
  await levelFargate(invocation, run, proposal);
  const outputs = await converge(invocation, run, proposal);
  await checkNodes(run, proposal, kubeClient(run.aws, { name: run.name, ...outputs.cluster }));
  return outputs;
}

async function takeLaterStep(
  invocation: Invocation,
  run: Run,
  target: Target,
  step: Step,
  agreed: string[],
): Promise<Outputs> {
  run.host.notify({ type: "note", level: "info", message: `Moving to ${step.version}` });
  // EKS looks one version ahead, so there may be new findings.
  await heedInsights(invocation, run, step.version);
  const proposal = await proposeStep(invocation, run, { ...target, record: await readRecord(run.store) }, step);
  const surprises = removalsOf(proposal.plan).filter((subject) => !agreed.includes(subject));
  if (surprises.length > 0) {
    throw new Failure("plan-changed", `The step to ${step.version} would remove ${surprises.join(", ")}.`, {
      hint: "Run the same command again to see the new plan.",
    });
  }
  await assertPermitted(invocation, run, proposal);
  return takeStep(invocation, run, proposal);
}
