import { Chalk } from "chalk";

/** Plain until `chooseColour` has seen where the output goes. */
export const style = new Chalk({ level: 0 });

export function wantsColour(stream: { isTTY?: boolean }, env: NodeJS.ProcessEnv): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR) return !["0", "false"].includes(env.FORCE_COLOR);
  return Boolean(stream.isTTY) && env.TERM !== "dumb";
}

export function chooseColour(streams: { isTTY?: boolean }[], env: NodeJS.ProcessEnv): void {
  style.level = streams.some((stream) => wantsColour(stream, env)) ? 1 : 0;
}
