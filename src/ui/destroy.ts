import type { Leftover, Volume } from "../aws/leftovers/index.ts";
import type { Spec } from "../model/spec.ts";
import { money } from "./cost.ts";
import { style } from "./style.ts";
import { table } from "./table.ts";
import { count, hang, indent, paragraphs, section } from "./text.ts";

interface Destruction {
  spec: Spec;
  resources: number;
  leftovers: Leftover[];
  volumes: Volume[];
  deleteVolumes?: boolean;
}

const volumeTable = (volumes: Volume[]): string[] =>
  volumes.length === 0
    ? []
    : [
        indent(
          table(
            volumes.map(({ id, sizeGiB, type, claim, monthlyCost, currency }) => [
              id,
              `${sizeGiB} GiB ${type}`,
              monthlyCost === undefined ? "price unknown" : `${money(monthlyCost, currency)} a month`,
              claim ?? "",
            ]),
          ),
        ),
      ];

/** The volumes that outlive the cluster. Empty when there are none. */
export const renderVolumes = (volumes: Volume[]): string =>
  section("Volumes that are kept, with their data, and go on billing", volumeTable(volumes)) || "";

export function renderDestroy({ spec, resources, leftovers, volumes, deleteVolumes }: Destruction): string {
  const { network, iam, nodeGroups } = spec;
  const madeRoles = iam.roles.filter((role) => !role.brought).length;
  const going = [
    `the Kubernetes ${spec.version} control plane, its logs and everything that runs on it`,
    nodeGroups.length > 0 &&
      `${count(nodeGroups.length, "node group")}: ${nodeGroups.map(({ name }) => name).join(", ")}`,
    network.kind === "made" && `the VPC ${network.cidr}, with its subnets and gateways`,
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
    deleteVolumes
      ? section(style.red("Volumes that are deleted, with their data"), volumeTable(volumes))
      : volumes.length > 0 && `${renderVolumes(volumes)}\n  To delete them too, answer no and add --delete-volumes.`,
    section(
      "Yours, and left as they are",
      [...new Set(staying)].map((line) => `  ${line}`),
    ),
  );
}
