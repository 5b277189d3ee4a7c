import { shortForm } from "../config/parse.ts";
import { renderConfig } from "../config/render.ts";
import { lastApplied } from "../state/record.ts";
import type { Command } from "../ui/invocation.ts";
import { openRecordedCluster } from "./cluster.ts";

export const config: Command = async (invocation) => {
  const recorded = lastApplied((await openRecordedCluster(invocation)).record).config;
  return { json: recorded, text: renderConfig(shortForm(recorded)).trimEnd() };
};
