import { isDenied } from "../aws/errors.ts";
import { factsOf } from "../aws/facts.ts";
import { type Aws, assertAccount } from "../aws/session.ts";
import type { Config } from "../model/config.ts";
import { messageOf, Refusal } from "../model/errors.ts";
import type { Spec } from "../model/spec.ts";
import { chooseSpec } from "./choose.ts";

/**
 * With `previous`, every choice is kept unless what it follows from changed, and the same config costs no AWS call.
 * `moveTo` overrides the version and moves images and add-ons that the user did not pin to their current releases.
 */
export async function resolveSpec(
  config: Config,
  { aws, ...rest }: { aws: Aws; state: string; previous?: Spec; moveTo?: string },
): Promise<Spec> {
  assertAccount(aws, config.name, config.account);
  assertAccount(aws, config.name, rest.previous?.account);
  if (rest.previous && rest.previous.region !== aws.region) {
    throw new Refusal(
      "wrong-region",
      `This state holds cluster ${config.name} in ${rest.previous.region}, not ${aws.region}.`,
      {
        hint: `Pass --region ${rest.previous.region}, or use another name or --state for a second cluster.`,
      },
    );
  }
  try {
    return await chooseSpec(config, { ...rest, facts: factsOf(aws), caller: aws });
  } catch (error) {
    if (!isDenied(error)) throw error;
    throw new Refusal("lookup-denied", `The plan depends on something that you may not read: ${messageOf(error)}`, {
      hint: "Allow that action. docs/checks.md lists the reads that a plan needs.",
      cause: error,
    });
  }
}
