import { quote } from "shlex";
import type { Store } from "./store/types.ts";

// A state may be in a folder, or in a bucket without versions, so it holds copies from which its files can be restored.

/** The record as the last run that ended left it. */
export const RECORD_COPY_KEY = "record.copy.json";

/** Whenever the engine ends an operation on a stack, it copies the stack's file to `PROJECT/STACK/` in this folder. */
const HISTORY_FOLDER = ".pulumi/history";

export const RESTORE_FROM_BUCKET = "the default bucket keeps old versions for 90 days";

/** A line to paste that copies one file of the state over another. */
export function copyCommand(store: Store, from: string, to: string): string {
  const [, folder] = /^file:\/\/(.*)$/.exec(store.url) ?? [];
  const paths = [from, to].map((key) => quote(`${folder ?? store.url}/${key}`)).join(" ");
  if (!folder) return `aws s3 cp ${paths}`;
  // A bucket has no folders that could be missing too.
  const parent = to.split("/").slice(0, -1).join("/");
  return parent ? `mkdir -p ${quote(`${folder}/${parent}`)} && cp ${paths}` : `cp ${paths}`;
}

/** The key of the newest copy of a stack's file or of the record, if there is one. */
export async function newestCopyOf(store: Store, key: string): Promise<string | undefined> {
  const [, stack] = /^\.pulumi\/stacks\/(.+)\.json$/.exec(key) ?? [];
  if (!stack) {
    const copy = key.replace(/\.json$/, ".copy.json");
    return (await store.read(copy)) === undefined ? undefined : copy;
  }
  const folder = `${HISTORY_FOLDER}/${stack}`;
  // The names differ only in a time of fixed width.
  const names = (await store.within(folder).keys()).filter((name) => name.endsWith(".checkpoint.json")).sort();
  return names.length > 0 ? `${folder}/${names.at(-1)}` : undefined;
}

/** Says how to get back a file that is damaged or missing. */
export async function howToRestore(store: Store, key: string): Promise<string> {
  const copy = await newestCopyOf(store, key);
  const fromBucket = `Restore its last whole version: ${RESTORE_FROM_BUCKET}.`;
  if (!copy) return fromBucket;
  return `${fromBucket} Or take the copy from the last run that ended:\n  ${copyCommand(store, copy, key)}`;
}
