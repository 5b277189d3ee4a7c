import { planRelease, release as releaseCluster } from "../operations/release.ts";
import { labelOf } from "../resources/index.ts";
import type { Command } from "../ui/invocation.ts";
import { table } from "../ui/table.ts";
import { count, paragraphs, wrap } from "../ui/text.ts";
import { openRecordedCluster } from "./cluster.ts";
import { withEngines } from "./planning.ts";

export const release: Command = async (invocation) => {
  const { host } = invocation;
  const cluster = await openRecordedCluster(invocation);
  const { name, aws, record } = cluster;

  return withEngines(invocation, cluster, async (target) => {
    const planned = await planRelease(target, record);
    const text = `eks-install will stop managing ${name} and its ${count(planned.resources.length, "resource")}. They keep running and billing, and it can no longer change or destroy them.`;
    host.notify({ type: "text", text: wrap(text) });
    const archive = await releaseCluster(planned, host);

    const resources = planned.resources.map((it) => ({ subject: labelOf(it), type: it.type, id: it.id ?? "" }));
    return {
      json: { name, region: aws.region, archive, resources },
      text: paragraphs(
        table([["RESOURCE", "ID"], ...resources.map(({ subject, id }) => [subject, id])]),
        `${name} is yours, and nothing was deleted. Its state is archived at\n  ${archive}`,
      ),
    };
  });
};
