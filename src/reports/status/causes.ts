import { DescribeAccessEntryCommand, EKSClient } from "@aws-sdk/client-eks";
import { isDenied, isNotFound, unless } from "../../aws/errors.ts";
import { roleArn } from "../../model/arns.ts";
import type { Problem } from "../../model/errors.ts";
import { unique } from "../../model/values.ts";
import { type ObservedGroup, observeGroups } from "./observe.ts";
import { problemOf, repair, type StatusInput } from "./remedies.ts";

/** A problem, and the groups whose trouble it explains. */
export interface Cause extends Problem {
  groups: string[];
}

const about = (groups: string[], problem: Problem): Cause => ({
  ...problem,
  groups,
  where: groups.length > 0 ? `node group${groups.length > 1 ? "s" : ""} ${groups.join(", ")}` : problem.where,
});

/** Worth asking even while nodes are Ready, since they stay so until their token runs out. */
export async function missingEntries(input: StatusInput): Promise<Cause[]> {
  const { aws, spec } = input;
  const found = await Promise.all(
    spec.iam.roles
      .filter((role) => role.accessEntry)
      .map(async (role) => {
        const principalArn = roleArn(spec, role);
        const read = aws
          .client(EKSClient)
          .send(new DescribeAccessEntryCommand({ clusterName: spec.name, principalArn }));
        const exists = unless(read, isNotFound).then(Boolean);
        if ((await unless(exists, isDenied)) !== false) return [];
        const groups = spec.nodeGroups.filter((group) => group.role === role.key).map((group) => group.name);
        return about(groups, {
          where: role.purpose,
          code: "no-access-entry",
          message: `The role ${principalArn} has no access entry, so the cluster turns its nodes away.`,
          hint: repair(input),
        });
      }),
  );
  return found.flat();
}

/** Only the latest attempt counts: a failure that a success followed is over. */
async function failedLaunches(input: StatusInput, group: ObservedGroup): Promise<Cause[]> {
  const { AutoScalingClient, DescribeScalingActivitiesCommand } = await import("@aws-sdk/client-auto-scaling");
  const latest = await Promise.all(
    group.scalingGroups.map(async (AutoScalingGroupName) => {
      const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, MaxRecords: 1 });
      return (await input.aws.client(AutoScalingClient).send(command)).Activities?.[0];
    }),
  );
  return latest
    .filter((activity) => activity?.StatusCode === "Failed" || activity?.StatusCode === "Cancelled")
    .map((activity) => problemOf(input, "", { message: activity?.StatusMessage }, "launch-failed"))
    .map((problem) => about([group.spec.name], problem));
}

async function missingRoutes({ aws, spec, commandFor }: StatusInput, groups: ObservedGroup[]): Promise<Cause[]> {
  const { wayOutFault } = await import("../../checks/subnets.ts");
  const found = await Promise.all(
    unique(groups.flatMap((group) => group.subnetIds)).map(async (id) => {
      const users = groups.filter((group) => group.subnetIds.includes(id)).map((group) => group.spec);
      const allManaged = users.every(({ type }) => type === "managed");
      const fault = await wayOutFault(aws, spec, id, allManaged);
      if (!fault) return [];
      const ours = `Its route, NAT gateway or endpoints were deleted. Put them back with: ${commandFor("up")}`;
      return about(
        users.map(({ name }) => name),
        {
          code: "no-route",
          message: `${fault.message}${fault.isSure ? "" : " There may be a way that this account cannot see."}`,
          hint: spec.network.kind === "made" ? ours : fault.hint,
        },
      );
    }),
  );
  return found.flat();
}

/** Why these groups lack nodes. `known` are causes found earlier, which come first in the result. */
export async function explainGroups(input: StatusInput, groups: ObservedGroup[], known: Cause[]): Promise<Cause[]> {
  if (groups.length === 0) return known;
  const found = await Promise.all(
    [missingRoutes(input, groups), ...groups.map((group) => failedLaunches(input, group))].map((read) =>
      unless(read, isDenied),
    ),
  );
  const causes = [...known, ...found.flatMap((it) => it ?? [])];
  // EKS's own word for these causes is vaguer, such as that instances failed to join.
  const reported = groups
    .filter((group) => !causes.some((cause) => cause.groups.includes(group.spec.name)))
    .flatMap((group) => group.issues.map((issue) => about([group.spec.name], problemOf(input, "", issue))));
  return [...causes, ...reported];
}

export const withoutGroups = ({ groups: _, ...problem }: Cause): Problem => problem;

/** Why nodes do not join, as far as AWS can tell. It explains a failure, so it never adds one of its own. */
export async function explainNodes(input: StatusInput): Promise<Problem[]> {
  const { aws, spec } = input;
  try {
    const groups = (await observeGroups(aws, spec)).filter((group) => group.state !== "missing");
    // Entries are made before groups, so without a group a missing entry means only that the run did not get that far.
    const entries = groups.length > 0 ? await missingEntries(input) : [];
    return (await explainGroups(input, groups, entries)).map(withoutGroups);
  } catch {
    return [];
  }
}
