import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Aws } from "../aws/session.ts";
import { messageOf, Refusal } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import { STACKS, type StackName } from "../programs/inputs.ts";
import { fileStore } from "../state/store/file.ts";
import type { Store } from "../state/store/types.ts";
import { Engine } from "./engine.ts";
import { engineEnvironment, makeEngineHome } from "./environment.ts";
import { type Installation, locateToolchain, startInstallation } from "./toolchain/index.ts";

export interface RunContext {
  name: string;
  aws: Aws;
  /** This cluster's own part of the state. */
  store: Store;
  host: Host;
  signal: AbortSignal;
}

/** One command's work on one cluster's stacks. */
export interface Run extends RunContext {
  engines: { [S in StackName]: Engine<S> };
  /** Holds the copy of the state that plans are made on. */
  scratch: Store;
  /** Waits for the download of the CLI and its plugins, which starts with the run if any of them is missing. */
  toolchainReady(): Promise<void>;
}

function makeTemporaryFolder(): string {
  try {
    return mkdtempSync(resolve(tmpdir(), "eks-install-"));
  } catch (cause) {
    throw new Refusal("unwritable-file", `Cannot make a temporary folder: ${messageOf(cause)}`, {
      hint: "Set TMPDIR to a folder that you may write to, on a disk with room.",
      cause,
    });
  }
}

export async function withRun<T>(
  context: RunContext,
  ambient: { env: NodeJS.ProcessEnv; profile?: string },
  work: (run: Run) => Promise<T>,
): Promise<T> {
  const { host } = context;
  const over = new AbortController();
  const signal = AbortSignal.any([context.signal, over.signal]);
  const dir = makeTemporaryFolder();
  const home = join(dir, "home");
  const toolchain = locateToolchain(ambient.env);
  const env = engineEnvironment(ambient.env, { home, region: context.aws.region, profile: ambient.profile });
  let installation: Installation | undefined;
  const toolchainReady = async (): Promise<void> => installation?.finish(host);
  const engine = <S extends StackName>(stack: S): Engine<S> =>
    new Engine(stack, { env, home, host, toolchainReady, workDir: join(dir, stack) });
  const engines = { iam: engine("iam"), network: engine("network"), cluster: engine("cluster") };
  // A refusal does not wait for the refresh, which must not write into the folder while it is removed, or afterwards.
  const files = fileStore(join(dir, "state"));
  const writes: Promise<void>[] = [];
  async function write(key: string, text: string): Promise<void> {
    over.signal.throwIfAborted();
    const writing = files.write(key, text);
    writes.push(writing);
    await writing;
  }
  try {
    makeEngineHome(home, toolchain);
    // The other workers have no part in a run that finds nothing to change.
    engines.cluster.start();
    installation = await startInstallation(toolchain, { env, mirror: ambient.env.EKS_INSTALL_MIRROR, signal });
    return await work({ ...context, signal, engines, toolchainReady, scratch: { ...files, write } });
  } finally {
    over.abort();
    await Promise.allSettled([...writes, installation?.ended]);
    await Promise.all(STACKS.map((stack) => engines[stack].close()));
    rmSync(dir, { recursive: true, force: true });
  }
}

/**
 * Runs tasks side by side. The first failure asks the others to stop, and is thrown once they have, so that nothing is
 * still writing when the lock is released.
 */
export async function runTogether<T extends unknown[]>(
  run: Run,
  tasks: (run: Run) => { [K in keyof T]: Promise<T[K]> },
): Promise<T> {
  const stop = new AbortController();
  const started = tasks({ ...run, signal: AbortSignal.any([run.signal, stop.signal]) });
  await Promise.all(started.map((task) => task.catch((error: unknown) => stop.abort(error))));
  stop.signal.throwIfAborted();
  return Promise.all(started) as Promise<T>;
}
