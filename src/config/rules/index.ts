import type { Finding } from "../finding.ts";
import type { Config } from "../schema.ts";

export function brokenRules(_config: Config): Finding[] {
  return [];
}
