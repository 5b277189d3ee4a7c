import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

const { platform, arch } = process;
const goArch = arch === "x64" ? "amd64" : arch;

// Written out here as Pulumi's release workflows name them, so that the product's names are held to something.
const plugin = (name, version, algorithm, prefix) => ({
  release: `pulumi/pulumi-${name}/releases/download/v${version}`,
  archive: `pulumi-resource-${name}-v${version}-${platform}-${goArch}.tar.gz`,
  checksums: `pulumi-${name}_${version}_checksums.txt`,
  program: `pulumi-resource-${name}`,
  algorithm,
  prefix,
});
const RELEASES = {
  cli: {
    release: "pulumi/pulumi/releases/download/v3.248.0",
    archive: `pulumi-v3.248.0-${platform}-${arch}.tar.gz`,
    checksums: "pulumi-3.248.0-checksums.txt",
    program: "pulumi/pulumi",
    algorithm: "sha256",
    prefix: "",
  },
  aws: plugin("aws", "7.48.0", "sha1", "./"),
  eks: plugin("eks", "4.3.0", "sha1", "./"),
  kubernetes: plugin("kubernetes", "4.19.0", "sha256", ""),
};

function archiveOf(program, body) {
  const folder = mkdtempSync(join(tmpdir(), "release-"));
  mkdirSync(dirname(join(folder, program)), { recursive: true });
  writeFileSync(join(folder, program), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  const archive = execFileSync("tar", ["-cz", "."], { cwd: folder });
  rmSync(folder, { recursive: true });
  return archive;
}

/**
 * Serves Pulumi's four releases on this machine until the test ends. Each program is a script with the body that
 * `bodyOf` gives for `cli`, `aws`, `eks` or `kubernetes`. A test may put another `answer` in place.
 */
export async function startMirror(bodyOf = (name) => `echo ${name}`) {
  const files = new Map();
  for (const [name, { release, archive, checksums, program, algorithm, prefix }] of Object.entries(RELEASES)) {
    const bytes = archiveOf(program, bodyOf(name));
    const sum = (data) => createHash(algorithm).update(data).digest("hex");
    files.set(`/${release}/${archive}`, bytes);
    files.set(`/${release}/${checksums}`, `${sum("")}  ${prefix}other.tar.gz\n${sum(bytes)}  ${prefix}${archive}\n`);
  }
  const mirror = { url: "", files, asked: [], answer: (response, file) => response.end(file) };
  const server = createServer(({ url }, response) => {
    mirror.asked.push(url);
    const file = files.get(url.split("?")[0]);
    if (file) mirror.answer(response, file, url);
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(mirror, { url: `http://127.0.0.1:${server.address().port}` });
}
