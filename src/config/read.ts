import { createReadStream } from "node:fs";
import { readdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { messageOf, Refusal } from "../model/errors.ts";
import { LIMITS } from "./document.ts";
import { nearest } from "./finding.ts";

const CHECK_THE_PATH = "Check the path, or write a config file with `eks-install init`.";

async function whyUnreadable(path: string, name: string, cause: NodeJS.ErrnoException): Promise<[string, string]> {
  if (cause.code === "EISDIR") return [`${name} is a folder.`, "Name the config file in it."];
  if (cause.code !== "ENOENT") return [`Cannot read ${name}: ${messageOf(cause)}`, CHECK_THE_PATH];
  if (name === "-") return ["There is no file -.", "For standard input, write /dev/stdin."];
  const beside = (await readdir(dirname(path)).catch(() => [])).filter((other) => /\.(ya?ml|json)\b/i.test(other));
  const guess = nearest(basename(path), beside);
  return [`There is no file ${name}.`, guess ? `Did you mean ${join(dirname(name), guess)}?` : CHECK_THE_PATH];
}

/** `name` is the path as the user wrote it. */
export async function readText(path: string, name: string): Promise<string> {
  const bytes = await buffer(createReadStream(path, { end: LIMITS.bytes })).catch(async (cause) => {
    const [message, hint] = await whyUnreadable(path, name, cause);
    throw new Refusal("unreadable-file", message, { hint, cause });
  });
  if (bytes.length > LIMITS.bytes) {
    throw new Refusal("file-too-large", `${name} is larger than the limit of ${LIMITS.bytes / 1024} KiB.`, {
      hint: "Check that this is the cluster's config file.",
    });
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Refusal("unreadable-file", `${name} is not UTF-8 text.`, { hint: "Save it as UTF-8.", cause });
  }
}
