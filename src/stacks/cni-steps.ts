import { EKSClient, UpdateAddonCommand } from "@aws-sdk/client-eks";
import { waitForUpdate } from "../aws/eks-updates.ts";
import { factsOf } from "../aws/facts.ts";
import { stage } from "../model/host.ts";
import { compareVersions, minorOf } from "../model/versions.ts";
import { TYPE } from "../resources/index.ts";
import { controlPlaneOf, resourcesOfType } from "../state/checkpoint.ts";
import type { StackDiff } from "./preview.ts";
import type { Run } from "./run.ts";

const CNI = "vpc-cni";

/** The newest of `offered` in each minor version that lies between two others, in the order in which they are passed. */
export function versionsBetween(from: string, to: string, offered: string[]): string[] {
  const [start, end] = [minorOf(from), minorOf(to)];
  const newestFirst = offered.toSorted((a, b) => compareVersions(b, a));
  const minors = Array.from(
    { length: Math.abs(end - start) - 1 },
    (_, index) => start + Math.sign(end - start) * (index + 1),
  );
  return minors.flatMap((minor) => newestFirst.find((version) => minorOf(version) === minor) ?? []);
}

/** EKS moves vpc-cni by one minor version at a time. This takes it to within one of its goal, before anything else moves. */
export async function stepThroughCniVersions(
  { aws, name: clusterName, host, signal }: Run,
  { steps, snapshot }: StackDiff,
): Promise<void> {
  const step = steps.cluster.find(
    ({ type, action, inputs }) => type === TYPE.addon && action === "update" && inputs?.addonName === CNI,
  );
  const live = resourcesOfType(snapshot.current.cluster, TYPE.addon).find(({ urn }) => urn === step?.urn)?.outputs;
  const goal = step?.inputs?.addonVersion;
  if (!live || Math.abs(minorOf(goal) - minorOf(live.addonVersion)) <= 1) return;

  const offer = await factsOf(aws).addon(CNI, controlPlaneOf(snapshot.current)?.outputs?.version);
  const offered = offer?.releases.map(({ version }) => version) ?? [];
  for (const addonVersion of versionsBetween(live.addonVersion, goal, offered)) {
    await stage(host, { id: addonVersion, title: `Moving ${CNI} through ${addonVersion}` }, async () => {
      const { update } = await aws.client(EKSClient).send(
        new UpdateAddonCommand({
          clusterName,
          addonName: CNI,
          addonVersion,
          configurationValues: live.configurationValues || undefined,
          serviceAccountRoleArn: live.serviceAccountRoleArn || undefined,
          resolveConflicts: "PRESERVE",
        }),
      );
      await waitForUpdate(
        aws,
        { name: clusterName, addonName: CNI, updateId: update?.id },
        `update add-on ${CNI}`,
        signal,
      );
    });
  }
}
