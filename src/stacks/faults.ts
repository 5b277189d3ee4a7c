import { Failure, Refusal } from "../model/errors.ts";
import type { Step } from "../model/resource.ts";
import type { StackName } from "../programs/inputs.ts";
import { labelOf } from "../resources/index.ts";
import { isNoise, plainMessage } from "./fault-text.ts";
import type { Fault, Operation } from "./protocol.ts";

const AGAIN = "run the same command again: it goes on from here.";

const EXISTS = /AlreadyExists|AlreadyAssociated|\.Duplicate|InvalidSubnet\.Conflict|already (exists|in use)/;
const UNANSWERED = /request send failed|exceeded maximum number of attempts|StatusCode: 5\d\d/;

/** Known causes, tried in order. */
const ADVICE: { pattern: RegExp; code: string; hint: string }[] = [
  {
    // The aws plugin has words of its own for this, and passes on those of AWS's Go SDK in the middle of a run.
    pattern: /SSO session (has )?expired|refresh cached SSO|refresh SSO login|SSO: GetRoleCredentials.*Unauthorized/i,
    code: "credentials-expired",
    hint: `Run \`aws sso login\` for this profile, then \`eks-install unlock\` if the lock was left, and ${AGAIN}`,
  },
  {
    pattern: /no space left on device/i,
    code: "disk-full",
    hint: `Free some disk space or set TMPDIR to a folder with more room, and ${AGAIN}`,
  },
  {
    pattern: /ExpiredToken|RequestExpired|token.* expired/i,
    code: "credentials-expired",
    hint: `Renew the credentials, run \`eks-install unlock\` if the lock was left, and ${AGAIN}`,
  },
  {
    pattern: /AccessDenied|UnauthorizedOperation|not authorized to perform/,
    code: "aws-denied",
    hint: `\`eks-install policy\` prints what the deployer needs. Grant it and ${AGAIN}`,
  },
  {
    pattern: /PodEvictionFailure/,
    code: "roll-blocked",
    hint: `A PodDisruptionBudget allows no eviction: see \`kubectl get pdb -A\`. Loosen it or add replicas, and ${AGAIN}`,
  },
  {
    pattern:
      /NodeCreationFailure|AsgInstanceLaunchFailures|InsufficientInstanceCapacity|waiting for Auto Scaling Group.*capacity/,
    code: "nodes-not-ready",
    hint: `Mend the cause and ${AGAIN}`,
  },
  {
    pattern: /Throttl|Rate exceeded|RequestLimitExceeded|TooManyRequests/,
    code: "throttled",
    hint: `AWS is limiting this account's requests. Wait a little and ${AGAIN}`,
  },
  { pattern: /LimitExceeded/, code: "quota-exceeded", hint: `Raise the quota in Service Quotas and ${AGAIN}` },
  {
    pattern: /DependencyViolation|has (nodegroups|Fargate profiles) attached/i,
    code: "still-in-use",
    hint: `Something that eks-install did not make still uses it. Remove that and ${AGAIN}`,
  },
  {
    pattern: EXISTS,
    code: "stack-failed",
    hint: `If eks-install did not make the one that is there, remove it. Either way, ${AGAIN}`,
  },
  {
    pattern: /stack is currently locked/,
    code: "locked",
    hint: "A run was killed or is still stopping. Once it is gone, run `eks-install unlock` and then this command again.",
  },
];

export class EngineFailure extends Failure {
  /** Creates that failed, though what they were to make may be there. */
  uncertainCreates: Step[] = [];
}

/** The first real cause, once, with advice. The rest is in the log. */
export function engineFailure(
  stack: StackName,
  verb: Operation["verb"],
  faults: Fault[],
  steps: Map<string, Step>,
): Failure {
  const fault = faults.find((candidate) => !isNoise(candidate)) ?? faults[0];
  const cause = plainMessage(fault?.message ?? "the engine gave no reason");
  if (verb === "preview" && /marked for protection|is protected/.test(cause))
    return protectedRefusal(cause.match(/::([^:"]+)"/)?.[1]);

  const step = steps.get(fault?.urn ?? "");
  const planning = verb === "preview" || verb === "refresh";
  const what =
    verb === "refresh"
      ? "Could not compare the state with AWS"
      : verb === "preview"
        ? `Could not plan the ${stack} stack`
        : step
          ? `Could not ${step.action} ${labelOf(step)}`
          : `The ${stack} stack failed`;
  const { code, hint } = ADVICE.find(({ pattern }) => pattern.test(cause)) ?? {
    code: planning ? "plan-failed" : "stack-failed",
    hint: `--verbose shows the engine's output. Mend the cause and ${AGAIN}`,
  };
  const uncertainCreates = faults
    .filter(({ message }) => EXISTS.test(message) || UNANSWERED.test(message))
    .flatMap(({ urn = "" }) => steps.get(urn) ?? [])
    .filter(({ action }) => action === "create" || action === "replace");
  return Object.assign(new EngineFailure(code, `${what}: ${cause}`, { hint }), { uncertainCreates });
}

export const protectedRefusal = (subject = "a protected resource"): Refusal =>
  new Refusal("would-replace-cluster", `This change would replace or delete ${subject}, and the cluster with it.`, {
    hint: "Put the setting back. To have it changed, make a new cluster under another name and move the workloads.",
  });
