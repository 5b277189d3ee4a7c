import { EXIT } from "../model/errors.ts";
import { readStatus } from "../reports/status/index.ts";
import { commandLine } from "../ui/command-line.ts";
import type { Command } from "../ui/invocation.ts";
import { renderStatus } from "../ui/status.ts";
import { openCluster } from "./cluster.ts";

export const status: Command = async (invocation) => {
  const { name, aws, record } = await openCluster(invocation);
  const { file, profile, state } = invocation.flags;
  const commandFor = (command: string) => commandLine(command, { name, region: aws.region, file, profile, state });
  const found = await readStatus({ aws, spec: record.spec, converged: record.converged, commandFor });
  return {
    json: found,
    text: renderStatus(found, commandFor("upgrade")),
    exitCode: found.healthy ? EXIT.done : EXIT.failed,
  };
};
