import type { Agent } from "node:https";
import { setDefaultAutoSelectFamilyAttemptTimeout } from "node:net";
import { GetCallerIdentityCommand, STSClient } from "@aws-sdk/client-sts";
import { defaultProvider } from "@aws-sdk/credential-provider-node";
import { parseKnownFiles } from "@smithy/core/config";
import type { AwsCredentialIdentity } from "@smithy/types";
import { Failure, messageOf, Refusal } from "../model/errors.ts";
import { proxyAgentFor } from "./proxy.ts";

/** What every SDK client is made with. */
export interface ClientConfig {
  region: string;
  profile?: string;
  credentials: () => Promise<AwsCredentialIdentity>;
  maxAttempts: number;
  requestHandler?: { connectionTimeout: number; socketTimeout: number; httpsAgent?: Agent };
}

/** Who we are on AWS, and where. */
export interface Aws {
  region: string;
  account: string;
  partition: string;
  /** As STS gives it: for a role, the session's ARN. */
  callerArn: string;
  config: ClientConfig;
  /** One client a service and region, such as `aws.client(EKSClient)`. */
  client<T>(Client: new (config: ClientConfig) => T, region?: string): T;
}

/** The SDK warns about Node 20 on every run, which a user of this tool can do nothing about. */
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

// Node gives up on each of a host's addresses after 250 ms, which is less than the way to a distant region.
setDefaultAutoSelectFamilyAttemptTimeout(2000);

/** The region of the environment or the profile, in the AWS CLI's order. */
export async function defaultRegion(profile?: string): Promise<string | undefined> {
  const { AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  return AWS_REGION || AWS_DEFAULT_REGION || new STSClient({ profile }).config.region().catch(() => undefined);
}

/** Whether the credentials are the keys in the environment. Those cannot renew themselves. */
export const usesEnvironmentKeys = (profile?: string): boolean =>
  !profile && Boolean(process.env.AWS_ACCESS_KEY_ID && process.env.AWS_SECRET_ACCESS_KEY);

/** The SDK would warn at length of a profile beside keys in the environment. */
const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

/** The SDK passes over a profile that is not there, and would go on as the machine's or the job's own role. */
async function assertProfileExists(profile: string | undefined): Promise<void> {
  if (!profile || profile === "default") return;
  const sections = Object.keys(await parseKnownFiles({}));
  if (sections.includes(profile)) return;
  const others = sections.filter((name) => !/^(sso-session|services)\./.test(name));
  throw new Refusal("no-credentials", `There is no AWS profile "${profile}".`, {
    hint: `${others.length > 0 ? `The profiles are ${others.join(", ")}. ` : ""}To make it, run "aws configure sso --profile ${profile}".`,
  });
}

/** Client settings alone, for a command that need not ask STS who it is. */
export function clientConfig(region: string, profile?: string): ClientConfig {
  // The SDK reads no proxy settings by itself. One host stands for all of AWS's.
  const httpsAgent = proxyAgentFor(`https://sts.${region}.amazonaws.com`) as Agent | undefined;
  const requestHandler = { connectionTimeout: 10_000, socketTimeout: 60_000, httpsAgent };
  // The AWS CLI and Pulumi's provider put keys in the environment before AWS_PROFILE, and this SDK does the opposite.
  // An empty profile makes it agree with them, so that checks and changes are made as the same principal.
  const named = usesEnvironmentKeys(profile) ? "" : (profile ?? process.env.AWS_PROFILE);
  const provider = defaultProvider({ profile: named, logger: SILENT, clientConfig: { region, requestHandler } });
  let known: Promise<void> | undefined;
  return {
    region,
    profile,
    credentials: async () => {
      known ??= assertProfileExists(named);
      await known;
      try {
        return await provider();
      } catch (error) {
        throw credentialsRefusal(error, profile);
      }
    },
    maxAttempts: 6,
    requestHandler,
  };
}

function credentialsRefusal(cause: unknown, flag?: string): Refusal {
  const profile = flag ?? process.env.AWS_PROFILE;
  const option = profile ? ` --profile ${profile}` : "";
  if (/\bsso\b|token is expired/i.test(messageOf(cause))) {
    return new Refusal("credentials-expired", `The SSO login is missing or has expired: ${messageOf(cause)}`, {
      hint: `Run: aws sso login${option}`,
      cause,
    });
  }
  if (/multi-factor/.test(messageOf(cause))) {
    return new Refusal("no-credentials", "The AWS profile asks for an MFA code, which Pulumi has no way to take.", {
      hint: `Run: eval "$(aws configure export-credentials${option} --format env)", and then this command without --profile.`,
      cause,
    });
  }
  const none = /from any providers/.test(messageOf(cause));
  const subject = profile ? `AWS credentials for the profile "${profile}"` : "AWS credentials";
  return new Refusal("no-credentials", none ? `Found no ${subject}.` : `Cannot load ${subject}: ${messageOf(cause)}`, {
    hint: `Run "aws configure sso${option}" or "aws configure${option}", choose a profile with --profile, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.`,
    cause,
  });
}

function identityFailure(cause: unknown, { region, profile }: ClientConfig): Failure {
  if (cause instanceof Failure) return cause;
  const name = cause instanceof Error ? cause.name : "";
  const renew = usesEnvironmentKeys(profile)
    ? 'Set fresh keys in the environment, or run "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN" and use a profile.'
    : `Renew them with "aws sso login" or "aws configure"${profile ? `, adding --profile ${profile}` : ""}.`;
  if (/Expired/.test(name)) {
    return new Refusal("credentials-expired", "The AWS credentials have expired.", { hint: renew, cause });
  }
  if (/InvalidClientTokenId|SignatureDoesNotMatch|RegionDisabled|AccessDenied/.test(name)) {
    return new Refusal("credentials-rejected", `AWS rejects the credentials in ${region}: ${messageOf(cause)}`, {
      hint: `${renew} If they work elsewhere, check that the account has enabled ${region}.`,
      cause,
    });
  }
  return new Failure("aws-unreachable", `Cannot reach AWS in ${region}: ${messageOf(cause)}`, {
    hint: /certificate/i.test(messageOf(cause))
      ? "Behind a proxy that inspects TLS, set both NODE_EXTRA_CA_CERTS and AWS_CA_BUNDLE to the file with its certificate."
      : "Check the region's spelling and the network connection.",
    cause,
  });
}

export async function connect(options: { region?: string; profile?: string }): Promise<Aws> {
  const region = options.region ?? (await defaultRegion(options.profile));
  if (!region) {
    throw new Refusal("no-region", "No AWS region is set.", {
      hint: "Pass --region, put region: in the file, or run: aws configure set region REGION",
    });
  }
  const config = clientConfig(region, options.profile);
  const clients = new Map<unknown, Map<string, unknown>>();
  function client<T>(Client: new (config: ClientConfig) => T, inRegion = config.region): T {
    const byRegion = clients.get(Client) ?? new Map<string, unknown>();
    clients.set(Client, byRegion);
    if (!byRegion.has(inRegion)) byRegion.set(inRegion, new Client({ ...config, region: inRegion }));
    return byRegion.get(inRegion) as T;
  }

  try {
    const { Account = "", Arn = "" } = await client(STSClient).send(new GetCallerIdentityCommand({}));
    return { region, account: Account, partition: Arn.split(":")[1] ?? "aws", callerArn: Arn, config, client };
  } catch (error) {
    throw identityFailure(error, config);
  }
}

/** `expected` is the account of the config or the record, if it has one. */
export function assertAccount(aws: Aws, name: string, expected: string | undefined): void {
  if (expected === undefined || expected === aws.account) return;
  throw new Refusal(
    "wrong-account",
    `Cluster ${name} belongs in account ${expected}, and the credentials are for ${aws.account}.`,
    {
      hint: `Choose credentials for ${expected} with --profile or AWS_PROFILE.`,
    },
  );
}
