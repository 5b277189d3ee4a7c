import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";

export interface BundledPackage {
  name: string;
  version: string;
  license: string;
  folder: string;
}

/** The installed packages that put code into the bundles, one entry for each copy. */
export function bundledPackages(metafiles: Metafile[]): BundledPackage[] {
  const folders = metafiles
    .flatMap((metafile) => Object.values(metafile.outputs))
    .flatMap((output) => Object.entries(output.inputs))
    .filter(([, input]) => input.bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(folders)].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    if (typeof license !== "string") throw new Error(`${name} ${version} names no licence, so it cannot be bundled.`);
    return { name, version, license, folder };
  });
}

/** Each licence text once, under the packages that carry it. */
export function notices(packages: BundledPackage[]): string {
  const carriers = new Map<string, Set<string>>();
  for (const entry of packages) {
    const text = licenceText(entry);
    carriers.set(text, (carriers.get(text) ?? new Set()).add(`* ${entry.name}@${entry.version} (${entry.license})`));
  }
  const sections = [...carriers].map(([text, names]) => `${[...names].join("\n")}\n\n${text}\n`);
  return ["The files in this folder include code from these packages.\n", ...sections].join(`\n${"=".repeat(80)}\n`);
}

function licenceText({ folder, license }: BundledPackage): string {
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name))
    .map((file) => readFileSync(join(folder, file.name), "utf8").trim());
  return (
    texts.join("\n\n") || `These packages ship no licence file. Their terms: ${license}, https://spdx.org/licenses/`
  );
}
