import type { Counted } from "../aws/ec2-checks.ts";
import { isNotFound, unless } from "../aws/errors.ts";
import type { Aws } from "../aws/session.ts";
import type { Spec } from "../model/spec.ts";
import { natGatewayCount } from "../model/spec-queries.ts";
import { extraNodesOfRolls, nodesToStart } from "./nodes.ts";
import { added, type Check, type CheckInput, type Report } from "./types.ts";

interface Quota {
  service: "ec2" | "vpc";
  code: string;
  what: string;
}

const VPCS: Quota = { service: "vpc", code: "L-F678F1CE", what: "VPCs" };

const NETWORK_QUOTAS: Record<Counted, Quota> = {
  vpcs: VPCS,
  // This quota is raised with that on VPCs, and only through it.
  internetGateways: { ...VPCS, what: "internet gateways" },
  addresses: { service: "ec2", code: "L-0263D0A3", what: "Elastic IPs" },
};

/** EC2 counts vCPUs by the letters that start a type's name. */
const VCPU_QUOTAS: [families: RegExp, label: string, onDemand: string, spot: string][] = [
  [/^(g|gr|vt)$/, "G and VT", "L-DB2E81BA", "L-3819A6DF"],
  [/^p$/, "P", "L-417A185B", "L-7212CCBC"],
  [/^inf$/, "Inf", "L-1945791B", "L-B5D1601B"],
  [/^trn$/, "Trn", "L-2C3B7624", "L-6B0D517C"],
  [/^f$/, "F", "L-74FC7D96", "L-88CF9481"],
  [/^x$/, "X", "L-7295265B", "L-E3A00192"],
  [/^([acdhimrtz]|im|is)$/, "standard", "L-1216C47A", "L-34B43A08"],
];

export function vcpuQuota(type: string, spot: boolean): Quota | undefined {
  // The spot quota for P covers P2 to P4; later generations are counted apart.
  if (spot && Number(/^p(\d+)/.exec(type)?.[1]) >= 5) return undefined;
  const family = /^[a-z]+/.exec(type)?.[0] ?? "";
  const [, label, onDemandCode, spotCode] = VCPU_QUOTAS.find(([families]) => families.test(family)) ?? [];
  const code = spot ? spotCode : onDemandCode;
  return code
    ? { service: "ec2", code, what: `vCPUs of ${label} ${spot ? "spot" : "on-demand"} instances` }
    : undefined;
}

/** An account that never changed a quota may have only AWS's default for it. */
async function limitOf(aws: Aws, { service, code }: Quota): Promise<number | undefined> {
  const sdk = await import("@aws-sdk/client-service-quotas");
  const client = aws.client(sdk.ServiceQuotasClient);
  const which = { ServiceCode: service, QuotaCode: code };
  const reply =
    (await unless(client.send(new sdk.GetServiceQuotaCommand(which)), isNotFound)) ??
    (await client.send(new sdk.GetAWSDefaultServiceQuotaCommand(which)));
  return reply.Quota?.Value;
}

async function judge(aws: Aws, report: Report, quota: Quota, count: () => Promise<{ need: number; used: number }>) {
  const [limit = Number.POSITIVE_INFINITY, { need, used }] = await Promise.all([limitOf(aws, quota), count()]);
  if (need <= 0 || need + used <= limit) return;
  report.refuse(
    `The quota on ${quota.what} in ${aws.region} is short: the cluster needs ${need} more, the account uses ${used}, and the quota is ${limit}.`,
    `Free some, or run: aws service-quotas request-service-quota-increase --region ${aws.region} --service-code ${quota.service} --quota-code ${quota.code} --desired-value ${need + used}`,
  );
}

function networkNeeds({ network }: Spec): { kind: Counted; count: number }[] {
  if (network.kind === "brought") return [];
  const counts: Record<Counted, number> = { vpcs: 1, internetGateways: 1, addresses: natGatewayCount(network) };
  return Object.entries(counts).flatMap(([kind, count]) => (count > 0 ? { kind: kind as Counted, count } : []));
}

async function vcpus(input: CheckInput, report: Report): Promise<void> {
  const { aws, facts } = input;
  const starting = [...nodesToStart(input), ...extraNodesOfRolls(input)].map(({ group, count }) => ({
    type: group.instanceTypes[0] ?? "",
    spot: group.spot,
    count,
  }));
  if (starting.length === 0) return;
  const { runningInstances } = await import("../aws/ec2-checks.ts");
  const running = await runningInstances(aws);
  const total = async (instances: { type: string; spot: boolean; count?: number }[], { code }: Quota) => {
    const counted = instances.filter(({ type, spot }) => vcpuQuota(type, spot)?.code === code);
    const sizes = await Promise.all(
      counted.map(async ({ type, count = 1 }) => count * ((await facts.instanceType(type))?.vcpus ?? 0)),
    );
    return sizes.reduce((sum, size) => sum + size, 0);
  };
  const all = starting.flatMap(({ type, spot }) => vcpuQuota(type, spot) ?? []);
  const distinct = [...new Map(all.map((quota) => [quota.code, quota])).values()];
  await report.each(distinct, (quota) =>
    judge(aws, report, quota, async () => ({ need: await total(starting, quota), used: await total(running, quota) })),
  );
}

export const quotas: Check = async (input, report) => {
  const { aws, spec } = input;
  await Promise.all([
    report.each([input], () => vcpus(input, report)),
    report.each(added(input, networkNeeds), ({ kind, count }) =>
      judge(aws, report, NETWORK_QUOTAS[kind], async () => {
        const { used, ours } = await (await import("../aws/ec2-checks.ts")).networkUse(aws, kind, spec.name);
        return { need: count - ours, used };
      }),
    ),
  ]);
};
