import type { Fault } from "./protocol.ts";

/**
 * What the engine adds after the real cause, if there is one. When one plugin takes five seconds to stop, it says that
 * the others "exited prematurely". A plugin that really dies fails its calls first.
 */
const NOISE =
  /^(update|preview|refresh|destroy) (failed|cancell?ed)$|^One or more errors occurred|^Detected that .* exited prematurely/;

/** A fault's message on one line, without the engine's colours, the provider's prefixes and stack traces. */
export const plainMessage = (message: string): string =>
  message
    .replace(
      /<\{%.*?%\}>|\d+ errors? occurred:|^\s*\* |sdk-v2\/provider2\.go:\d+: sdk\.helper_schema:|: provider=aws@\S+/gm,
      "",
    )
    .replace(/\n\s+at .*/g, "")
    .replace(/\s+/g, " ")
    .trim();

export const isNoise = ({ message }: Fault): boolean => NOISE.test(plainMessage(message));
