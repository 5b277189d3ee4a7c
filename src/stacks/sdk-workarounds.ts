import { setImmediate } from "node:timers/promises";
import { Resource, runtime } from "@pulumi/pulumi";
import { type LocalWorkspace, Stack } from "@pulumi/pulumi/automation/index.js";
import { isNoise } from "./fault-text.ts";
import type { Fault } from "./protocol.ts";

// Every reach into parts of Pulumi's SDK that it does not promise to keep. Each has a test in
// test/unit/stacks/sdk-workarounds.test.ts that fails when an upgrade of the SDK breaks it.

/**
 * Opens a stack whose operations start the CLI once. The SDK would also start it to select the stack, which every
 * command names anyway, and to read outputs and history that we do not use. Those reads can fail an update that succeeded.
 */
export async function selectStackQuietly(name: string, workspace: LocalWorkspace): Promise<Stack> {
  workspace.selectStack = async () => {};
  const stack = await Stack.select(name, workspace);
  stack.outputs = async () => ({});
  stack.info = async () => undefined;
  return stack;
}

/**
 * The SDK tells the engine where each resource was declared. That would put this machine's paths into the state, and
 * make every resource differ there after a run from another folder.
 */
export function omitSourcePositions(): void {
  Object.assign(Resource, { stackTrace: () => [] });
}

/**
 * Waits for all that the program has declared, and throws any error that nothing caught meanwhile. A resource whose
 * input was rejected is never registered, and the SDK has newer engines start deleting before it looks at such errors.
 */
export async function waitForRegistrations(): Promise<void> {
  const strays: unknown[] = [];
  const note = (error: unknown): number => strays.push(error);
  process.on("unhandledRejection", note).on("uncaughtException", note);
  // @ts-expect-error: the SDK exports this without declaring it
  await runtime.waitForRPCs();
  // Node reports a rejection only once no promise is left to run.
  await setImmediate();
  process.off("unhandledRejection", note).off("uncaughtException", note);
  if (strays.length > 0) throw strays[0];
}

const DELETES_HELD = "Not a fault: deletes are held back until nothing needs what they remove";

/**
 * Ends a program that has declared everything, so that the engine creates and updates but deletes nothing: it deletes
 * last, and only after a program that succeeded. `--target` cannot do this, since it reaches the children and dependents
 * of what it names. `--exclude` came in Pulumi 3.158, after the oldest engine that we run on.
 */
export function holdDeletes(): never {
  throw new Error(DELETES_HELD);
}

export const isDeletesHeld = (message: string): boolean => message.includes(DELETES_HELD);

/** Only the engine's own word that this was the one error will do, since lost events must not look like success. */
export const failedOnlyToHoldDeletes = (faults: Fault[]): boolean =>
  faults.some(({ message }) => isDeletesHeld(message)) &&
  faults.every((fault) => isDeletesHeld(fault.message) || isNoise(fault));
