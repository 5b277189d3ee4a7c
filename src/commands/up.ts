import { mergeKubeconfig } from "../kube/kubeconfig.ts";
import { warn } from "../model/host.ts";
import { apply } from "../operations/apply.ts";
import { plan } from "../operations/plan.ts";
import { commandLine } from "../ui/command-line.ts";
import { renderDone } from "../ui/done.ts";
import { publishToGithub } from "../ui/github.ts";
import type { Command, Invocation } from "../ui/invocation.ts";
import { planMarkdown, renderPlan } from "../ui/plan.ts";
import type { NamedCluster } from "./cluster.ts";
import { openNamedCluster } from "./cluster.ts";
import { planOptions, viewOf, withEngines } from "./planning.ts";

export const up: Command = async (given) => {
  const cluster = await openNamedCluster(given);
  // The engines start first, so that Pulumi is downloaded while the wizard asks its questions.
  return withEngines(given, cluster, async (target) => {
    const invocation = await withWizardAnswers(given, cluster);
    const { flags, io, host, interactive } = invocation;
    const planned = await plan(target, planOptions(invocation, cluster));
    const { spec, changes, hasChanges: changed } = planned;
    if (changed) {
      const view = await viewOf(planned, cluster);
      host.notify({ type: "text", text: renderPlan(view) });
      await publishToGithub(io.env, { summary: planMarkdown(view) });
    }
    if (interactive && planned.isNew && !cluster.source.file) {
      const line = commandLine("up", { ...flags, yes: true });
      host.notify({ type: "text", text: `The same without questions, for CI:\n  ${line}` });
    }

    const { name, region, account, version } = spec;
    let kubeconfig: { path: string; context: string } | undefined;
    const { outputs, readiness } = await apply(planned, host, {
      // With the kubeconfig written by then, kubectl is at hand if the nodes fail.
      async beforeNodeCheck(done) {
        if (flags.kubeconfig === false) return;
        const entry = { name, region, ...done.cluster, profile: flags.profile };
        kubeconfig = await mergeKubeconfig(entry, { path: flags.kubeconfig, env: io.env }).catch(warn(host));
      },
    });

    const { arn, endpoint } = outputs.cluster;
    await publishToGithub(io.env, {
      outputs: { name, region, version, arn, endpoint, changed: String(changed), "vpc-id": outputs.network.vpcId },
    });
    return {
      json: { name, region, account, version, changed, changes, outputs, nodes: readiness, kubeconfig },
      text: `${changed ? "" : "Nothing to change.\n"}${renderDone({ spec, outputs, readiness, kubeconfig, profile: flags.profile })}`,
    };
  });
};

/** The wizard's answers are flags, so the same command can be printed for CI. */
async function withWizardAnswers(
  invocation: Invocation,
  { name, aws, source, record }: NamedCluster,
): Promise<Invocation> {
  if (!invocation.interactive || source.file || record) return invocation;
  const { askCluster } = await import("../ui/wizard.ts");
  const flags = { ...invocation.flags, name, region: aws.region };
  return { ...invocation, flags: { ...flags, ...(await askCluster({ ...invocation, flags }, aws)) } };
}
