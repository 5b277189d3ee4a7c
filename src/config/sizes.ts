import type { Config } from "../model/config.ts";

interface Sizes {
  min: number;
  max: number;
  desired: number;
}

/** 1, 4 and 2, each moved as far as the given ones demand. */
export function groupSizes({ min, max, desired }: Partial<Sizes>): Sizes {
  const size = desired ?? Math.min(Math.max(2, min ?? 0), max ?? Number.POSITIVE_INFINITY);
  return { min: min ?? Math.min(1, size), max: max ?? Math.max(4, size), desired: size };
}

/** The groups whose `desired` the user has just set or changed. It takes the place of their live size. */
export function requestedSizes(config: Config, recorded?: Config): Record<string, number> {
  const stated = ({ nodeGroups }: Config) =>
    nodeGroups.flatMap((group): [string, number][] =>
      group.type === "fargate" || group.desired === undefined ? [] : [[group.name, group.desired]],
    );
  const before = new Map(recorded && stated(recorded));
  return Object.fromEntries(stated(config).filter(([name, size]) => before.get(name) !== size));
}
