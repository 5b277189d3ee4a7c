import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, sep } from "node:path";
import type { OnResolveResult, Plugin } from "esbuild";

const LEFT_OUT = "left-out";

/**
 * Makes Pulumi's SDKs fit in a bundle, by leaving out:
 * - function serialisation, which brings TypeScript's compiler and npm's installer;
 * - source-map-support, which would search the bundle for a map at each resource's stack trace;
 * - @pulumi/kubernetes, which only the `provider` getter of an eks Cluster uses;
 * - the AWS services that no file under `sources` names.
 * Calling anything that was left out throws.
 */
export function slimPulumi(sources?: string): Plugin {
  const words = sources === undefined ? undefined : wordsBesideAws(sources);
  return {
    name: "slim-pulumi",
    setup(build) {
      const leaveOut = (path: string): OnResolveResult => ({ path, namespace: LEFT_OUT });
      const within = (importer: string, path: string) => importer.includes(join(sep, "@pulumi", path));

      build.onResolve({ filter: /closure\/(serializeClosure|codePaths)$/ }, ({ importer }) =>
        within(importer, "pulumi/") ? leaveOut("@pulumi/pulumi/runtime/closure") : undefined,
      );
      build.onResolve({ filter: /^(@pulumi\/kubernetes|source-map-support)$/ }, ({ path }) => leaveOut(path));
      build.onResolve({ filter: /^\.\/[a-z0-9]+$/ }, ({ path, importer, resolveDir }) => {
        if (!words || !within(importer, "aws/index.js")) return undefined;
        const service = path.slice(2);
        const isService = service !== "types" && existsSync(join(resolveDir, service, "index.js"));
        return isService && !words.has(service) ? leaveOut(`@pulumi/aws/${service}`) : undefined;
      });

      build.onLoad({ filter: /^source-map-support$/, namespace: LEFT_OUT }, () => ({
        contents: "exports.install = () => {};",
      }));
      build.onLoad({ filter: /./, namespace: LEFT_OUT }, ({ path }) => ({
        contents: `module.exports = new Proxy({}, {
          get: (_, key) => key === "__esModule" || function () {
            throw new Error(String(key) + ${JSON.stringify(` of ${path} is not in this build.`)});
          },
        });`,
      }));
    },
  };
}

/** Every word of every file that imports @pulumi/aws: more than the services in use, however they are reached. */
function wordsBesideAws(folder: string): Set<string> {
  const texts = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".ts"))
    .map((file) => readFileSync(join(folder, file), "utf8"))
    .filter((text) => text.includes('"@pulumi/aws"'));
  // The eks components return references to resources of these services.
  return new Set(["autoscaling", "ec2", "eks", "iam", ...texts.flatMap((text) => text.match(/\w+/g) ?? [])]);
}
