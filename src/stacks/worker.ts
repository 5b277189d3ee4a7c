import { messageOf } from "../model/errors.ts";
import type { Exchange } from "../programs/inputs.ts";
import { runOperation } from "./operation.ts";
import type { Fault, FromWorker, ToWorker } from "./protocol.ts";
import { isDeletesHeld } from "./sdk-workarounds.ts";

// One stack's process. It is detached, so that a terminal's Ctrl-C reaches the engine once, from here, and so that a
// program's error cannot reach another program.

const send = (message: FromWorker): void => {
  if (process.connected) process.send?.(message, () => {});
};

interface Slot {
  promise: Promise<unknown>;
  resolve(value: unknown): void;
}

let slots = new Map<string, Slot>();
let running: { controller: AbortController; faults: Fault[] } | undefined;

function slot(key: string): Slot {
  let resolve: Slot["resolve"] = () => {};
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  const found = slots.get(key) ?? { promise, resolve };
  slots.set(key, found);
  return found;
}

const exchange: Exchange = {
  give: (key, value) => send({ type: "handover", key, value } as FromWorker),
  take: (key) => slot(key).promise as never,
};

async function run(message: Extract<ToWorker, { type: "run" }>): Promise<void> {
  const controller = new AbortController();
  const faults: Fault[] = [];
  running = { controller, faults };
  slots = new Map();
  for (const [key, value] of Object.entries(message.operation.handovers ?? {})) slot(key).resolve(value);
  try {
    const outputs = await runOperation(message, { exchange, send, faults, signal: controller.signal });
    controller.signal.throwIfAborted();
    send({ type: "finished", outputs });
  } catch (error) {
    send({ type: "log", text: `${messageOf(error)}\n` });
    const causes = faults.filter((fault) => !isDeletesHeld(fault.message));
    send({ type: "failed", faults: causes.length > 0 ? causes : [{ message: messageOf(error) }] });
  }
  running = undefined;
  if (!process.connected) process.exit();
}

// The SDK tells newer engines that the program has ended, which starts deletes, before it looks at stray errors.
// These listeners come before its own.
for (const event of ["unhandledRejection", "uncaughtException"] as const) {
  process.on(event, (error: unknown) => {
    if (isDeletesHeld(messageOf(error))) return;
    if (running?.faults.length === 0) running.faults.push({ message: messageOf(error) });
    running?.controller.abort();
  });
}

process.on("message", (message: ToWorker) => {
  if (message.type === "run") void run(message);
  else if (message.type === "abort") running?.controller.abort();
  else slot(message.key).resolve(message.value);
});

for (const event of ["disconnect", "SIGINT", "SIGTERM"] as const) {
  process.on(event, () => (running ? running.controller.abort() : process.exit()));
}
