// Plain JavaScript, so that `node` alone starts it.
import { tsImport } from "tsx/esm/api";

await tsImport("./bundle.ts", import.meta.url);
