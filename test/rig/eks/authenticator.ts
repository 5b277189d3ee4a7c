import { createHash, createHmac } from "node:crypto";
import type { User } from "../kube/api-server.ts";
import { allows, type ResourceAttributes, type Roles, type Rule } from "../kube/roles.ts";
import type { Caller, ServiceContext } from "../types.ts";
import { workingEntry } from "./access.ts";
import { matchesGlob, nameOf } from "./account.ts";
import type { ClusterState } from "./state.ts";

const PREFIX = "k8s-aws-v1.";
/** STS honours a presigned request for this long, whatever its X-Amz-Expires says. */
const LIFETIME = 15 * 60_000;
const CLOCK_SKEW = 5 * 60_000;
const STS_HOST = /^sts(-fips)?(\.[a-z\d-]+)?\.(amazonaws\.com(\.cn)?|api\.aws)$/;
const PARAMETER =
  /^(action|version|x-amz-(algorithm|credential|date|expires|security-token|signature|signedheaders|user-agent))$/i;

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex");
const encode = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);

/** Signature Version 4 of a presigned GET that signs the host and the cluster's name. */
function signatureOf(url: URL, clusterName: string, scope: string[], secret: string): string {
  const query = [...url.searchParams]
    .filter(([name]) => name !== "X-Amz-Signature")
    .map(([name, value]) => `${encode(name)}=${encode(value)}`)
    .sort();
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterName}\n`;
  const request = ["GET", url.pathname, query.join("&"), headers, "host;x-k8s-aws-id", sha256("")].join("\n");
  const toSign = ["AWS4-HMAC-SHA256", url.searchParams.get("X-Amz-Date"), scope.join("/"), sha256(request)].join("\n");
  return [...scope, toSign]
    .reduce<Buffer>((key, part) => createHmac("sha256", key).update(part).digest(), Buffer.from(`AWS4${secret}`))
    .toString("hex");
}

/** Who made a token for this cluster. The URL inside is checked here and never requested. */
async function callerOfToken(
  context: ServiceContext,
  cluster: ClusterState,
  token: string,
): Promise<Caller | undefined> {
  const address = Buffer.from(token.slice(PREFIX.length), "base64url").toString();
  if (!/^k8s-aws-v1\.[\w-]+$/.test(token) || !URL.canParse(address)) return undefined;
  const url = new URL(address);
  const query = url.searchParams;
  const isSts =
    (url.protocol === "https:" && STS_HOST.test(url.host)) ||
    url.port === new URL(cluster.account.settings.endpoint).port;
  const signedAt = Date.parse(query.get("X-Amz-Date")?.replace(/^(....)(..)(..T..)(..)(..Z)$/, "$1-$2-$3:$4:$5") ?? "");
  const age = Date.now() - signedAt;
  const [accessKeyId = "", ...scope] = query.get("X-Amz-Credential")?.split("/") ?? [];
  const wellFormed =
    isSts &&
    url.pathname === "/" &&
    [...query.keys()].every((name) => PARAMETER.test(name)) &&
    query.get("Action") === "GetCallerIdentity" &&
    query.get("X-Amz-SignedHeaders") === "host;x-k8s-aws-id" &&
    Number(query.get("X-Amz-Expires") ?? Number.NaN) <= 900 &&
    scope[2] === "sts" &&
    age < LIFETIME &&
    age > -CLOCK_SKEW;
  const secret = wellFormed ? await context.secretOf(accessKeyId) : undefined;
  if (!secret || signatureOf(url, cluster.data.name, scope, secret) !== query.get("X-Amz-Signature")) return undefined;
  return context.callerOf(accessKeyId);
}

/** The role behind a session, without its path, or else the caller itself. */
export const principalOf = ({ arn, partition, account }: Caller): string =>
  arn.includes(":assumed-role/") ? `arn:${partition}:iam::${account}:role/${arn.split("/").at(-2)}` : arn;

export async function authenticate(
  context: ServiceContext,
  cluster: ClusterState,
  token: string,
): Promise<User | undefined> {
  const caller = await callerOfToken(context, cluster, token);
  const entry = caller && (await workingEntry(cluster, principalOf(caller)));
  if (!caller || !entry) return undefined;
  const session = nameOf(caller.arn);
  const { username, kubernetesGroups = [], principalArn } = entry.data;
  const name = username
    .replaceAll("{{SessionName}}", session.replaceAll("@", "-"))
    .replaceAll("{{SessionNameRaw}}", session);
  return { name, groups: kubernetesGroups, principal: principalArn };
}

const everything = (...verbs: string[]): Rule[] => [{ verbs, apiGroups: ["*"], resources: ["*"] }];

/** Whether one of an entry's access policies allows a request. Its groups are left to RBAC. */
export function authorize(
  cluster: ClusterState,
  principal: string,
  request: ResourceAttributes,
  roles: Roles,
): boolean {
  const rules: Record<string, Rule[]> = {
    AmazonEKSClusterAdminPolicy: everything("*"),
    AmazonEKSAdminViewPolicy: everything("get", "list", "watch"),
    AmazonEKSAdminPolicy: roles.admin,
    AmazonEKSEditPolicy: roles.edit,
    AmazonEKSViewPolicy: roles.view,
  };
  const { namespace } = request;
  return [...(cluster.entries.get(principal)?.policies ?? [])].some(
    ([arn, { accessScope }]) =>
      (accessScope?.type === "cluster" ||
        accessScope?.namespaces?.some((glob) => namespace && matchesGlob(glob, namespace))) &&
      allows(rules[nameOf(arn)] ?? [], request),
  );
}
