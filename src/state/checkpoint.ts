import * as z from "zod";
import { Refusal } from "../model/errors.ts";
import type { StateResource } from "../model/resource.ts";
import { isAws } from "../model/resource.ts";
import type { StackName } from "../programs/inputs.ts";
import { STACKS } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import { TYPE } from "../resources/index.ts";
import type { Store } from "./store/types.ts";
import { readStoredJson } from "./stored-json.ts";

// Pulumi's checkpoint files are read and written here directly. Each CLI call that this saves is a process start and a
// key derivation, and a plan can then be made on a copy by someone who may not write.

export const PROJECT = "eks-install";

export interface PendingOperation {
  type: "creating" | "updating" | "deleting" | "reading" | "importing";
  resource: StateResource;
}

export interface Checkpoint {
  version: number;
  features?: string[];
  checkpoint: {
    stack: string;
    latest?: {
      manifest?: { time?: string };
      secrets_providers?: { state?: { salt?: string } };
      resources?: StateResource[];
      pending_operations?: PendingOperation[];
    };
  };
}

export type Checkpoints = Record<StackName, Checkpoint>;

/** Version 4 is version 3 with a list of the features that the checkpoint uses. */
const VERSIONS = [3, 4];
/** A provider may ask for this on any resource. It refers to no other resource, so our edits are safe with it. */
const FEATURES = ["refreshBeforeUpdate"];

const header = z.object({ version: z.int(), features: z.array(z.string()).optional() });
const resource = z.object({ urn: z.string(), type: z.string() });
const body = z.object({
  checkpoint: z.object({
    stack: z.string(),
    latest: z
      .object({
        resources: z.array(resource).optional(),
        pending_operations: z.array(z.object({ type: z.string(), resource })).optional(),
      })
      .optional(),
  }),
});

export const checkpointKey = (stack: StackName): string => `.pulumi/stacks/${PROJECT}/${stack}.json`;

export async function perStack<T>(make: (stack: StackName) => Promise<T>): Promise<Record<StackName, T>> {
  const entries = await Promise.all(STACKS.map(async (stack) => [stack, await make(stack)]));
  return Object.fromEntries(entries);
}

/** A stack without a file has an empty checkpoint. */
export async function readCheckpoint(store: Store, stack: StackName): Promise<Checkpoint> {
  const stored = await readCheckpointAt(store, checkpointKey(stack));
  return stored ?? { version: 3, checkpoint: { stack: `organization/${PROJECT}/${stack}` } };
}

/** A checkpoint that we may misread, or spoil by an edit, is refused. */
export async function readCheckpointAt(store: Store, key: string): Promise<Checkpoint | undefined> {
  const file = await readStoredJson(store, key);
  if (!file) return undefined;
  const { version, features = [] } = file.checked(header);
  const unknown = features.filter((feature) => !FEATURES.includes(feature));
  if (!VERSIONS.includes(version) || unknown.length > 0) {
    const what = VERSIONS.includes(version)
      ? `uses Pulumi's features ${unknown.join(", ")}`
      : `has checkpoint version ${version}`;
    throw new Refusal("state-unsupported", `${file.url} ${what}, which this eks-install does not know.`, {
      hint: "If a later eks-install wrote it, run that one. If Pulumi did, restore the file's previous version: the default bucket keeps them for 90 days.",
    });
  }
  return file.checked(body) as Checkpoint;
}

export const readCheckpoints = (store: Store): Promise<Checkpoints> =>
  perStack((stack) => readCheckpoint(store, stack));

export async function writeCheckpoints(store: Store, checkpoints: Partial<Checkpoints>): Promise<void> {
  // Without this file Pulumi may take the folder for its older layout, which has no projects.
  await store.write(".pulumi/meta.yaml", "version: 1\n");
  await perStack(async (stack) => {
    if (checkpoints[stack]) await store.write(checkpointKey(stack), JSON.stringify(checkpoints[stack]));
  });
}

export const allResources = ({ checkpoint }: Checkpoint): StateResource[] => checkpoint.latest?.resources ?? [];

export const awsResources = (checkpoint: Checkpoint): StateResource[] => allResources(checkpoint).filter(isAws);

export const allAwsResources = (checkpoints: Checkpoints): StateResource[] =>
  STACKS.flatMap((stack) => awsResources(checkpoints[stack]));

export const resourcesOfType = (checkpoint: Checkpoint, type: string): StateResource[] =>
  allResources(checkpoint).filter((it) => it.type === type);

export const controlPlaneOf = ({ cluster }: Checkpoints): StateResource | undefined =>
  resourcesOfType(cluster, TYPE.cluster)[0];

export const pendingOperations = ({ checkpoint }: Checkpoint): PendingOperation[] =>
  checkpoint.latest?.pending_operations ?? [];

/** The key by which Pulumi marks a secret, or a reference to a resource. */
export const SECRET_MARK = "4dabf18193072939515e22adb298388d";

export const holdsSecrets = (checkpoint: Checkpoint): boolean => JSON.stringify(checkpoint).includes(SECRET_MARK);

/** The salt from which the engine derives the key of the stack's secrets. */
export const saltOf = ({ checkpoint }: Checkpoint): string | undefined =>
  checkpoint.latest?.secrets_providers?.state?.salt;

/** What the stack's program returned. It is whole only after a run that finished. */
export const outputsOf = <S extends StackName>(checkpoints: Checkpoints, stack: S): Outputs[S] =>
  resourcesOfType(checkpoints[stack], "pulumi:pulumi:Stack")[0]?.outputs as Outputs[S];
