import { readFile } from "node:fs/promises";
import { type Document, isMap, parseDocument, type YAMLMap, type YAMLSeq } from "yaml";
import { usesEnvironmentKeys } from "../aws/session.ts";
import { editKubeconfig, kubeconfigPaths, kubeconfigTarget, type Location } from "./kubeconfig-file.ts";
import { EXEC_API_VERSION } from "./token.ts";
import { installTokenProgram } from "./token-install.ts";

interface ClusterId {
  name: string;
  region: string;
  arn: string;
}

interface Connection extends ClusterId {
  endpoint: string;
  certificateAuthority: string;
  profile?: string;
}

/** The name of our cluster and user entries. The bare ARN is what the AWS CLI calls its own. */
const entryName = ({ arn }: ClusterId): string => `eks-install/${arn}`;

const named = (list: YAMLSeq<YAMLMap>, name: string) => list.items.find((entry) => entry.get("name") === name);

/** By what it points at, since people rename contexts. */
const isOurContext = (context: YAMLMap, entry: string): boolean =>
  context.getIn(["context", "cluster"]) === entry && context.getIn(["context", "user"]) === entry;

/** Sets `fields` under `key` in the entry of that name, and keeps its other fields. */
function upsert(document: Document, list: YAMLSeq<YAMLMap>, name: string, key: string, fields: object): void {
  const entry = named(list, name) ?? (document.createNode({ name }) as YAMLMap);
  if (!list.items.includes(entry)) list.add(entry);
  if (!isMap(entry.get(key))) entry.set(key, document.createNode({}));
  for (const [field, value] of Object.entries(fields)) entry.setIn([key, field], document.createNode(value));
}

const textOf = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");

/** kubectl takes the current context from the first of its files that names one. */
async function currentContext(location: Location): Promise<unknown> {
  const texts = await Promise.all(kubeconfigPaths(location).map(textOf));
  return texts.map((text) => parseDocument(text, { schema: "failsafe" }).get("current-context")).find(Boolean);
}

/**
 * Adds or renews the cluster's context. A new one becomes the current context. A known one does so only with
 * `alwaysSwitch`, since the user may have pointed kubectl elsewhere on purpose.
 */
export async function mergeKubeconfig(
  cluster: Connection,
  location: Location,
  { alwaysSwitch = false } = {},
): Promise<{ path: string; context: string; isCurrent: boolean }> {
  const { name, region } = cluster;
  // kubectl must be the principal that we were, in a shell where AWS_PROFILE is no longer set.
  const profile = cluster.profile ?? (usesEnvironmentKeys() ? undefined : location.env.AWS_PROFILE);
  const program = await installTokenProgram();
  const exec = {
    apiVersion: EXEC_API_VERSION,
    command: program.command,
    // Joined by "=", as kubectl would read a bare name such as `no` or `1e3` as something other than text.
    args: [...program.args, `--name=${name}`, `--region=${region}`, ...(profile ? [`--profile=${profile}`] : [])],
    installHint: `Run: npx eks-install kubeconfig --name ${name} --region ${region}`,
  };

  const path = kubeconfigTarget(location);
  const entry = entryName(cluster);
  const account = cluster.arn.split(":")[4];
  const isKnown = (await clustersInKubeconfig(location)).some(
    (known) => known.name === name && known.region === region && known.account === account,
  );
  const switches = alwaysSwitch || !isKnown;
  const context = await editKubeconfig(path, ({ clusters, contexts, users }, document) => {
    const names = [`${name}.${region}.eks-install`, `${name}.${region}.${account}.eks-install`];
    const existing = contexts.items.find((context) => isOurContext(context, entry));
    const context = String(existing?.get("name") ?? names.find((free) => !named(contexts, free)) ?? entry);
    const server = { server: cluster.endpoint, "certificate-authority-data": cluster.certificateAuthority };
    upsert(document, clusters, entry, "cluster", server);
    upsert(document, users, entry, "user", { exec });
    upsert(document, contexts, context, "context", { cluster: entry, user: entry });
    // The node is copied so that a name which needs quotes keeps them.
    if (switches) document.set("current-context", named(contexts, context)?.get("name", true)?.clone() ?? context);
    return context;
  });
  return { path, context, isCurrent: switches || (await currentContext(location)) === context };
}

/** The clusters that we have entries for, going by their names alone. */
export async function clustersInKubeconfig(
  location: Location,
): Promise<Record<"name" | "region" | "account", string>[]> {
  const text = (await Promise.all(kubeconfigPaths(location).map(textOf))).join("\n");
  const arns = new Set(text.match(/(?<=eks-install\/)arn:[\w-]+:eks:[\w-]+:\d+:cluster\/[\w-]+/g));
  return [...arns].map((arn) => {
    const [, , , region = "", account = "", , name = ""] = arn.split(/[:/]/);
    return { name, region, account };
  });
}

/** Takes our entries for the cluster out of every file that kubectl would read. A file without any is not touched. */
export async function removeKubeconfig(cluster: ClusterId, location: Location): Promise<void> {
  const entry = entryName(cluster);
  for (const path of kubeconfigPaths(location)) {
    if (!(await textOf(path)).includes(entry)) continue;
    await editKubeconfig(path, ({ clusters, contexts, users }, document) => {
      const ours = contexts.items.filter((context) => isOurContext(context, entry));
      if (ours.some((context) => context.get("name") === document.get("current-context"))) {
        document.delete("current-context");
      }
      contexts.items = contexts.items.filter((context) => !ours.includes(context));
      for (const list of [clusters, users]) list.items = list.items.filter((item) => item.get("name") !== entry);
    });
  }
}
