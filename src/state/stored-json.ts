import type * as z from "zod";
import { Refusal } from "../model/errors.ts";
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
  const damaged = (fault: string, cause: unknown): Refusal =>
    new Refusal("state-damaged", `${url} is damaged: ${fault}.`, {
      hint: "Restore its previous version: the default bucket keeps them for 90 days.",
      cause,
    });
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw damaged("it is not whole JSON", cause);
  }
  return {
    url,
    checked<T>(schema: z.ZodType<T>): T {
      const { error } = schema.safeParse(value);
      if (error) throw damaged(`${error.issues[0]?.path.join(".") || "its content"} is missing or wrong`, error);
      return value as T;
    },
  };
}
