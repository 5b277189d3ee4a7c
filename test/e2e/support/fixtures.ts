import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { STACKS } from "../../../src/programs/inputs.ts";
import { checkpointKey } from "../../../src/state/checkpoint.ts";
import { RECORD_KEY } from "../../../src/state/record.ts";

/** A folder for each release, with a cluster's state for each example. Those of past releases are never rewritten. */
export const FIXTURES = fileURLToPath(new URL("../../fixtures/state", import.meta.url));

export async function keepState(example, account) {
  const { productVersion } = JSON.parse(await account.readState(RECORD_KEY));
  for (const key of [RECORD_KEY, ...STACKS.map(checkpointKey)]) {
    const path = join(FIXTURES, productVersion, example, key);
    mkdirSync(dirname(path), { recursive: true });
    // The eks plugin's notes on where its resources were declared are paths of the machine that ran it.
    const portable = (name, value) => (name === "sourcePosition" || name === "stackTrace" ? undefined : value);
    writeFileSync(path, JSON.stringify(JSON.parse(await account.readState(key), portable)));
  }
}
