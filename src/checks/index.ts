import { isDenied } from "../aws/errors.ts";
import { factsOf } from "../aws/facts.ts";
import { fewAtOnce } from "../aws/few-at-once.ts";
import type { Aws } from "../aws/session.ts";
import { Failure, Interrupted, messageOf, type Problem, Refusal } from "../model/errors.ts";
import type { Note } from "../model/host.ts";
import { unique } from "../model/values.ts";
import { nearest, refusal } from "../resolve/context.ts";
import { addons, coredns } from "./addons.ts";
import { credentials, logGroup, support } from "./cluster.ts";
import { fixedInVpc } from "./fixed.ts";
import { cautions, GUARDS } from "./guards.ts";
import { principals, roles } from "./iam.ts";
import { keys } from "./keys.ts";
import { CHECK_NAMES, type CheckName } from "./names.ts";
import { addresses, instanceTypes, securityGroups } from "./nodes.ts";
import { assertOurs } from "./ownership.ts";
import { quotas } from "./quotas.ts";
import { subnets } from "./subnets.ts";
import type { Check, CheckInput, GuardInput, Report } from "./types.ts";

const CHECKS: Record<Exclude<CheckName, "insights">, Check> = {
  credentials,
  support,
  subnets,
  addresses,
  "security-groups": securityGroups,
  roles,
  principals,
  keys,
  "log-group": logGroup,
  "instance-types": instanceTypes,
  quotas,
  addons,
  coredns,
};

interface Outcome {
  problems: Problem[];
  notes: Note[];
}

/** Runs one check. What it cannot read is a warning: the run then goes on as it would with no check at all. */
export async function runCheck(name: keyof typeof CHECKS, input: CheckInput): Promise<Outcome> {
  const problems: Problem[] = [];
  const warnings: string[] = [];
  let unread: string | undefined;
  const report: Report = {
    refuse: (message, hint) => void problems.push({ code: "check-failed", where: `check ${name}`, message, hint }),
    warn: (message) => void warnings.push(message),
    async each(items, part) {
      await fewAtOnce(items, (item) =>
        part(item).catch((error: unknown) => {
          const isFromAws = error instanceof Error && ("$metadata" in error || isDenied(error));
          if (error instanceof Failure || !isFromAws) throw error;
          unread ??= `Check ${name} is incomplete, as it ${isDenied(error) ? "may" : "could"} not read all that it needs: ${messageOf(error)}`;
        }),
      );
    },
  };
  await report.each([CHECKS[name]], (check) => check(input, report));
  return {
    problems: problems.sort((a, b) => a.message.localeCompare(b.message)),
    notes: unique([...warnings.sort(), ...(unread ? [unread] : [])]).map((message) => ({ level: "warning", message })),
  };
}

/** With no control plane, only a VPC that a failed install did get to make still binds. */
async function fixedByEarlierVpc({ aws, spec, previous, live }: CheckInput): Promise<Problem[]> {
  const problems = previous?.network.kind === "made" && !live.cluster ? fixedInVpc(previous, spec) : [];
  if (problems.length === 0) return [];
  const { networkUse } = await import("../aws/ec2-checks.ts");
  return (await networkUse(aws, "vpcs", spec.name)).ours > 0 ? problems : [];
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(new Interrupted());
    if (signal.aborted) stop();
    signal.addEventListener("abort", stop);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

/** Runs the guards and the checks, reading only, and throws one Refusal with all that they find. */
export async function runChecks(
  request: GuardInput & { aws: Aws; skip: string[]; previewing?: boolean; signal: AbortSignal },
): Promise<{ notes: Note[] }> {
  const { aws, spec, previous, live, skip, signal } = request;
  const unknown = skip.find((name) => !CHECK_NAMES.includes(name as CheckName));
  if (unknown !== undefined) {
    throw new Refusal("unknown-check", `There is no check "${unknown}" that can be skipped.`, {
      hint: `${nearest(unknown, [...CHECK_NAMES])} The checks are ${CHECK_NAMES.join(", ")}.`,
    });
  }
  assertOurs(live, { name: spec.name, state: spec.state, recorded: previous !== undefined });

  const input: CheckInput = { ...request, facts: factsOf(aws) };
  // Credentials that would not last through an install will do for a plan.
  const names = (Object.keys(CHECKS) as (keyof typeof CHECKS)[]).filter(
    (name) => !skip.includes(name) && !(request.previewing && name === "credentials"),
  );
  const [fixed, outcomes] = await untilAborted(
    Promise.all([fixedByEarlierVpc(input), Promise.all(names.map((name) => runCheck(name, input)))]),
    signal,
  );
  const guarded = [...fixed, ...GUARDS.flatMap((guard) => [...guard(input)])];
  const problems = [...guarded, ...outcomes.flatMap((outcome) => outcome.problems)];
  if (problems.length > 0) {
    const skippable =
      guarded.length < problems.length ? "If a check is wrong about your account, pass --skip-check NAME." : undefined;
    throw refusal(guarded[0]?.code ?? "check-failed", problems, skippable);
  }
  const skipped: Note[] = skip.length > 0 ? [{ level: "info", message: `Skipped checks: ${skip.join(", ")}.` }] : [];
  return { notes: [...cautions(input), ...outcomes.flatMap((outcome) => outcome.notes), ...skipped] };
}
