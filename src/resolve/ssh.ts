import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import type { InstanceGroupConfig } from "../model/config.ts";
import { messageOf } from "../model/errors.ts";
import type { InstanceGroupSpec, NetworkSpec } from "../model/spec.ts";
import type { Context } from "./context.ts";
import { refusedSetting } from "./context.ts";
import { pathOf } from "./machines.ts";

/** Only what is plainly a public key is kept, since it goes into the record. */
async function readPublicKey(path: string, where: string): Promise<string> {
  const hint = "Give the path of an RSA or Ed25519 public key, which usually ends in .pub.";
  const text = await readFile(path.replace(/^~/, homedir), "utf8").catch((error: unknown) => {
    throw refusedSetting(where, `Cannot read the SSH key ${path}: ${messageOf(error)}`, hint);
  });
  if (/^ssh-(rsa|ed25519) [A-Za-z0-9+/=]+( .*)?$/.test(text.trim())) return text.trim();
  throw refusedSetting(where, `${path} does not hold one public key that EC2 accepts.`, hint);
}

export async function chooseSsh(
  context: Context,
  group: InstanceGroupConfig,
  { publicKeyPath: path, ...ssh }: NonNullable<InstanceGroupConfig["ssh"]>,
  network: NetworkSpec,
): Promise<InstanceGroupSpec["ssh"]> {
  const { facts, remember } = context;
  const publicKey = path
    ? await remember(`public-key/${path}`, () => readPublicKey(path, pathOf(context, group, "ssh.publicKeyPath")))
    : ssh.publicKey?.trim();
  if (ssh.sourceSecurityGroupIds.length > 0) return { ...ssh, publicKey, cidrs: [] };
  const cidrs =
    network.kind === "made"
      ? [network.cidr]
      : await remember(`ranges/${network.vpcId}`, () => facts.vpcRanges(network.vpcId));
  return { ...ssh, publicKey, cidrs };
}
