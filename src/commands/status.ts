import { EXIT } from "../errors.ts";
import { readStatus } from "../status/index.ts";
import { renderStatus } from "../ui/status.ts";
import { openTarget, requireRecord } from "./target.ts";
import type { Command } from "./types.ts";

export const status: Command = async (invocation) => {
  const target = await openTarget(invocation);
  const found = await readStatus(target.aws, requireRecord(target));
  return { json: found, text: renderStatus(found), exitCode: found.healthy ? EXIT.done : EXIT.failed };
};
