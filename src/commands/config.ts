import { shortForm } from "../config/parse.ts";
import { renderConfig } from "../config/render.ts";
import type { Command } from "../ui/invocation.ts";
import { openCluster } from "./cluster.ts";

export const config: Command = async (invocation) => {
  const recorded = (await openCluster(invocation)).record.config;
  return { json: recorded, text: renderConfig(shortForm(recorded)).trimEnd() };
};
