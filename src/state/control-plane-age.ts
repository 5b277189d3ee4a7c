import * as z from "zod";
import type { Store } from "./store/types.ts";
import { readStoredJson, unlessDamaged } from "./stored-json.ts";

// A volume is this cluster's only if it is younger than the control plane. A destroy that stops halfway has deleted the
// control plane, so it leaves the time of its creation here for the next one.

const KEY = "destroy.json";
const schema = z.object({ controlPlaneCreatedAt: z.iso.datetime() });

export const saveControlPlaneCreation = (store: Store, createdAt: Date): Promise<void> =>
  store.write(KEY, JSON.stringify({ controlPlaneCreatedAt: createdAt }));

/** A damaged file counts as none, with which every volume is kept. */
export async function readControlPlaneCreation(store: Store): Promise<Date | undefined> {
  const saved = await unlessDamaged(readStoredJson(store, KEY).then((file) => file?.checked(schema)));
  return saved && new Date(saved.controlPlaneCreatedAt);
}
