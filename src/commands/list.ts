import { connect } from "../aws/session.ts";
import { readSource } from "../config/source.ts";
import { isFinished, latestRevision, listRecords } from "../state/record.ts";
import { openState } from "../state/store/index.ts";
import type { Command } from "../ui/invocation.ts";
import { table } from "../ui/table.ts";

export const list: Command = async ({ flags, io }) => {
  const source = await readSource(flags, io);
  const aws = await connect({ region: source.region, profile: flags.profile });
  const state = await openState(aws, source.state, io.cwd);
  const records = await Promise.all((await state.folders()).sort().map((region) => listRecords(state, region)));
  const clusters = records.flat().map((record) => {
    const { spec } = latestRevision(record);
    return {
      name: spec.name,
      region: spec.region,
      version: spec.version,
      compute: [...new Set([...(spec.autoMode ? ["auto"] : []), ...spec.nodeGroups.map(({ type }) => type)])],
      converged: isFinished(record),
    };
  });
  const rows = clusters.map((c) => [
    c.name,
    c.region,
    c.version,
    c.compute.join(", "),
    c.converged ? "finished" : "unfinished",
  ]);
  return {
    json: { state: state.url, clusters },
    text:
      rows.length > 0
        ? table([["NAME", "REGION", "VERSION", "COMPUTE", "LAST RUN"], ...rows])
        : `No clusters in ${state.url}.`,
  };
};
