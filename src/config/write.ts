import { readFile } from "node:fs/promises";
import writeFileAtomic from "write-file-atomic";
import { childTree, parseDocument } from "./document.ts";

/** Changes the version that a file states, and no other byte. A file that states none follows the cluster already. */
export async function setVersionInFile(path: string, version: string): Promise<void> {
  const text = await readFile(path, "utf8");
  const { tree } = parseDocument(text, path);
  const stated = childTree(childTree(tree, "metadata") ?? tree, "version");
  if (stated?.kind !== "scalar") return;
  const [start, end] = stated.range;
  await writeFileAtomic(path, `${text.slice(0, start)}"${version}"${text.slice(end)}`);
}
