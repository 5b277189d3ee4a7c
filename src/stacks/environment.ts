import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { quote } from "shlex";
import type { Toolchain } from "./toolchain/index.ts";
import { PINNED_PLUGINS } from "./toolchain/pinned.ts";

/**
 * The user's variables that the engine and its plugins must not see. The rest are passed on, since a profile's
 * credential_process may need any of them.
 */
const HIDDEN = [
  // They could redirect the state or switch off its checks.
  /^PULUMI_/,
  // The aws plugin is Terraform's provider. TF_LOG turns its log lines into errors, and TF_AWS_* change its tags.
  /^TF_/,
  // The eks plugin holds its own Node 16, which exits on flags and OpenSSL settings that it does not know.
  /^(NODE_(?!EXTRA_CA_CERTS$)|PKG_|OPENSSL_CONF$)/,
  // The engine and the other plugins are Go programs, and all of them speak gRPC to each other.
  /^(GO(DEBUG|GC|MAXPROCS|MEMLIMIT|TRACEBACK)$|GRPC_|grpc_proxy$|OTEL_|TRACEPARENT$)/,
  // The kubernetes plugin is to reach no cluster.
  /^(KUBECONFIG$|HELM_)/,
  // The provider heeds these and our own clients do not, so it would act as someone else or somewhere else.
  /^AWS_(DEFAULT_PROFILE|ACCESS_KEY|SECRET_KEY|METADATA_URL|(DYNAMODB|IAM|S3|STS)_ENDPOINT|SKIP_\w+)$/,
  // With these a passing fault would fail the run.
  /^AWS_(MAX_ATTEMPTS|RETRY_MODE)$/,
];
/** To the provider, keys in the environment would win over the profile that the user named. */
const KEYS = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"];
/** These name files, and the engine runs in a folder of its own. */
const PATHS = /^(AWS_(\w+_FILE|CA_BUNDLE|LOGIN_CACHE_DIRECTORY)|SSL_CERT_FILE|NODE_EXTRA_CA_CERTS|TMPDIR)$/;

// The eks plugin refuses to run without a recent `aws --version`, though nothing that we declare uses that CLI.
// Any other call, such as a profile's credential_process, goes on to the user's own.
const AWS_SHIM = `#!/bin/sh
if [ "$*" = --version ]; then echo "aws-cli/2.7.0 eks-install"; exit; fi
PATH="\${PATH#*"\${0%/*}":}" exec aws "$@"
`;

/**
 * Fills `home` with links to the CLI and the pinned plugins, for the engine to use as its home folder. It then sees no
 * other plugin, and neither reads nor changes the login of someone who uses Pulumi for other things.
 */
export function makeEngineHome(home: string, { cli, isCliPinned, folder }: Toolchain): void {
  const link = (target: string, path: string): void => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    symlinkSync(target, join(home, path));
  };
  mkdirSync(join(home, "bin"), { recursive: true });
  if (isCliPinned) link(cli, "bin/pulumi");
  // The user's own may be a wrapper, which looks for other files beside the path that it was started by.
  else writeFileSync(join(home, "bin/pulumi"), `#!/bin/sh\nexec ${quote(cli)} "$@"\n`, { mode: 0o755 });
  for (const { installedPath } of Object.values(PINNED_PLUGINS)) link(join(folder, installedPath), installedPath);
  writeFileSync(join(home, "bin/aws"), AWS_SHIM, { mode: 0o755 });
}

/** Where our own clients look for `.aws` when HOME is unset. A container's user may have no account, and so no home. */
function accountHome(): string | undefined {
  try {
    return userInfo().homedir;
  } catch {
    return undefined;
  }
}

/** The environment of the workers, and so of the engine and its plugins. */
export function engineEnvironment(
  ambient: NodeJS.ProcessEnv,
  { home, region, profile }: { home: string; region: string; profile?: string },
): NodeJS.ProcessEnv {
  const isHidden = (name: string): boolean =>
    HIDDEN.some((pattern) => pattern.test(name)) || (profile !== undefined && KEYS.includes(name));
  const userHome = resolve(ambient.HOME || accountHome() || home);
  const passed = Object.entries(ambient)
    .filter(([name]) => !isHidden(name))
    .map(([name, value]) => [
      name,
      value && PATHS.test(name) ? resolve(value.replace(/^~(?=\/)/, () => userHome)) : value,
    ]);
  return {
    ...Object.fromEntries(passed),
    ...(profile && { AWS_PROFILE: profile }),
    AWS_REGION: region,
    PATH: [join(home, "bin"), ambient.PATH].filter(Boolean).join(delimiter),
    // The engine fails if it cannot name its user, as in a container that runs under a number with no account.
    USER: ambient.USER || "eks-install",
    HOME: userHome,
    // The engine and the AWS plugin are Go programs, whose start is mostly building tables that they keep.
    GOGC: "400",
    // The programs reach the engine over gRPC, which would take even that through a proxy.
    no_grpc_proxy: "127.0.0.1,localhost",
    PULUMI_HOME: home,
    // The engine would take any pulumi-resource-* on PATH, whatever its version.
    PULUMI_IGNORE_AMBIENT_PLUGINS: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DISABLE_REGISTRY_RESOLVE: "true",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    // The bucket guards the state; a passphrase would be one more thing to lose.
    PULUMI_CONFIG_PASSPHRASE: "",
    // We work out drift ourselves. For its own account of it, the engine would have each resource planned once more.
    PULUMI_ENABLE_LEGACY_REFRESH_DIFF: "true",
    // Its history and the bucket's versions already keep every checkpoint.
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
  };
}
