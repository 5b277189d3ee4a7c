import { isDeepStrictEqual } from "node:util";
import type { Checkpoints } from "./checkpoint.ts";
import { copyCommand, RECORD_COPY_KEY } from "./copies.ts";
import { RECORD_KEY, recordApplied } from "./record.ts";
import type { ClusterRecord } from "./record-schema.ts";
import { recordFormat2 } from "./record-schema.ts";
import type { Store } from "./store/types.ts";
import { readStoredJson, unlessDamaged } from "./stored-json.ts";

/** For the end of a run, while it holds the lock. A run that has removed the record leaves no copy. */
export async function copyRecord(store: Store): Promise<void> {
  const text = await store.read(RECORD_KEY);
  if (text !== undefined) await store.write(RECORD_COPY_KEY, text);
}

const readCopy = async (store: Store): Promise<ClusterRecord | undefined> =>
  (await readStoredJson(store, RECORD_COPY_KEY))?.checked(recordFormat2) as ClusterRecord | undefined;

/** Whether the last run that the record knows to have finished left exactly these checkpoints. */
function namesCheckpoints({ applied }: ClusterRecord, stored: Checkpoints): boolean {
  if (!applied?.checkpoints) return false;
  return isDeepStrictEqual(applied.checkpoints, recordApplied(applied, stored).applied?.checkpoints);
}

/** Says so if the record and the stack files come from different runs, in a way that no killed run explains. */
export async function describeRecordMismatch(
  store: Store,
  record: ClusterRecord,
  stored: Checkpoints,
): Promise<string | undefined> {
  if (namesCheckpoints(record, stored)) return undefined;
  const copy = await unlessDamaged(readCopy(store));
  if (copy && namesCheckpoints(copy, stored)) {
    return (
      `${store.url}/${RECORD_KEY} is older than the stack files, so the config and the choices in it are out of date. ` +
      `This plan starts from what the stacks and AWS hold. To get the latest record back:\n  ${copyCommand(store, RECORD_COPY_KEY, RECORD_KEY)}`
    );
  }
  if (record.wanted || !record.applied.checkpoints) return undefined;
  return (
    `The record and the stack files at ${store.url} are not from the same run: one of them was restored or edited. ` +
    "This plan starts from what the stacks and AWS hold, and the next `up` brings them in line."
  );
}
