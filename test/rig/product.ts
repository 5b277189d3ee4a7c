import { execFile } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { withLock } from "./lock.ts";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

const modified = (path: string) => statSync(join(ROOT, path), { throwIfNoEntry: false })?.mtimeMs ?? 0;

function isStale(): boolean {
  const sources = ["src", "scripts"].flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" }).map((path) => join(folder, path)),
  );
  const built = modified("dist/main.js");
  return [...sources, "package.json", "package-lock.json"].some((path) => modified(path) > built);
}

/** Builds the product unless dist is newer than its sources. */
export async function buildProduct(): Promise<void> {
  await withLock(join(ROOT, ".build.lock"), async () => {
    if (isStale()) await promisify(execFile)(process.execPath, ["scripts/build.js"], { cwd: ROOT });
  });
}

/** The rig is of use without the product, and whatever needs the product fails soon enough without it. */
export function buildProductOrWarn(): Promise<void> {
  return buildProduct().catch((error) => console.error(`eks-install does not build: ${error.message}`));
}
