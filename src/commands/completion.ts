import { completionScripts } from "../ui/completion.ts";
import type { Command } from "./types.ts";

export const completion: Command = async ({ args }) => {
  const shell = args[0] as keyof typeof completionScripts;
  const script = completionScripts[shell]();
  return { json: { shell, script }, text: script };
};
