import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export interface ProviderProcess {
  /** The path of its Unix socket, once it listens. */
  socket: Promise<string>;
  stop(): void;
}

const ENVIRONMENT = {
  // The fixed word by which a Terraform plugin knows that a program, not a person, started it.
  TF_PLUGIN_MAGIC_COOKIE: "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2",
  PLUGIN_PROTOCOL_VERSIONS: "5",
  AWS_EC2_METADATA_DISABLED: "true",
  // For a profile with a role_arn, the provider calls STS without heeding AWS_ENDPOINT_URL. Nothing listens at this
  // proxy, so such a call fails without leaving the machine. Go sends nothing for loopback through a proxy.
  HTTPS_PROXY: "http://127.0.0.1:1",
  https_proxy: "http://127.0.0.1:1",
  NO_PROXY: "127.0.0.1",
  no_proxy: "127.0.0.1",
  TF_LOG_SDK: "off",
  TF_LOG_PROVIDER: "off",
  TF_LOG_PROVIDER_AWS: "off",
};

// The shell waits for its stdin to close, which happens however this process ends, SIGKILL included.
const WATCHDOG = `trap '' INT; "$0" & exec >&-; read _; kill -9 $!`;

/** Starts terraform-provider-aws, which lives no longer than this process. */
export function startProvider(binary: string): ProviderProcess {
  const child = spawn("/bin/sh", ["-c", WATCHDOG, binary], {
    env: { ...process.env, ...ENVIRONMENT },
    stdio: ["pipe", "pipe", "ignore"],
  });
  async function socket(): Promise<string> {
    for await (const handshake of createInterface({ input: child.stdout })) return handshake.split("|")[3] ?? "";
    throw new Error(`${binary} stopped before it listened`);
  }
  return { socket: socket(), stop: () => void child.stdin.end() };
}
