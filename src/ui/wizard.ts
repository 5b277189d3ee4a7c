import { instancePrices } from "../aws/pricing/lookups.ts";
import { currencyOf } from "../aws/pricing/prices.ts";
import { HOURS_A_MONTH } from "../aws/pricing/products.ts";
import type { Aws } from "../aws/session.ts";
import type { ConfigFlags } from "../config/flags.ts";
import { checkFlag, type TextFlag } from "../config/source.ts";
import { DEFAULT_TYPES } from "../resolve/machines.ts";
import { offeredAddons, suggestedInstanceTypes } from "../resolve/offers.ts";
import { money } from "./cost.ts";
import type { Invocation } from "./invocation.ts";
import { prompt } from "./prompt.ts";
import { style } from "./style.ts";
import { table } from "./table.ts";
import { hang, wrap } from "./text.ts";

const OTHER = "";

const TYPES = [
  ["managed", "Managed", "EKS runs and updates your EC2 nodes. Pick this if unsure."],
  ["auto", "Auto Mode", "AWS picks, scales and patches nodes, for a fee per node."],
  ["fargate", "Fargate", "No nodes; pay per pod. No DaemonSets, EBS volumes or GPUs."],
  ["self-managed", "Self-managed", "Your own Auto Scaling group, for full control of nodes."],
] as const;

/** The lines of a table, as the labels of a list. */
const labels = (rows: string[][]): string[] => table(rows).split("\n");

async function askFlag(
  invocation: Invocation,
  flag: TextFlag,
  question: { message: string; default?: string; check?: (answer: string) => string | undefined },
): Promise<string> {
  const validate = (typed: string) => {
    const answer = typed.trim();
    const problem = answer ? (checkFlag(flag, answer) ?? question.check?.(answer)) : "Type an answer.";
    return problem === undefined || hang("", problem, 2);
  };
  const { message } = question;
  return (await prompt<string>(invocation, { type: "input", message, default: question.default, validate })).trim();
}

export async function askIdentity(
  invocation: Invocation,
  known: { name?: string; region?: string; defaultRegion?: string },
): Promise<{ name: string; region: string }> {
  const name = known.name ?? (await askFlag(invocation, "name", { message: "Cluster name" }));
  const region =
    known.region ??
    (await askFlag(invocation, "region", {
      message: known.defaultRegion ? "AWS region" : "AWS region, such as eu-west-1",
      default: known.defaultRegion,
    }));
  return { name, region };
}

const hasInstances = (type: string): boolean => type === "managed" || type === "self-managed";

/** Offers no type that the flags would be refused with, after every other question has been answered. */
function askType(invocation: Invocation): Promise<string> {
  const { instanceType, nodes, nodesMin, nodesMax, spot } = invocation.flags;
  const aboutInstances = [instanceType, nodes, nodesMin, nodesMax, spot].some(Boolean);
  const types = TYPES.filter(([type]) => hasInstances(type) || !aboutInstances);
  const names = labels(types.map(([, title, when]) => [title, style.dim(when)]));
  const choices = types.map(([value, short], index) => ({ value, short, name: names[index] }));
  return prompt(invocation, { type: "select", message: "Node group type", choices });
}

async function instanceChoices(aws: Aws) {
  const types = await suggestedInstanceTypes(aws);
  const prices = await instancePrices(
    aws,
    types.map(({ name }) => name),
  );
  const unknown = Object.values(prices).some(Boolean) ? style.dim("unknown") : "";
  const monthly = (hourly?: number) =>
    hourly === undefined ? unknown : `${money(hourly * HOURS_A_MONTH, currencyOf(aws)).replace(/\.\d+$/, "")}/month`;
  const names = labels(
    types.map(({ name, vcpus, memoryGiB, note }) => [
      name,
      `${vcpus} vCPU`,
      `${memoryGiB} GiB`,
      monthly(prices[name]),
      style.dim(note),
    ]),
  );
  return types.map(({ name }, index) => ({ value: name, short: name, name: names[index] }));
}

async function askInstanceType(invocation: Invocation, suggested: Awaited<ReturnType<typeof instanceChoices>>) {
  const choices = [...suggested, { value: OTHER, short: "another", name: "Another type…" }];
  const picked =
    suggested.length > 0 &&
    (await prompt<string>(invocation, {
      type: "select",
      message: "Instance type",
      choices,
      pageSize: 10,
      loop: false,
    }));
  return (
    picked || askFlag(invocation, "instanceType", { message: "EC2 instance type", default: DEFAULT_TYPES.x86_64[0] })
  );
}

/** The default, and what is accepted, stay within the bounds that flags have set. */
function askNodes(invocation: Invocation): Promise<string> {
  const { nodesMin, nodesMax } = invocation.flags;
  const [min, max] = [Number(nodesMin ?? 0), Number(nodesMax ?? Number.POSITIVE_INFINITY)];
  return askFlag(invocation, "nodes", {
    message: "Number of nodes",
    default: String(Math.min(Math.max(2, min), max)),
    check(answer) {
      if (Number(answer) < Math.max(min, 1)) return `At least ${Math.max(min, 1)}.`;
      return Number(answer) > max ? `At most ${max}, as --nodes-max says.` : undefined;
    },
  });
}

async function askAddons(invocation: Invocation, offered: Awaited<ReturnType<typeof offeredAddons>>) {
  const optional = offered.filter((addon) => !addon.isDefault);
  if (optional.length === 0) return undefined;
  const included = offered.filter((addon) => addon.isDefault).map(({ name }) => name);
  const names = labels(
    optional.map(({ name, description = "", needsRole }) => [
      name,
      style.dim(`${description}${needsRole ? " *" : ""}`),
    ]),
  );
  const choices = optional.map(({ name, needsRole }, index) => ({
    value: name,
    short: name,
    name: names[index],
    description: needsRole ? "* It gets an IAM role of its own." : undefined,
  }));
  if (included.length > 0) {
    const message = style.dim(wrap(`Always installed: ${included.join(", ")}`, 2));
    invocation.host.notify({ type: "note", level: "info", message });
  }
  const picked = await prompt<string[]>(invocation, {
    type: "checkbox",
    message: "More add-ons",
    choices,
    pageSize: 10,
    loop: false,
    theme: {
      style: {
        renderSelectedChoices: (chosen: readonly { short: string }[]) =>
          chosen.map(({ short }) => short).join(", ") || "none",
      },
    },
  });
  return picked.join(",") || undefined;
}

/** Asks what the flags leave open about a new cluster. Without `aws` there are no offers or prices to show. */
export async function askCluster(invocation: Invocation, aws?: Aws): Promise<ConfigFlags> {
  const { flags, host } = invocation;
  /** A list that cannot be read costs the wizard a convenience; the checks report what matters. */
  const orNone = <T>(list: Promise<T[]> | undefined): Promise<T[]> =>
    Promise.resolve(list ?? []).catch((error: unknown) => {
      host.notify({ type: "log", source: "wizard", text: String(error) });
      return [];
    });

  // Lists are fetched while an earlier question is on the screen.
  const instances = orNone(aws && !flags.instanceType ? instanceChoices(aws) : undefined);
  const answers: ConfigFlags = {};
  const nodegroupType = flags.nodegroupType ?? (await askType(invocation));
  if (!flags.nodegroupType) answers.nodegroupType = nodegroupType;
  const addons = orNone(
    aws && !flags.addons ? offeredAddons(aws, { version: flags.kubernetesVersion, nodegroupType }) : undefined,
  );

  if (hasInstances(nodegroupType)) {
    if (!flags.instanceType) answers.instanceType = await askInstanceType(invocation, await instances);
    if (!flags.nodes) answers.nodes = await askNodes(invocation);
  }
  const picked = await askAddons(invocation, await addons);
  return picked ? { ...answers, addons: picked } : answers;
}
