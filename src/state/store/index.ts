import { homedir } from "node:os";
import { resolve } from "node:path";
import type { Aws } from "../../aws/session.ts";
import { stateBucket } from "../../model/names.ts";
import { broughtBucket, defaultBucket } from "./buckets.ts";
import { fileStore } from "./file.ts";
import { s3Store } from "./s3.ts";
import type { Store } from "./types.ts";

/** The root of the state, for all clusters. Opening it writes nothing. */
export async function openState(aws: Aws, url: string | undefined, cwd: string): Promise<Store> {
  if (url?.startsWith("file://"))
    return fileStore(resolve(cwd, url.slice("file://".length).replace(/^~(?=\/|$)/, homedir())));
  const own = stateBucket(aws.account, aws.region);
  const [name = own, ...path] = url?.slice("s3://".length).split("/").filter(Boolean) ?? [];
  return s3Store(name === own ? defaultBucket(aws) : await broughtBucket(aws, name), path);
}

export const clusterStore = (state: Store, region: string, name: string): Store => state.within(`${region}/${name}`);

/** The state's URL within what a tag's value may hold. */
export const stateTag = (state: Store): string => state.url.replace(/[^\p{L}\p{N} _.:/=+@-]/gu, "_").slice(0, 256);
