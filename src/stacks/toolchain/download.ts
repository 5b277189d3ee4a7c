import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdir, mkdtemp, readdir, rename, rm, stat } from "node:fs/promises";
import * as http from "node:http";
import * as https from "node:https";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { pause } from "../../aws/poll.ts";
import { proxyAgentFor } from "../../aws/proxy.ts";
import type { PinnedProgram } from "./pinned.ts";

const SILENCE_MS = 60_000;
const ABANDONED_AFTER_MS = 10 * 60_000;
const DRAFT = ".eks-install-download-";
const ARCHIVE = "archive.tgz";
const RETRY_DELAYS_MS = [500, 2000, 5000];

/** The server is busy or has gone quiet, so another try may work. */
class PassingFault extends Error {}

/** `tar` is missing, or failed. */
class UnpackFault extends Error {
  override readonly name = "UnpackFault";
}

async function withRetries<T>(attempt: () => Promise<T>, signal: AbortSignal): Promise<T> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await attempt();
    } catch (error) {
      const isBroken = /^(ECONNRESET|EPIPE|ETIMEDOUT|EAI_AGAIN)$/.test((error as NodeJS.ErrnoException).code ?? "");
      if (!isBroken && !(error instanceof PassingFault)) throw error;
      await pause(delay, signal);
    }
  }
  return attempt();
}

/** GitHub answers with a redirect to the host that holds the file. */
async function open(url: string, signal: AbortSignal, redirectsLeft = 5): Promise<http.IncomingMessage> {
  const isSecure = url.startsWith("https:");
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const request = (isSecure ? https : http).get(
      url,
      { agent: isSecure ? proxyAgentFor(url) : undefined, signal, timeout: SILENCE_MS },
      resolve,
    );
    request.on("error", reject).on("timeout", () => request.destroy(new PassingFault("the server stopped answering")));
  });
  if (response.statusCode === 200) return response;
  response.destroy();
  const next = response.headers.location && new URL(response.headers.location, url).href;
  if (next && redirectsLeft > 0 && (!isSecure || next.startsWith("https:")))
    return open(next, signal, redirectsLeft - 1);
  // The address may hold a mirror's password or a signed query, which must stay out of logs.
  const { origin, pathname } = new URL(url);
  const message = `${origin}${pathname} answered ${response.statusCode}.`;
  throw /^(429|5\d\d)$/.test(String(response.statusCode)) ? new PassingFault(message) : new Error(message);
}

async function publishedChecksum(program: PinnedProgram, release: string, signal: AbortSignal): Promise<string> {
  const list = await text(await open(`${release}/${program.checksums}`, signal));
  const entries = [...list.matchAll(/^([0-9a-f]{64}|[0-9a-f]{40}) +(?:\.\/)?(\S+)/gm)];
  const checksum = entries.find(([, , file]) => file === program.archive)?.[1];
  if (!checksum) throw new Error(`${program.checksums} has no checksum for ${program.archive}.`);
  return checksum;
}

async function assertChecksum(file: string, published: string): Promise<void> {
  // The releases of the aws and eks plugins list SHA-1 sums, and the others SHA-256.
  const hash = createHash(published.length === 40 ? "sha1" : "sha256");
  for await (const chunk of createReadStream(file)) hash.update(chunk);
  const actual = hash.digest("hex");
  if (actual !== published) throw new Error(`its checksum is ${actual}, and the published one is ${published}.`);
}

async function unpack(cwd: string, signal: AbortSignal): Promise<void> {
  // The user's TAR_OPTIONS and language must not change what tar does or says.
  const env = { PATH: process.env.PATH };
  // As root, tar would give the files to the archive's owner, or fail where it may not.
  await promisify(execFile)("tar", ["--no-same-owner", "-xzf", ARCHIVE], { cwd, env, signal }).catch(
    (cause: Error & { stderr?: string }) => {
      throw new UnpackFault(cause.stderr?.split("\n")[0] || cause.message, { cause });
    },
  );
}

interface Options {
  /** Takes the place of https://github.com. */
  origin: string;
  folder: string;
  signal: AbortSignal;
  /** Called once the server has answered, with the size of the archive if it says one. */
  onStart(bytes: number | undefined): void;
}

/** Installs a program whole or not at all. Nothing is unpacked before its checksum has been checked. */
export async function download(program: PinnedProgram, { origin, folder, signal, onStart }: Options): Promise<void> {
  const release = `${origin}/${program.release}`;
  const published = await withRetries(() => publishedChecksum(program, release, signal), signal);
  const draft = await mkdtemp(join(folder, DRAFT));
  try {
    await withRetries(async () => {
      const response = await open(`${release}/${program.archive}`, signal);
      onStart(Number(response.headers["content-length"]) || undefined);
      await pipeline(response, createWriteStream(join(draft, ARCHIVE)));
    }, signal);
    await assertChecksum(join(draft, ARCHIVE), published);
    await unpack(draft, signal);
    const installed = join(folder, program.installedPath);
    await mkdir(dirname(installed), { recursive: true });
    await rename(join(draft, program.pathInArchive), installed);
    // Pulumi's own installer leaves this mark beside a plugin that it did not finish.
    await rm(`${dirname(installed)}.partial`, { force: true });
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

/** Frees the room that killed runs left taken. A download that is alive writes at least once a minute. */
export async function removeAbandonedDownloads(folder: string): Promise<void> {
  for (const name of (await readdir(folder)).filter((entry) => entry.startsWith(DRAFT))) {
    const archive = await stat(join(folder, name, ARCHIVE)).catch(() => undefined);
    if (archive && Date.now() - archive.mtimeMs > ABANDONED_AFTER_MS) {
      await rm(join(folder, name), { recursive: true, force: true });
    }
  }
}
