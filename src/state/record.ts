import pkg from "../../package.json" with { type: "json" };
import type { Config } from "../model/config.ts";
import { Refusal } from "../model/errors.ts";
import type { Spec } from "../model/spec.ts";
import { LOCK_KEY } from "./lock.ts";
import type { Store } from "./store/types.ts";
import { parseStored } from "./stored-json.ts";

export const RECORD_KEY = "record.json";
const FORMAT = 1;

/** What a cluster is meant to be. Written before its first resource and removed after its last. */
export interface ClusterRecord {
  format: number;
  productVersion: string;
  config: Config;
  spec: Spec;
  /** Whether the last run brought AWS in line with `spec`. */
  converged: boolean;
  /** Groups that were asked to take their `desired` size, until a run converges. */
  resizing: string[];
}

export const newRecord = (config: Config, spec: Spec, resizing: string[]): ClusterRecord => ({
  format: FORMAT,
  productVersion: pkg.version,
  config,
  spec,
  converged: false,
  resizing,
});

/** Whether this version's programs, given the recorded Spec, declare exactly what is in the state. */
export const isSettled = (record: ClusterRecord): boolean => record.converged && record.productVersion === pkg.version;

export async function readRecord(store: Store): Promise<ClusterRecord | undefined> {
  const text = await store.read(RECORD_KEY);
  if (text === undefined) return undefined;
  const record = parseStored<ClusterRecord>(store, RECORD_KEY, text, (value) => Number.isInteger(value.format));
  if (record.format > FORMAT) {
    throw new Refusal(
      "state-too-new",
      `The record at ${store.url} has format ${record.format}, from eks-install ${record.productVersion}; ` +
        `this is ${pkg.version}, which reads formats up to ${FORMAT}.`,
      { hint: `Run eks-install ${record.productVersion} or later.` },
    );
  }
  return record;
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
export async function forget(store: Store): Promise<void> {
  await store.remove((await store.keys()).filter((key) => key !== RECORD_KEY && key !== LOCK_KEY));
  await store.remove([RECORD_KEY]);
}
