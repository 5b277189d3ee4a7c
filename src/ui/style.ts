import { Chalk } from "chalk";

/** Plain until the host has seen where the output goes. */
export const style = new Chalk({ level: 0 });
