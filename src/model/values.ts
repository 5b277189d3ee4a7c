export const unique = <T>(items: T[]): T[] => [...new Set(items)];

export const sameSet = (a: string[], b: string[]): boolean =>
  a.every((item) => b.includes(item)) && b.every((item) => a.includes(item));

/** The value as it comes back from JSON, without the keys that hold undefined. */
export const asStored = <T>(value: T): T => JSON.parse(JSON.stringify(value));
