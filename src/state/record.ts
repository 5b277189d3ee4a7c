import { isDeepStrictEqual } from "node:util";
import pkg from "../../package.json" with { type: "json" };
import { BUILD } from "../model/build.ts";
import { Refusal } from "../model/errors.ts";
import { digest } from "../model/names.ts";
import type { Spec } from "../model/spec.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import type { Checkpoints } from "./checkpoint.ts";
import { LOCK_KEY } from "./lock.ts";
import type { RecordFormat1 } from "./record-migrations.ts";
import { migrateFormat1 } from "./record-migrations.ts";
import type { ClusterRecord, Revision, WantedRevision } from "./record-schema.ts";
import { recordFormat1, recordFormat2, recordHeader } from "./record-schema.ts";
import type { Store } from "./store/types.ts";
import { readStoredJson } from "./stored-json.ts";

export const RECORD_KEY = "record.json";
const FORMAT = 2;

/** What the last run wanted, whether or not it finished. */
export const latestRevision = (record: ClusterRecord): Revision => (record.wanted ? record.wanted : record.applied);

/** What the last finished run applied. Before one has finished, it is what the first install wants. */
export const lastApplied = (record: ClusterRecord): Revision => record.applied ?? latestRevision(record);

export const isFinished = (record: ClusterRecord): boolean => record.wanted === undefined;

const digestsOf = (checkpoints: Checkpoints): Record<StackName, string> =>
  Object.fromEntries(STACKS.map((stack) => [stack, digest(JSON.stringify(checkpoints[stack]), 32)])) as Record<
    StackName,
    string
  >;

/** The record for while a run is under way. */
export const recordWanting = (before: ClusterRecord | undefined, wanted: WantedRevision): ClusterRecord => ({
  format: FORMAT,
  productVersion: pkg.version,
  applied: before?.applied,
  wanted,
});

/** The record for when a run has finished, and has left these checkpoints. */
export const recordApplied = ({ config, spec }: Revision, checkpoints: Checkpoints): ClusterRecord => ({
  format: FORMAT,
  productVersion: pkg.version,
  applied: { config, spec, build: BUILD, checkpoints: digestsOf(checkpoints) },
});

/**
 * The Spec for which this build's programs declare exactly what the checkpoints hold, if the record vouches for one.
 * It does not after an unfinished run, for another build, or once a checkpoint has been restored or edited.
 */
export function vouchedSpec(record: ClusterRecord | undefined, checkpoints: Checkpoints): Spec | undefined {
  if (!record || record.wanted) return undefined;
  const { applied } = record;
  return applied.build === BUILD && isDeepStrictEqual(applied.checkpoints, digestsOf(checkpoints))
    ? applied.spec
    : undefined;
}

/** A record of an earlier format is migrated as it is read, and is stored in this format by the next run that writes. */
export async function readRecord(store: Store): Promise<ClusterRecord | undefined> {
  const file = await readStoredJson(store, RECORD_KEY);
  if (!file) return undefined;
  const { format, productVersion } = file.checked(recordHeader);
  if (format === 1) return migrateFormat1(file.checked(recordFormat1) as unknown as RecordFormat1);
  if (format === FORMAT) return file.checked(recordFormat2) as unknown as ClusterRecord;
  throw new Refusal(
    "state-too-new",
    `The record at ${store.url} has format ${format}, from eks-install ${productVersion}; ` +
      `this is ${pkg.version}, which reads formats up to ${FORMAT}.`,
    { hint: `Run eks-install ${productVersion} or later.` },
  );
}

export const writeRecord = (store: Store, record: ClusterRecord): Promise<void> =>
  store.write(RECORD_KEY, `${JSON.stringify(record, null, 2)}\n`);

/** The records of one region, by name. */
export async function listRecords(state: Store, region: string): Promise<ClusterRecord[]> {
  const clusters = state.within(region);
  const names = (await clusters.folders()).sort();
  const records = await Promise.all(names.map((name) => readRecord(clusters.within(name))));
  return records.filter((record) => record !== undefined);
}

/** Empties a cluster's part of the state, but for the lock. The record goes last, so that a retry finds the rest. */
export async function deleteClusterState(store: Store): Promise<void> {
  await store.remove((await store.keys()).filter((key) => key !== RECORD_KEY && key !== LOCK_KEY));
  await store.remove([RECORD_KEY]);
}
