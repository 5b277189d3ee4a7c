import { type Data, isMap } from "./finding.ts";

/** Merges maps at every depth; any other later value wins. */
export function merge(...layers: (Data | undefined)[]): Data {
  const result = new Map<string, unknown>();
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer ?? {}))) {
    const earlier = result.get(key);
    result.set(key, isMap(earlier) && isMap(value) ? merge(earlier, value) : value);
  }
  return Object.fromEntries(result);
}
