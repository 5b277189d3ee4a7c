import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import writeFileAtomic from "write-file-atomic";
import type { Store } from "./types.ts";

/** Turns one expected error code into a value. */
const on =
  <T>(code: string, value: T) =>
  (error: NodeJS.ErrnoException): T => {
    if (error.code !== code) throw error;
    return value;
  };

export function fileStore(root: string): Store {
  const place = async (key: string): Promise<string> => {
    const path = join(root, key);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    return path;
  };
  const entries = (recursive: boolean) => readdir(root, { recursive, withFileTypes: true }).catch(on("ENOENT", []));
  return {
    url: `file://${root}`,
    backendUrl: pathToFileURL(root).href,
    within: (prefix) => fileStore(join(root, prefix)),
    prepare: async () => {},
    read: (key) => readFile(join(root, key), "utf8").catch(on("ENOENT", undefined)),
    write: async (key, text) => writeFileAtomic(await place(key), text),
    create: async (key, text) =>
      writeFile(await place(key), text, { flag: "wx" }).then(() => true, on("EEXIST", false)),
    async remove(keys) {
      await Promise.all(keys.map((key) => rm(join(root, key), { force: true })));
    },
    keys: async () =>
      (await entries(true)).filter((entry) => entry.isFile()).map((e) => relative(root, join(e.parentPath, e.name))),
    folders: async () => (await entries(false)).filter((entry) => entry.isDirectory()).map((entry) => entry.name),
  };
}
