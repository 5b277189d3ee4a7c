import type { ConfigFlags } from "../config/flags.ts";
import type { Host } from "../model/host.ts";

export interface Io {
  stdin: NodeJS.ReadStream;
  stdout: NodeJS.WriteStream & { fd?: number };
  stderr: NodeJS.WriteStream;
  env: NodeJS.ProcessEnv;
  cwd: string;
}

/** Every flag of every command, with `EKS_INSTALL_*` variables already folded in. */
export interface Flags extends ConfigFlags {
  file?: string;
  profile?: string;
  yes?: boolean;
  json?: boolean;
  verbose?: boolean;
  /** A path, or false for --no-kubeconfig. */
  kubeconfig?: string | false;
  allowRemovals?: boolean;
  /** False for --no-drain. */
  drain?: boolean;
  skipCheck?: string[];
  deleteVolumes?: boolean;
  exitCode?: boolean;
  to?: string;
  from?: string;
  force?: boolean;
  readOnly?: boolean;
  roles?: boolean;
}

export interface Invocation {
  flags: Flags;
  /** Those of the flags that stood on the command line. */
  typed: Flags;
  args: string[];
  io: Io;
  host: Host;
  /** A person is there to answer: a terminal, and no --yes. */
  interactive: boolean;
  /** Aborted by the first Ctrl-C or SIGTERM. */
  signal: AbortSignal;
}

/** What a command prints on stdout: `json` under --json, else `text`. */
export interface Result {
  json: unknown;
  text: string;
  exitCode?: number;
}

export type Command = (invocation: Invocation) => Promise<Result>;
