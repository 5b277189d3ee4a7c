import type { Leftover, Volume } from "../aws/leftovers/index.ts";
import type { Live } from "../aws/live.ts";
import type { Spec } from "../model/spec.ts";
import { unique } from "../model/values.ts";
import { money } from "./cost.ts";
import { style } from "./style.ts";
import { table } from "./table.ts";
import { count, hang, indent, paragraphs, section, wrap } from "./text.ts";

interface Destruction {
  spec: Spec;
  live: Live;
  resources: number;
  leftovers: Leftover[];
  neighbours: string[];
  volumes: Volume[];
  deleteVolumes?: boolean;
}

const volumeTable = (volumes: Volume[]): string[] =>
  volumes.length === 0
    ? []
    : [
        indent(
          table(
            volumes.map(({ id, sizeGiB, type, claim, monthlyCost, currency, isFromEarlierCluster }) => [
              id,
              `${sizeGiB} GiB ${type}`,
              monthlyCost === undefined ? "price unknown" : `${money(monthlyCost, currency)} a month`,
              [claim, isFromEarlierCluster && "(earlier cluster)"].filter(Boolean).join(" "),
            ]),
          ),
        ),
      ];

/** The volumes that outlive the cluster. Empty when there are none. */
export const renderVolumes = (volumes: Volume[]): string =>
  section("Volumes that are kept, with their data, and go on billing", volumeTable(volumes)) || "";

function renderVolumePlan(volumes: Volume[], deleteVolumes = false): string {
  const own = volumes.filter(({ isFromEarlierCluster }) => !isFromEarlierCluster);
  if (!deleteVolumes) {
    const offer = own.length > 0 ? "\n  To delete this cluster's own too, answer no and add --delete-volumes." : "";
    return `${renderVolumes(volumes)}${offer}`;
  }
  return paragraphs(
    section(style.red("Volumes that are deleted, with their data"), volumeTable(own)),
    renderVolumes(volumes.filter((volume) => !own.includes(volume))),
  );
}

function renderNeighbours(neighbours: string[]): string | false {
  if (neighbours.length === 0) return false;
  const outcome =
    "The VPC stays for them, with its routes, NAT gateways and endpoints, which go on billing. Once they have gone, " +
    "run destroy again to remove it and the IAM roles.";
  const lines = neighbours.map((title) => hang("  ", title, 2));
  return paragraphs(section(style.yellow("Others in the VPC, which are left as they are"), lines), wrap(outcome));
}

export function renderDestroy(destruction: Destruction): string {
  const { spec, live, resources, leftovers, neighbours, volumes, deleteVolumes } = destruction;
  const { network, iam } = spec;
  const groups = unique(live.groups.map(({ name }) => name));
  const isShared = neighbours.length > 0;
  const madeRoles = isShared ? 0 : iam.roles.filter((role) => !role.brought).length;
  const going = [
    live.cluster !== undefined &&
      `the Kubernetes ${live.cluster.version} control plane, its logs and everything that runs on it`,
    groups.length > 0 && `${count(groups.length, "node group")}: ${groups.join(", ")}`,
    network.kind === "made" && !isShared && `the VPC ${network.cidr}, with its subnets and gateways`,
    madeRoles > 0 && count(madeRoles, "IAM role"),
    spec.encryption === true && "the KMS key, after its waiting period",
  ];
  const staying = [
    ...(network.kind === "brought" ? [`${network.vpcId} and its subnets`] : []),
    ...iam.roles.flatMap((role) => role.brought?.arn ?? []),
  ];
  const gone = (text: string) => hang(`  ${style.red("-")} `, text, 4);
  return paragraphs(
    style.bold(`Plan: destroy cluster ${spec.name} in ${spec.region}, account ${spec.account}`),
    section(`${count(resources, "resource")} of ours`, going.filter((line) => line !== false).map(gone)),
    section(
      "Made by the cluster's controllers, and removed too",
      leftovers.map(({ kind, id, detail }) => gone(`${kind} ${id}${detail ? ` (${detail})` : ""}`)),
    ),
    renderVolumePlan(volumes, deleteVolumes),
    renderNeighbours(neighbours),
    section(
      "Yours, and left as they are",
      [...new Set(staying)].map((line) => `  ${line}`),
    ),
  );
}
