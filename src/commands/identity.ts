import { defaultRegion } from "../aws/session.ts";
import { Refusal } from "../model/errors.ts";
import type { Invocation } from "../ui/invocation.ts";

export const noName = (): Refusal =>
  new Refusal("no-name", "No cluster is named.", {
    hint: "Pass --name NAME, or -f FILE with a name in it. `eks-install list` shows those that exist.",
  });

/** Which cluster `kubeconfig` and `token` mean. With --name and --region they read no file, and never the state. */
export async function identify({ flags, io }: Invocation): Promise<{ name: string; region: string; account?: string }> {
  const source: { name?: string; region?: string; account?: string } =
    flags.name && flags.region && !flags.file
      ? flags
      : await (await import("../config/source.ts")).readSource(flags, io);
  const { name, account } = source;
  if (!name) throw noName();
  const region = source.region ?? (await defaultRegion(flags.profile));
  if (region) return { name, region, account };
  throw new Refusal("no-region", "No AWS region is set.", { hint: "Pass --region, or -f FILE with a region in it." });
}
