import { defaultRegion } from "../aws/session.ts";
import type { Invocation } from "../commands/types.ts";
import { Refusal } from "../errors.ts";

/** Which cluster `kubeconfig` and `token` mean. With --name and --region they read no file, and never the state. */
export async function identify({ flags, io }: Invocation): Promise<{ name: string; region: string; account?: string }> {
  const source: { name?: string; region?: string; account?: string } =
    flags.name && flags.region && !flags.file
      ? flags
      : await (await import("../config/source.ts")).readSource(flags, io);
  const { name, account } = source;
  const region = source.region ?? (await defaultRegion(flags.profile));
  if (name && region) return { name, region, account };
  throw new Refusal(name ? "no-region" : "no-name", `Which cluster? Its ${name ? "region" : "name"} is missing.`, {
    hint: `Add ${name ? "--region REGION" : "--name NAME"}, or -f FILE.`,
  });
}
