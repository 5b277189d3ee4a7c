import { execFileSync } from "node:child_process";

/** The oldest minor release of each major version that the real plugin accepts. */
const OLDEST_MINOR: Record<string, number> = { 1: 24, 2: 7 };

/** Fails where the real plugin would, so that the product's fallback for machines without the AWS CLI is tested. */
export function requireAwsCli(): void {
  const banner = execFileSync("aws", ["--version"], { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
  const [, major = "", minor] = /^aws-cli\/([1-9]\d*)\.(\d+)\.\d+(?:\s|$)/.exec(banner) ?? [];
  if (!major || Number(minor) < (OLDEST_MINOR[major] ?? 0)) {
    throw new Error(`The eks plugin needs aws-cli 1.24 or 2.7 or later, and \`aws --version\` printed: ${banner}`);
  }
}
