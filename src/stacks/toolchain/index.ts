import { execFile } from "node:child_process";
import { constants, existsSync } from "node:fs";
import { access, mkdir, statfs } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import envPaths from "env-paths";
import satisfies from "semver/functions/satisfies.js";
import { quote } from "shlex";
import { Interrupted, messageOf, Refusal } from "../../model/errors.ts";
import { type Host, stage } from "../../model/host.ts";
import { PINNED_CLI, PINNED_PLUGINS, type PinnedProgram, PULUMI_VERSION } from "./pinned.ts";

/** The oldest engine that the tests run on. */
const OLDEST_CLI = "3.125.0";
const GITHUB = "https://github.com";
const MEGABYTE = 1_000_000;

/** Where the CLI and the plugins are, or will be once they are installed. */
export interface Toolchain {
  /** Holds the pinned programs, each at its `installedPath`. */
  folder: string;
  cli: string;
  isCliPinned: boolean;
}

/** The work of making the toolchain ready, which goes on in the background. */
export interface Installation {
  /** Waits for it, and shows its progress. Until this is called it prints nothing, since a question may be open. */
  finish(host: Host): Promise<void>;
  /** Resolves once it has ended in any way, and has removed its temporary files. */
  ended: Promise<unknown>;
}

export function locateToolchain(env: NodeJS.ProcessEnv): Toolchain {
  const folder = resolve(env.PULUMI_HOME || join(envPaths("eks-install", { suffix: "" }).cache, "pulumi"));
  const named = env.EKS_INSTALL_PULUMI;
  return { folder, cli: named ? resolve(named) : join(folder, PINNED_CLI.installedPath), isCliPinned: !named };
}

function isInstalled(folder: string, { installedPath }: PinnedProgram): boolean {
  const path = join(folder, installedPath);
  return existsSync(path) && !existsSync(`${dirname(path)}.partial`);
}

/**
 * Starts to download what is missing. It rejects at once if the disk has no room for that, or if EKS_INSTALL_PULUMI
 * names no CLI that we can use.
 */
export async function startInstallation(
  { folder, cli, isCliPinned }: Toolchain,
  { env, mirror, signal }: { env: NodeJS.ProcessEnv; mirror?: string; signal: AbortSignal },
): Promise<Installation> {
  if (!isCliPinned) await assertUsableCli(cli, env);
  const needed = [...(isCliPinned ? [PINNED_CLI] : []), ...Object.values(PINNED_PLUGINS)];
  const missing = needed.filter((program) => !isInstalled(folder, program));
  const present = needed.filter((program) => !missing.includes(program));
  await Promise.all(present.map(({ installedPath }) => assertExecutable(join(folder, installedPath))));
  if (missing.length === 0) return { finish: async () => {}, ended: Promise.resolve() };

  const origin = originOf(mirror);
  const { download, removeAbandonedDownloads } = await import("./download.ts");
  await mkdir(folder, { recursive: true })
    .then(() => removeAbandonedDownloads(folder))
    .catch((cause: unknown) => Promise.reject(installFailure("Pulumi", { folder, origin }, cause)));
  await assertRoom(folder, missing);

  const downloads = missing.map((program) => {
    let onStart: (bytes?: number) => void = () => {};
    const size = new Promise<number | undefined>((started) => {
      onStart = started;
    });
    const done = download(program, { origin, folder, signal, onStart })
      .catch((cause: unknown) => {
        throw signal.aborted ? new Interrupted() : installFailure(program.title, { folder, origin }, cause);
      })
      .finally(onStart);
    return { title: program.title, size, done };
  });
  async function show(host: Host): Promise<void> {
    const shown = downloads.map(async ({ title, size, done }) => {
      const bytes = await size;
      const amount = bytes ? ` (${Math.ceil(bytes / MEGABYTE)} MB)` : "";
      await stage(host, { id: title, title: `Downloading ${title}${amount}` }, () => done);
    });
    await Promise.all(shown);
  }
  let finished: Promise<void> | undefined;
  return {
    finish(host) {
      finished ??= show(host);
      return finished;
    },
    ended: Promise.allSettled(downloads.map(({ done }) => done)),
  };
}

function originOf(mirror: string | undefined): string {
  if (!mirror) return GITHUB;
  if (/^https?:\/\//.test(mirror) && URL.canParse(mirror)) return mirror.replace(/\/+$/, "");
  throw new Refusal("usage", "EKS_INSTALL_MIRROR is not an https:// or http:// address.", {
    hint: "Set it to the address that takes the place of https://github.com, or unset it.",
  });
}

/** A copy by way of a zip file or a CI artifact loses the files' modes. */
function assertExecutable(path: string): Promise<void> {
  return access(path, constants.X_OK).catch((cause: unknown) => {
    throw new Refusal("bad-pulumi", `${path} may not be run.`, {
      hint: `Run \`chmod +x ${quote(path)}\`. If its disk is mounted noexec, set PULUMI_HOME to a folder on another.`,
      cause,
    });
  });
}

async function assertUsableCli(cli: string, env: NodeJS.ProcessEnv): Promise<void> {
  const refusal = (fault: string, cause?: unknown): Refusal =>
    new Refusal("bad-pulumi", `EKS_INSTALL_PULUMI names ${cli}, which ${fault}.`, {
      hint: `Set it to the path of a Pulumi CLI, version 3 from ${OLDEST_CLI} on. Or unset it, to use ${PULUMI_VERSION}.`,
      cause,
    });
  const { stdout } = await promisify(execFile)(cli, ["version"], { env }).catch((cause: NodeJS.ErrnoException) => {
    throw refusal(cause.code === "ENOENT" ? "does not exist" : "does not run as Pulumi's CLI does", cause);
  });
  const version = stdout.trim().split("\n")[0] ?? "";
  if (!satisfies(version, `^${OLDEST_CLI}`, { includePrerelease: true })) {
    throw refusal(`gives its version as "${version}"`);
  }
}

const OTHER_FOLDER = "set PULUMI_HOME to a folder with more room, as in: export PULUMI_HOME=/tmp/pulumi";

async function assertRoom(folder: string, programs: PinnedProgram[]): Promise<void> {
  const { bavail, bsize, blocks } = await statfs(folder);
  const free = Math.floor((bavail * bsize) / MEGABYTE);
  const needed = programs.reduce((sum, program) => sum + program.leastMegabytes, 0);
  // Some network file systems report no size at all.
  if (free >= needed || blocks === 0) return;
  throw new Refusal(
    "disk-full",
    `Pulumi's programs need over ${needed} MB of disk, and ${folder} has ${free} MB free.`,
    {
      hint: `Free some, or ${OTHER_FOLDER}`,
    },
  );
}

function installFailure(
  title: string,
  { folder, origin }: { folder: string; origin: string },
  cause: unknown,
): Refusal {
  const reason = messageOf(cause).trim();
  if (/ENOSPC|EDQUOT|No space left|quota exceeded|Wrote only \d+ of/i.test(reason)) {
    const hint = `Free some, or ${OTHER_FOLDER}`;
    return new Refusal("disk-full", `${folder} has too little disk space for ${title}.`, { hint, cause });
  }
  const failure = (hint: string): Refusal =>
    new Refusal("download-failed", `Could not install ${title}: ${reason.split("\n").at(-1)}`, { hint, cause });
  if ((cause as Error).name === "UnpackFault") return failure("Check that tar and gzip are installed and on PATH.");
  if (/^E(ACCES|ROFS|PERM|NOTDIR|EXIST|NOENT):/.test(reason)) {
    return failure(`It goes into ${folder}. Set PULUMI_HOME to a folder that you may write to.`);
  }
  // Only the origin is named, since a mirror's address may hold a password.
  return failure(
    origin === GITHUB
      ? "It comes from github.com: check the connection and HTTPS_PROXY, or name a mirror in EKS_INSTALL_MIRROR."
      : `It comes from ${new URL(origin).origin}: check that EKS_INSTALL_MIRROR serves github.com's paths, and HTTPS_PROXY.`,
  );
}
