import { randomBytes } from "node:crypto";
import type { Moto } from "../moto/index.ts";
import type { Caller } from "../types.ts";

export const ACCOUNT = "123456789012";

export function partitionOf(region: string): string {
  if (region.startsWith("cn-")) return "aws-cn";
  return region.startsWith("us-gov-") ? "aws-us-gov" : "aws";
}

export interface Principal {
  kind: "role" | "user";
  name: string;
  path: string;
  account: string;
}

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

export interface Identity {
  /** The role's or user's own ARN, with its path, in the rig's first region. */
  arn: string;
  credentials: Credentials;
  /** Spread over a command's environment to make it act as this identity. */
  env: Record<string, string>;
  /** From now on AWS says that the token has expired. */
  expire(): void;
}

/** Whose calls are neither logged nor faulted: a test's own, or an emulated service's. */
type Unrecorded = "test" | "service";

export interface Signer extends Caller {
  userId: string;
  secret: string;
  expired?: boolean;
  unrecorded?: Unrecorded;
}

interface Key {
  principal: Principal;
  secret: string;
  unrecorded?: Unrecorded;
  expired: boolean;
  /** Where it last signed. */
  region: string;
}

const SESSION = "rig-session";

/** Maps access keys to identities. Signatures are not checked, and one key serves in every partition. */
export class Callers {
  readonly #keys = new Map<string, Key>();
  readonly #principalIds = new Map<string, Promise<string>>();
  readonly #moto: Moto;
  readonly #region: string;

  constructor(moto: Moto, region: string) {
    this.#moto = moto;
    this.#region = region;
  }

  issue(principal: Principal, unrecorded?: Unrecorded): Identity {
    const isRole = principal.kind === "role";
    const accessKeyId = `${isRole ? "ASIA" : "AKIA"}${randomBytes(8).toString("hex").toUpperCase()}`;
    const secretAccessKey = randomBytes(20).toString("hex");
    const sessionToken = isRole ? randomBytes(48).toString("base64") : undefined;
    const key: Key = { principal, secret: secretAccessKey, unrecorded, expired: false, region: this.#region };
    this.#keys.set(accessKeyId, key);
    return {
      arn: iamArn(principal, partitionOf(this.#region)),
      credentials: { accessKeyId, secretAccessKey, sessionToken },
      env: {
        AWS_ACCESS_KEY_ID: accessKeyId,
        AWS_SECRET_ACCESS_KEY: secretAccessKey,
        AWS_SESSION_TOKEN: sessionToken ?? "",
      },
      expire() {
        key.expired = true;
      },
    };
  }

  async signerOf(accessKeyId: string, region?: string): Promise<Signer | undefined> {
    const key = this.#keys.get(accessKeyId);
    if (!key) return (await this.#moto.control<Signer | null>("owner_of_key", { key: accessKeyId })) ?? undefined;
    key.region = region ?? key.region;
    const { principal, secret, expired, unrecorded } = key;
    const { account, kind, name } = principal;
    const partition = partitionOf(key.region);
    const id = await this.#ensure(principal, key.region);
    const names =
      kind === "role"
        ? { arn: `arn:${partition}:sts::${account}:assumed-role/${name}/${SESSION}`, userId: `${id}:${SESSION}` }
        : { arn: iamArn(principal, partition), userId: id };
    return { account, partition, ...names, secret, expired, unrecorded };
  }

  #ensure(principal: Principal, region: string): Promise<string> {
    const arn = iamArn(principal, partitionOf(region));
    const id = this.#principalIds.get(arn) ?? this.#moto.control<string>("ensure_principal", { ...principal, region });
    this.#principalIds.set(arn, id);
    return id;
  }
}

function iamArn({ account, kind, path, name }: Principal, partition: string): string {
  return `arn:${partition}:iam::${account}:${kind}${path}${name}`;
}
