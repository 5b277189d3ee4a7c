import type { AddonSpec, GroupSpec, Spec } from "../model/spec.ts";
import { style } from "./style.ts";
import { hang, paragraphs, section, wrap } from "./text.ts";

function imageOf(group: GroupSpec | undefined): string | undefined {
  if (group?.type === "managed") return group.releaseVersion ?? group.version;
  return group?.type === "self-managed" ? `${group.version} (${group.imageId})` : undefined;
}

/** In the order in which they happen. */
function moves(before: Spec, after: Spec): string[] {
  const move = (what: string, from?: string, to?: string): string[] =>
    from && to && from !== to ? [`${what} ${from} → ${to}`] : [];
  const addon = ({ name, version }: AddonSpec): string[] =>
    move(`add-on ${name}`, before.addons.find((old) => old.name === name)?.version, version);
  const group = (next: GroupSpec): string[] =>
    move(
      `node group ${next.name}`,
      imageOf(before.nodeGroups.find((old) => old.name === next.name)),
      imageOf(next),
    ).map((line) => `${line}, ${next.type === "managed" ? "rolled by EKS" : "new nodes first, then a drain"}`);
  const onFargate = before.version !== after.version && after.nodeGroups.some(({ type }) => type === "fargate");
  return [
    ...(onFargate ? [`pods on Fargate that are older than ${before.version} restart, within their budgets`] : []),
    ...move("control plane", before.version, after.version),
    ...after.addons.filter(({ beforeCompute }) => beforeCompute).flatMap(addon),
    ...after.nodeGroups.flatMap(group),
    ...after.addons.filter(({ beforeCompute }) => !beforeCompute).flatMap(addon),
  ];
}

export function renderRoute(recorded: Spec, from: string, steps: { spec: Spec }[]): string {
  const specs = [{ ...recorded, version: from }, ...steps.map(({ spec }) => spec)];
  const parts = steps.map(({ spec }, index) => {
    const lines = moves(specs[index] ?? recorded, spec);
    const title = `Step ${index + 1} of ${steps.length}: ${spec.version === from ? "bring everything level at" : "move to"} ${spec.version}`;
    return section(
      title,
      (lines.length > 0 ? lines : ["finish what is under way"]).map((line) => hang("  ~ ", line, 4)),
    );
  });
  return paragraphs(
    ...parts,
    steps.length > 1 && style.dim("The plan for step 1 follows. Each later one is planned when it is reached."),
  );
}

interface Upgraded {
  name: string;
  to: string;
  changed: boolean;
  /** The config file, if its version was rewritten. */
  file?: string;
  fargatePods?: string[];
}

export function renderUpgraded({ name, to, changed, file, fargatePods }: Upgraded): string {
  return paragraphs(
    changed
      ? `${style.green("✔")} ${name} runs Kubernetes ${to}.`
      : `${name} already runs ${to} with current images and add-ons.`,
    file && wrap(`${file} now says version ${to}: commit it.`),
    fargatePods
      ? section(
          "Fargate pods keep their old version until they restart",
          fargatePods.map((pod) => `  ${pod}`),
        )
      : wrap("The Kubernetes API is out of reach. Restart the pods on Fargate to move them to the new version."),
  );
}
