import { describeControlPlane } from "../aws/control-plane.ts";
import { assertAccount, connect } from "../aws/session.ts";
import { mergeKubeconfig } from "../kube/kubeconfig.ts";
import { Refusal } from "../model/errors.ts";
import { commandLine } from "../ui/command-line.ts";
import type { Command } from "../ui/invocation.ts";
import { renderKubeconfig } from "../ui/next.ts";
import { identify } from "./identity.ts";

export const kubeconfig: Command = async (invocation) => {
  const { flags, io } = invocation;
  const { name, region, account } = await identify(invocation);
  const { profile } = flags;
  const aws = await connect({ region, profile });
  assertAccount(aws, name, account);

  const cluster = await describeControlPlane(aws, name);
  if (!cluster) {
    throw new Refusal("no-cluster", `Account ${aws.account} has no cluster ${name} in ${region}.`, {
      hint: `Check --name, --region and --profile. To list ours: ${commandLine("list", { region, profile })}`,
    });
  }
  const { arn, endpoint, status } = cluster;
  const certificateAuthority = cluster.certificateAuthority?.data;
  if (!arn || !endpoint || !certificateAuthority) {
    throw new Refusal("no-endpoint", `Cluster ${name} is ${status} and has no endpoint.`, {
      hint: "Try again once it is ACTIVE.",
    });
  }

  const written = await mergeKubeconfig(
    { name, region, arn, endpoint, certificateAuthority, profile },
    { path: flags.kubeconfig || undefined, env: io.env },
    { alwaysSwitch: true },
  );
  return { json: { name, region, ...written }, text: renderKubeconfig(written, io.env) };
};
