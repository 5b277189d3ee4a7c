/**
 * Bundles the product with all its libraries into dist/. The package then has no dependencies: it installs in
 * seconds and runs exactly the versions in package-lock.json.
 */
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type BuildOptions, build, type Plugin } from "esbuild";
import { bundledPackages, notices } from "./notices.ts";
import { slimPulumi } from "./slim-pulumi.ts";

const shared = {
  bundle: true,
  platform: "node",
  target: "node20",
  // The ES module builds of the AWS SDK shed the commands that are not used.
  mainFields: ["module", "main"],
  // Names are kept and lines are short, so that a stack trace can still be read.
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 160,
  legalComments: "none",
  metafile: true,
  logLevel: "warning",
} satisfies BuildOptions;

/** Gives src/model/build.ts a digest of the sources and the locked libraries, which is the same on every machine. */
const stampBuild: Plugin = {
  name: "stamp-build",
  setup(bundler) {
    const sources = readdirSync("src", { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
    const hash = createHash("sha256");
    for (const file of ["package-lock.json", ...sources.sort().map((source) => join("src", source))]) {
      hash.update(readFileSync(file));
    }
    const contents = `export const BUILD = "${hash.digest("hex").slice(0, 16)}";`;
    bundler.onLoad({ filter: /src\/model\/build\.ts$/ }, () => ({ contents }));
  },
};

rmSync("dist", { recursive: true, force: true });

const results = await Promise.all([
  build({
    ...shared,
    entryPoints: { main: "src/main.ts", worker: "src/stacks/worker.ts" },
    // Flat, because modules find the worker and the token program beside themselves.
    outdir: "dist",
    format: "esm",
    splitting: true,
    plugins: [slimPulumi("src"), stampBuild],
    // CommonJS libraries use require and __filename, which an ES module lacks.
    define: { __filename: "import.meta.filename" },
    banner: { js: 'import { createRequire as __cr } from "node:module"; const require = __cr(import.meta.url);' },
  }),
  // One file, because it is copied out of the package for kubectl to run.
  build({ ...shared, entryPoints: ["src/kube/token-main.ts"], outfile: "dist/token.cjs", format: "cjs", minify: true }),
]);

const packages = bundledPackages(results.map((result) => result.metafile));
// Each copy would keep its own record of the resources that a program has declared.
if (packages.filter(({ name }) => name === "@pulumi/pulumi").length > 1) {
  throw new Error("node_modules holds more than one copy of @pulumi/pulumi. Run `npm ci`.");
}
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", notices(packages));
