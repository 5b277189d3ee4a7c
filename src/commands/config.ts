import { shortForm } from "../config/parse.ts";
import { renderConfig } from "../config/render.ts";
import { openTarget, requireRecord } from "./target.ts";
import type { Command } from "./types.ts";

export const config: Command = async (invocation) => {
  const recorded = requireRecord(await openTarget(invocation)).config;
  return { json: recorded, text: renderConfig(shortForm(recorded)).trimEnd() };
};
