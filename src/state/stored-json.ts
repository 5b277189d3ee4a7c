import { Refusal } from "../model/errors.ts";
import type { Store } from "./store/types.ts";

/** A damaged file is never taken for a missing one: that would plan a second cluster over the first. */
export function parseStored<T>(store: Store, key: string, text: string, looksRight: (value: T) => boolean): T {
  let cause: unknown;
  try {
    const value: T = JSON.parse(text);
    if (looksRight(value)) return value;
  } catch (error) {
    cause = error;
  }
  throw new Refusal("state-damaged", `${store.url}/${key} is damaged.`, {
    hint: "Restore its previous version: the default bucket keeps them for 90 days.",
    cause,
  });
}
