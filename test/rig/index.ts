import type { ChildProcess } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Result, type Running, type RunOptions, startCommand } from "./commands.ts";
import { type Eks, startEks } from "./eks/index.ts";
import { baseEnv, homeEnv, makeBin } from "./environment.ts";
import { autoScalingService } from "./gateway/autoscaling.ts";
import { ACCOUNT, Callers, type Credentials, type Identity, type Principal } from "./gateway/callers.ts";
import type { Call } from "./gateway/calls.ts";
import type { Faults } from "./gateway/faults.ts";
import { freeTierService } from "./gateway/free-tier.ts";
import { startGateway } from "./gateway/index.ts";
import { startMoto } from "./moto/index.ts";
import { downloadToolchain, installToolchain } from "./plugins/index.ts";
import { pricingService } from "./pricing.ts";
import { startSupervisor } from "./processes.ts";
import { ensureTools } from "./tools.ts";
import type { ServiceContext } from "./types.ts";

export type { Call, Identity, Result, Running, RunOptions };

export interface RigOptions {
  /** By default `RIG_REGION`, or us-west-2. */
  region?: string;
  /** Scales AWS's typical durations. By default `RIG_LATENCY`, or 0. */
  latency?: number;
}

export interface Rig {
  account: string;
  region: string;
  /** The whole environment for a command that is to meet the rig. */
  env: Record<string, string>;
  home: string;
  /** The role session in `env`. */
  deployer: Identity;
  /** Never rejects for a non-zero exit code. */
  run(argv: string[], options?: RunOptions): Promise<Result>;
  spawn(argv: string[], options?: RunOptions): Running;
  /** Runs the real AWS CLI and parses its output. Acts as the deployer, but is neither logged nor faulted. */
  // biome-ignore lint/suspicious/noExplicitAny: the shape depends on the arguments
  aws(...args: string[]): Promise<any>;
  /** Settings for an SDK client, which is much cheaper than `aws` and, like it, off the record. */
  clientConfig(region?: string, account?: string): { endpoint: string; region: string; credentials: Credentials };
  /** Credentials for another role (the default) or user, in this or another account. It is made if it is missing. */
  identity(principal: Partial<Principal> & { name: string }): Promise<Identity>;
  /** The `env` and `cwd` of a second machine: the same account and credentials, and an empty home folder. */
  otherMachine(): { env: Record<string, string>; cwd: string };
  /** Every logged call so far; `.slice(n)` gives those since there were n. */
  calls(): Call[];
  /** A sorted line, free of generated ids, for each thing that a fresh account lacks. */
  inventory(): Promise<string[]>;
  /** Sets a quota by its code, such as `L-F678F1CE` for VPCs. Null leaves only AWS's default to be read. */
  setQuota(code: string, value: number | null): Promise<void>;
  /** AWS releases newer node images. Returns the Amazon Linux date and the Bottlerocket version. */
  publishImages(): Promise<{ date: string; bottlerocket: string }>;
  /** Shares a VPC that another account (see `clientConfig`) made, with all its subnets, with this one. */
  shareVpc(vpcId: string, owner: string): Promise<void>;
  faults: Faults;
  eks: Eks;
  /** Makes a process that was started in another way die with the rig. */
  supervise(child: ChildProcess): void;
  stop(): Promise<void>;
}

// The emulators' SDK clients would print it amid a command's output. Commands do not inherit this.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";

const DEPLOYER: Principal = { kind: "role", name: "deployer", path: "/platform/", account: ACCOUNT };

/** Starts a fresh emulated AWS account. It is served by this process, so never wait for a command synchronously. */
export async function startRig(options: RigOptions = {}): Promise<Rig> {
  const { region = process.env.RIG_REGION ?? "us-west-2", latency = Number(process.env.RIG_LATENCY ?? 0) } = options;
  if (!(latency >= 0)) throw new Error("RIG_LATENCY must be a number, such as 0.1 for a tenth of AWS's durations.");
  const tools = await ensureTools();
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rig-")));
  const { supervise, stop: stopProcesses } = startSupervisor(dir);
  const moto = startMoto({ tools, dir, latency, supervise });
  const callers = new Callers(moto, region);
  const logPath = join(dir, "calls.jsonl");
  const gateway = await startGateway(moto, callers, logPath);

  async function stop(): Promise<void> {
    await Promise.allSettled([...gateway.services.values()].map((service) => service.stop()));
    gateway.stop();
    await stopProcesses();
  }

  const observer = (account = ACCOUNT) => callers.issue({ ...DEPLOYER, account }, "test");
  const settings = (where: string, { credentials }: Identity) => ({
    endpoint: gateway.endpoint,
    region: where,
    credentials,
  });
  const context: ServiceContext = {
    tools,
    dir,
    latency,
    supervise,
    internal: (where, account = ACCOUNT) => settings(where, callers.issue({ ...DEPLOYER, account }, "service")),
    secretOf: async (accessKeyId) => (await callers.signerOf(accessKeyId))?.secret,
    async callerOf(accessKeyId, where) {
      const signer = await callers.signerOf(accessKeyId, where);
      return signer?.expired ? undefined : signer;
    },
  };

  async function identity(principal: Partial<Principal> & { name: string }): Promise<Identity> {
    const issued = callers.issue({ kind: "role", path: "/", account: ACCOUNT, ...principal });
    await callers.signerOf(issued.credentials.accessKeyId);
    return issued;
  }

  const isDownloaded = process.env.RIG_PLUGINS === "real";
  const pulumiHome = join(isDownloaded ? tools.cache : dir, "pulumi-home");
  const bin = makeBin(dir, tools, pulumiHome);
  const [eks, deployer] = await Promise.all([
    startEks(context),
    identity(DEPLOYER),
    isDownloaded ? downloadToolchain(pulumiHome) : installToolchain(pulumiHome, tools),
  ]).catch(async (error) => {
    await stop();
    throw error;
  });
  gateway.services.set("eks", eks);
  gateway.services.set("autoscaling", autoScalingService(moto, eks));
  gateway.services.set("pricing", pricingService());
  gateway.services.set("freetier", freeTierService(eks));
  gateway.events.on("changed", () => eks.accountChanged());

  const home = join(dir, "home");
  mkdirSync(home);
  const env: Record<string, string> = {
    ...baseEnv(bin),
    ...homeEnv(home),
    ...deployer.env,
    PULUMI_HOME: pulumiHome,
    AWS_ENDPOINT_URL: gateway.endpoint,
    AWS_REGION: region,
    RIG_CALLS: logPath,
  };

  function spawn(argv: string[], overrides: RunOptions = {}): Running {
    const running = startCommand(argv, { cwd: home, ...overrides, env: { ...env, ...overrides.env } });
    supervise(running.child);
    return running;
  }

  return {
    account: ACCOUNT,
    region,
    env,
    home,
    deployer,
    spawn,
    run: (argv, overrides) => spawn(argv, overrides).result,
    async aws(...args) {
      const { code, stdout, stderr } = await spawn(["aws", "--output", "json", ...args], { env: observer().env })
        .result;
      if (code !== 0) throw new Error(`aws ${args.join(" ")} failed: ${stderr}`);
      return stdout.trim() ? JSON.parse(stdout) : undefined;
    },
    clientConfig: (where = region, account = ACCOUNT) => settings(where, observer(account)),
    identity,
    otherMachine() {
      const cwd = mkdtempSync(join(dir, "home-"));
      return { env: homeEnv(cwd), cwd };
    },
    calls: () => [...gateway.calls],
    inventory: () => moto.control<string[]>("inventory", { arns: eks.inventory(), account: ACCOUNT, region }),
    setQuota: (code, value) => moto.control("set_quota", { code, value }),
    publishImages: () => moto.control("publish_images"),
    shareVpc: (vpcId, owner) => moto.control("share_vpc", { vpcId, owner, participant: ACCOUNT, region }),
    faults: gateway.faults,
    eks,
    supervise,
    stop,
  };
}
