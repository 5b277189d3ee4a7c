import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../test/rig/product.ts";
import { ensureTools } from "../test/rig/tools.ts";
import { MODULES, type Terraform } from "./peer.ts";

function megabytes(...paths: string[]): number {
  const sizeOf = (path: string): number => {
    const stats = statSync(path);
    if (!stats.isDirectory()) return stats.size / 1e6;
    return megabytes(
      ...readdirSync(path)
        .filter((name) => name !== ".git")
        .map((name) => join(path, name)),
    );
  };
  return paths.reduce((sum, path) => sum + sizeOf(path), 0);
}

/** Megabytes on disk. Pulumi's plugins are missing, since the rig stands in for them. */
export async function installedSizes({ program, mirrors, modules }: Terraform) {
  const tools = await ensureTools();
  return {
    ours: {
      package: megabytes(...["bin", "dist", "schema.json"].map((path) => join(ROOT, path))),
      "Pulumi CLI": megabytes(tools.pulumi),
    },
    peer: {
      modules: megabytes(...Object.keys(MODULES).map((name) => join(modules, name))),
      "Terraform CLI": megabytes(program),
      providers: megabytes(...mirrors),
    },
  };
}
