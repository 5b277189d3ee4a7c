import { STACKS, type StackName } from "../programs/inputs.ts";
import type { Outputs } from "../programs/outputs.ts";
import { TYPE } from "../programs/types.ts";
import type { Store } from "./store/types.ts";
import { parseStored } from "./stored-json.ts";

// Pulumi's checkpoint files are read and written here directly: each CLI call that it saves is a process start and a
// key derivation, and a plan can then be made on a copy by someone who may not write.

export const PROJECT = "eks-install";

// biome-ignore lint/suspicious/noExplicitAny: the properties of any provider's resource
export type Properties = Record<string, any>;

export interface StateResource {
  urn: string;
  type: string;
  custom?: boolean;
  id?: string;
  inputs?: Properties;
  outputs?: Properties;
  parent?: string;
  /** The URN and id of its provider. */
  provider?: string;
  dependencies?: string[];
  propertyDependencies?: Record<string, string[] | null>;
  protect?: boolean;
  /** Replaced, and waiting to be deleted. */
  delete?: boolean;
  /** Deleted, and waiting for its replacement. */
  pendingReplacement?: boolean;
}

export interface PendingOperation {
  type: "creating" | "updating" | "deleting" | "reading" | "importing";
  resource: StateResource;
}

export interface Checkpoint {
  version: number;
  checkpoint: {
    stack: string;
    latest?: {
      secrets_providers?: { state?: { salt?: string } };
      resources?: StateResource[];
      pending_operations?: PendingOperation[];
    };
  };
}

export type Checkpoints = Record<StackName, Checkpoint>;

export const checkpointKey = (stack: StackName): string => `.pulumi/stacks/${PROJECT}/${stack}.json`;

export async function perStack<T>(make: (stack: StackName) => Promise<T>): Promise<Record<StackName, T>> {
  const entries = await Promise.all(STACKS.map(async (stack) => [stack, await make(stack)]));
  return Object.fromEntries(entries);
}

export async function readCheckpoint(store: Store, stack: StackName): Promise<Checkpoint> {
  const key = checkpointKey(stack);
  const text = await store.read(key);
  if (text === undefined) return { version: 3, checkpoint: { stack: `organization/${PROJECT}/${stack}` } };
  return parseStored<Checkpoint>(store, key, text, (value) => typeof value.checkpoint.stack === "string");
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

export const logicalName = (urn: string): string => urn.slice(urn.lastIndexOf("::") + 2);

export const isAws = ({ type }: { type: string }): boolean => type.startsWith("aws:");

/** Tags are a map, or for an Auto Scaling group a list. */
export function tagIn(properties: Properties | undefined, name: string): string | undefined {
  const tags = properties?.tags;
  return Array.isArray(tags) ? tags.find(({ key }) => key === name)?.value : tags?.[name];
}

export const allResources = ({ checkpoint }: Checkpoint): StateResource[] => checkpoint.latest?.resources ?? [];

export const withResources = (checkpoint: Checkpoint, resources: StateResource[]): Checkpoint => ({
  ...checkpoint,
  checkpoint: { ...checkpoint.checkpoint, latest: { ...checkpoint.checkpoint.latest, resources } },
});

export const awsResources = (checkpoint: Checkpoint): StateResource[] => allResources(checkpoint).filter(isAws);

export const resourcesOfType = (checkpoint: Checkpoint, type: string): StateResource[] =>
  allResources(checkpoint).filter((resource) => resource.type === type);

export const controlPlaneOf = ({ cluster }: Checkpoints): StateResource | undefined =>
  resourcesOfType(cluster, TYPE.cluster)[0];

export const pendingOperations = ({ checkpoint }: Checkpoint): PendingOperation[] =>
  checkpoint.latest?.pending_operations ?? [];

/** The key by which Pulumi marks a secret, or a reference to a resource. */
export const SECRET_MARK = "4dabf18193072939515e22adb298388d";

export const holdsSecrets = (checkpoint: Checkpoint): boolean => JSON.stringify(checkpoint).includes(SECRET_MARK);

export const saltOf = ({ checkpoint }: Checkpoint): string | undefined =>
  checkpoint.latest?.secrets_providers?.state?.salt;

/** What the stack's program returned. Whole only after a run that converged. */
export const outputsOf = <S extends StackName>(checkpoints: Checkpoints, stack: S): Outputs[S] =>
  resourcesOfType(checkpoints[stack], TYPE.stack)[0]?.outputs as Outputs[S];

export function unprotected(checkpoint: Checkpoint): Checkpoint {
  const copy = structuredClone(checkpoint);
  for (const resource of allResources(copy)) delete resource.protect;
  return copy;
}

/** Forgets resources that have no children. The engine refuses a state that still refers to one. */
export function without(checkpoint: Checkpoint, isGone: (resource: StateResource) => boolean): Checkpoint {
  const gone = new Set(allResources(checkpoint).flatMap((resource) => (isGone(resource) ? [resource.urn] : [])));
  const stays = (urn: string): boolean => !gone.has(urn);
  const resources = allResources(checkpoint)
    .filter(({ urn }) => stays(urn))
    .map(({ dependencies, propertyDependencies = {}, ...rest }) => ({
      ...rest,
      dependencies: dependencies?.filter(stays),
      propertyDependencies: Object.fromEntries(
        Object.entries(propertyDependencies).map(([key, urns]) => [key, urns?.filter(stays) ?? null]),
      ),
    }));
  return withResources(checkpoint, resources);
}
