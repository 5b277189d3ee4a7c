import { describeStatement, statementsIn } from "../model/policy-statements.ts";
import { logicalName } from "../model/resource.ts";
import type { Spec } from "../model/spec.ts";
import type { IamInput } from "../programs/inputs.ts";
import { publicRanges, rangesBeyond } from "../resources/control-plane-properties.ts";
import { TYPE } from "../resources/index.ts";
import { controlPlaneOf } from "../state/checkpoint.ts";
import type { StackDiff } from "./preview.ts";

// What an update's first pass leaves in place, since a later step of the same run still needs it.

const MOST_PUBLIC_RANGES = 40;
/** The two ways in which a role trusts pods. */
const FOR_PODS = /AssumeRoleWithWebIdentity|pods\.eks\.amazonaws\.com/;

/** The ranges that reach the public endpoint now, and once the plan is applied. */
function endpointRanges({ snapshot, steps }: StackDiff): [now: string[], next: string[]] {
  const now = controlPlaneOf(snapshot.current)?.outputs?.vpcConfig;
  const next = steps.cluster.find(({ type }) => type === TYPE.cluster)?.inputs?.vpcConfig ?? now;
  return [publicRanges(now), publicRanges(next)];
}

/** Whether the plan may let this machine reach an API that it cannot reach now. */
export function opensEndpoint(diff: StackDiff): boolean {
  const [now, next] = endpointRanges(diff);
  const addsRule = diff.steps.cluster.some(({ type, action }) => type === TYPE.ingressRule && action === "create");
  return addsRule || rangesBeyond(next, now).length > 0;
}

/** If the plan closes or narrows the public endpoint, one that admits both the old ranges and the new. */
export function endpointForDrain(diff: StackDiff): Spec["endpoint"] | undefined {
  const [now, next] = endpointRanges(diff);
  if (rangesBeyond(now, next).length === 0) return undefined;
  const both = [...now, ...rangesBeyond(next, now)];
  return { ...diff.spec.endpoint, public: true, allowedCidrs: both.length > MOST_PUBLIC_RANGES ? now : both };
}

/** By role, the statements of trust that the plan takes away. What uses a role is switched over in between. */
export function endingTrust({ steps }: StackDiff): IamInput["keepTrust"] {
  const ending = steps.iam
    .filter(
      ({ type, action, diffs }) => type === TYPE.role && action === "update" && diffs.includes("assumeRolePolicy"),
    )
    .map(({ urn, oldInputs, inputs }) => {
      const staying = statementsIn(inputs?.assumeRolePolicy).map(describeStatement);
      const old = statementsIn(oldInputs?.assumeRolePolicy);
      const kept = old.filter((it) => FOR_PODS.test(describeStatement(it)) && !staying.includes(describeStatement(it)));
      return [logicalName(urn), kept] as const;
    })
    .filter(([, statements]) => statements.length > 0);
  return ending.length > 0 ? Object.fromEntries(ending) : undefined;
}
