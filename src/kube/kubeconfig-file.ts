import { existsSync } from "node:fs";
import { lstat, mkdir, readFile, readlink, realpath, rm, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { type Document, isMap, isScalar, isSeq, parseDocument, type YAMLMap, YAMLSeq } from "yaml";
import { pollUntil } from "../aws/poll.ts";
import { Failure, messageOf } from "../model/errors.ts";

export interface Location {
  path?: string;
  env: NodeJS.ProcessEnv;
}

const SECTIONS = ["clusters", "contexts", "users"] as const;
export type Sections = Record<(typeof SECTIONS)[number], YAMLSeq<YAMLMap>>;

const LOCK_WAIT_MS = 3000;

/** The files that kubectl would read, in its order. */
export function kubeconfigPaths({ path, env }: Location): string[] {
  const listed = path ? [path] : (env.KUBECONFIG ?? "").split(delimiter).filter(Boolean);
  return (listed.length > 0 ? listed : [join(env.HOME || homedir(), ".kube", "config")]).map((file) => resolve(file));
}

/** The file that kubectl would write to. */
export function kubeconfigTarget(location: Location): string {
  return kubeconfigPaths(location).reduce((chosen, next) => (existsSync(chosen) ? chosen : next));
}

const isNothing = (node: unknown): boolean =>
  node == null || (isScalar(node) && ["", "~", "null"].includes(String(node.value ?? "")));

function parse(path: string, text: string): { document: Document; sections: Sections } {
  const broken = (why: string) =>
    new Failure("kubeconfig-broken", `${path} is not a valid kubeconfig, so it was left as it is: ${why}`, {
      hint: "Mend or move that file, or choose another with --kubeconfig PATH.",
    });
  // Under the failsafe schema every value is text, so that others' entries are written back as they were typed.
  const document: Document = parseDocument(text, { schema: "failsafe" });
  const [error] = document.errors;
  if (error) throw broken(error.message.split(/:?\n/)[0] ?? "");
  if (isNothing(document.contents)) document.contents = document.createNode({ apiVersion: "v1", kind: "Config" });
  if (!isMap(document.contents) || (document.get("kind") ?? "Config") !== "Config") throw broken("it is not a Config");
  document.contents.flow = false;

  const entries = SECTIONS.map((key) => {
    if (isNothing(document.get(key, true))) document.set(key, new YAMLSeq());
    const list = document.get(key);
    if (!isSeq(list) || !list.items.every(isMap)) throw broken(`${key} is not a list of entries`);
    return [key, list];
  });
  return { document, sections: Object.fromEntries(entries) };
}

/** Takes the lock that kubectl takes. */
async function lock(path: string): Promise<() => Promise<void>> {
  const file = `${path}.lock`;
  const take = (): Promise<boolean> =>
    writeFile(file, "", { flag: "wx" }).then(
      () => true,
      (error: NodeJS.ErrnoException) => (error.code === "EEXIST" ? false : Promise.reject(error)),
    );
  if (await pollUntil(take, { intervalMs: 50, timeoutMs: LOCK_WAIT_MS })) return () => rm(file, { force: true });
  throw new Failure("kubeconfig-locked", `Another program holds the lock on ${path}.`, {
    hint: `Try again. If nothing is writing to it, delete ${file}.`,
  });
}

/** Where a write must go for links to survive it, a link to a file that does not exist yet included. */
async function followLinks(path: string): Promise<string> {
  if (existsSync(path)) return realpath(path);
  const isLink = (await lstat(path).catch(() => undefined))?.isSymbolicLink();
  return isLink ? resolve(await realpath(dirname(path)), await readlink(path)) : path;
}

/** Reads, changes and atomically rewrites one kubeconfig under its lock. */
export async function editKubeconfig<T>(path: string, edit: (sections: Sections, document: Document) => T): Promise<T> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    const unlock = await lock(path);
    try {
      const { document, sections } = parse(path, existsSync(path) ? await readFile(path, "utf8") : "");
      const result = edit(sections, document);
      const lists = Object.values(sections);
      for (const list of lists) list.flow = list.items.length === 0;
      // Lists are flush with their keys, as kubectl writes them, but `[]` under a comment is valid only when indented.
      const indentSeq = lists.some((list) => list.flow && list.commentBefore);
      const text = document.toString({ lineWidth: 0, indentSeq });
      await writeFileAtomic(await followLinks(path), text, { mode: 0o600 });
      return result;
    } finally {
      await unlock();
    }
  } catch (cause) {
    if (cause instanceof Failure) throw cause;
    throw new Failure("kubeconfig-unwritable", `Cannot update ${path}: ${messageOf(cause)}`, {
      hint: "Check its permissions, or choose another file with --kubeconfig PATH.",
      cause,
    });
  }
}
