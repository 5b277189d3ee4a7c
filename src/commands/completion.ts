import { completionScripts } from "../ui/completion.ts";
import type { Result } from "../ui/invocation.ts";

export function completion(args: string[]): Result {
  const shell = args[0] as keyof typeof completionScripts;
  const script = completionScripts[shell]();
  return { json: { shell, script }, text: script };
}
