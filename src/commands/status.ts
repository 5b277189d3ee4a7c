import { EXIT } from "../model/errors.ts";
import { readStatus } from "../reports/status/index.ts";
import { isFinished, latestRevision } from "../state/record.ts";
import type { Command } from "../ui/invocation.ts";
import { renderStatus } from "../ui/status.ts";
import { openRecordedCluster } from "./cluster.ts";

export const status: Command = async (invocation) => {
  const { aws, record, commandFor } = await openRecordedCluster(invocation);
  const found = await readStatus({ aws, spec: latestRevision(record).spec, converged: isFinished(record), commandFor });
  return {
    json: found,
    text: renderStatus(found, commandFor("upgrade")),
    exitCode: found.healthy ? EXIT.done : EXIT.failed,
  };
};
