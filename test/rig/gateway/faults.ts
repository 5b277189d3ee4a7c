import type { AwsResponse } from "../types.ts";
import type { Call } from "./calls.ts";
import { type AwsError, denied, errorResponse, internalError, throttled } from "./errors.ts";

/** A predicate, or `service:Action` with `*` as a wildcard, such as `ec2:Create*`. */
export type Match = string | ((call: Call) => boolean);

/** No response means that the connection is dropped. */
export type Outcome = AwsResponse | undefined;

/** Stands between a call and the account. The call takes effect only if, and when, `proceed` is called. */
export type Interceptor = (call: Call, proceed: () => Promise<Outcome>) => Outcome | Promise<Outcome>;

export interface FaultOptions {
  /** How many matching calls go by untouched first. */
  skip?: number;
  /** How many calls are hit. */
  times?: number;
  /** Lets the call take effect, so that only its answer is lost or held. */
  afterEffect?: boolean;
}

export interface Fault {
  /** The calls that it has hit. */
  hits: Call[];
  /** The first of them, once the fault is in force for it. */
  reached: Promise<Call>;
  /** Ends the fault, and lets any calls that it holds go on. */
  release(): void;
}

function matches(match: Match, call: Call): boolean {
  if (typeof match === "function") return match(call);
  const pattern = new RegExp(`^${match.replaceAll("*", ".*")}$`);
  return pattern.test(`${call.service}:${call.action}`) || pattern.test(call.permission);
}

/** Faults apply to the calls that are logged, and never to a test's own. */
export class Faults {
  readonly #active = new Map<Fault, Interceptor>();

  /** The general hook, from which the others are made. */
  intercept(match: Match, interceptor: Interceptor, options: FaultOptions = {}): Fault {
    let { skip = 0, times = Number.POSITIVE_INFINITY } = options;
    let reach: (call: Call) => void;
    const fault: Fault = {
      hits: [],
      reached: new Promise((resolve) => {
        reach = resolve;
      }),
      release: () => void this.#active.delete(fault),
    };
    this.#active.set(fault, async (call, proceed) => {
      if (!matches(match, call) || skip-- > 0 || times-- <= 0) return proceed();
      const outcome = options.afterEffect ? await proceed() : undefined;
      fault.hits.push(call);
      reach(call);
      return interceptor(call, options.afterEffect ? async () => outcome : proceed);
    });
    return fault;
  }

  /** Answers with this error, in the service's own format, until released. */
  fail(match: Match, error: AwsError | ((call: Call) => AwsError), options?: FaultOptions): Fault {
    const answer = (call: Call) => errorResponse(call.service, typeof error === "function" ? error(call) : error);
    return this.intercept(match, answer, options);
  }

  /** Until released. As in IAM, nothing can deny GetCallerIdentity. */
  deny(match: Match, options?: FaultOptions): Fault {
    return this.fail((call) => call.action !== "GetCallerIdentity" && matches(match, call), denied, options);
  }

  denyWrites(): Fault {
    return this.deny((call) => call.write);
  }

  denyIamWrites(): Fault {
    return this.deny((call) => call.write && call.service === "iam");
  }

  /** Once, unless `times` says otherwise. */
  throttle(match: Match, options?: FaultOptions): Fault {
    return this.fail(match, throttled, { times: 1, ...options });
  }

  /** A 500; once, unless `times` says otherwise. */
  serverError(match: Match, options?: FaultOptions): Fault {
    return this.fail(match, internalError, { times: 1, ...options });
  }

  /** Closes the connection without an answer; once, unless `times` says otherwise. */
  drop(match: Match, options?: FaultOptions): Fault {
    return this.intercept(match, () => undefined, { times: 1, ...options });
  }

  /** Keeps matching calls waiting until released. */
  hold(match: Match, options?: FaultOptions): Fault {
    const gate = new EventTarget();
    const released = new Promise((resolve) => gate.addEventListener("open", resolve));
    const fault = this.intercept(match, (_, proceed) => released.then(proceed), options);
    const end = fault.release;
    fault.release = () => {
      end();
      gate.dispatchEvent(new Event("open"));
    };
    return fault;
  }

  /** Calls `kill` at the nth (from 1) matching call, which is never answered. */
  killAt(nth: number, kill: () => void, options: { match?: Match; afterEffect?: boolean } = {}): Fault {
    const { match = (call) => call.write, afterEffect } = options;
    return this.intercept(match, () => void kill(), { skip: nth - 1, times: 1, afterEffect });
  }

  /** Releases every fault. */
  clear(): void {
    for (const fault of [...this.#active.keys()]) fault.release();
  }

  /** For the gateway: passes a call through the faults, oldest first. */
  apply(call: Call, handle: () => Promise<Outcome>): Promise<Outcome> {
    const chain = [...this.#active.values()].reduceRight<() => Promise<Outcome>>(
      (next, interceptor) => async () => interceptor(call, next),
      handle,
    );
    return chain();
  }
}
