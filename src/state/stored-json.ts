import type * as z from "zod";
import { Refusal } from "../model/errors.ts";
import { howToRestore, RESTORE_FROM_BUCKET } from "./copies.ts";
import type { Store } from "./store/types.ts";

export interface StoredJson {
  url: string;
  /** The whole value, with the keys that the schema does not name. It is refused as damaged if it does not fit. */
  checked<T>(schema: z.ZodType<T>): T;
}

/** Undefined if there is no such file. A damaged one is never taken for that: the plan would be to make a second cluster. */
export async function readStoredJson(store: Store, key: string): Promise<StoredJson | undefined> {
  const text = await store.read(key);
  if (text === undefined) return undefined;
  const url = `${store.url}/${key}`;
  const damaged = (fault: string, hint: string, cause: unknown): Refusal =>
    new Refusal("state-damaged", `${url} is damaged: ${fault}.`, { hint, cause });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw damaged("it is not whole JSON", await howToRestore(store, key), cause);
  }
  return {
    url,
    checked<T>(schema: z.ZodType<T>): T {
      const { error } = schema.safeParse(value);
      if (!error) return value as T;
      const fault = `${error.issues[0]?.path.join(".") || "its content"} is missing or wrong`;
      throw damaged(fault, `Undo the edit, or restore its previous version: ${RESTORE_FROM_BUCKET}.`, error);
    },
  };
}

/** The result of a read that a command can do without, or undefined where the file is damaged or of an unknown kind. */
export const unlessDamaged = <T>(read: Promise<T>): Promise<T | undefined> =>
  read.catch((error: unknown) => {
    if (error instanceof Refusal && /^state-(damaged|unsupported|too-new)$/.test(error.code)) return undefined;
    throw error;
  });
