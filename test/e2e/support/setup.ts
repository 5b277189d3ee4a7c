import { buildProductOrWarn } from "../../rig/product.ts";
import { ensureTools, whyNoTools } from "../../rig/tools.ts";

/** Runs once before the end-to-end tests, so that no test's time limit has to cover a download. */
export default async function setup(): Promise<void> {
  if (whyNoTools()) return;
  await Promise.all([ensureTools(), buildProductOrWarn()]);
}
