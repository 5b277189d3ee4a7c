import { stripVTControlCharacters } from "node:util";
import {
  type EngineEvent,
  LocalWorkspace,
  PulumiCommand,
  type Stack,
  type StepEventMetadata,
} from "@pulumi/pulumi/automation/index.js";
import type { Step } from "../model/resource.ts";
import type { Exchange } from "../programs/inputs.ts";
import { PROJECT } from "../state/checkpoint.ts";
import type { Fault, FromWorker, ToWorker } from "./protocol.ts";
import { failedOnlyToHoldDeletes, selectStackQuietly } from "./sdk-workarounds.ts";

type Request = Extract<ToWorker, { type: "run" }>;

interface Channel {
  exchange: Exchange;
  send(message: FromWorker): void;
  faults: Fault[];
  signal: AbortSignal;
}

/** The default follows the number of cores, though the work is waiting for AWS. */
const PARALLEL = 48;

const ACTIONS: Record<string, Step["action"] | undefined> = {
  create: "create",
  update: "update",
  delete: "delete",
  "create-replacement": "replace",
  "delete-replaced": "replace",
};

/** Runs one operation through the Automation API, and returns the program's outputs. */
export async function runOperation(request: Request, channel: Channel): Promise<unknown> {
  const { verb, input, targets: target, replace } = request.operation;
  const { signal, send } = channel;
  const [stack, program] = await Promise.all([
    openStack(request),
    input &&
      import("./program.ts").then(({ inlineProgram }) =>
        inlineProgram(request.stack, request.operation, channel.exchange),
      ),
  ]);
  let summarised = false;
  const options = {
    signal,
    target,
    parallel: PARALLEL,
    color: "never" as const,
    suppressOutputs: true,
    onOutput: (text: string) => send({ type: "log", text }),
    onEvent(event: EngineEvent) {
      summarised ||= event.summaryEvent !== undefined;
      report(event, channel);
    },
  };

  // A signal that is already aborted would be ignored.
  signal.throwIfAborted();
  // The program is not on the workspace: there, refresh and destroy would need Pulumi 3.181.
  if (verb === "refresh") await stack.refresh(options);
  else if (verb === "destroy") await stack.destroy({ ...options, targetDependents: target !== undefined });
  else {
    await stack[verb]({ ...options, replace, program: program?.run }).catch((error: unknown) => {
      if (!failedOnlyToHoldDeletes(channel.faults)) throw error;
    });
  }
  // Lost events would look like a plan with no changes.
  if (verb === "preview" && !summarised) throw new Error("The engine's plan could not be read to its end.");
  return program?.outputs();
}

/** Finding the CLI starts it, so a worker does that once. */
let command: Promise<PulumiCommand> | undefined;

async function openStack({ stack: name, home, workDir, operation }: Request): Promise<Stack> {
  command ??= PulumiCommand.get({ root: home });
  const workspace = await LocalWorkspace.create({
    workDir,
    pulumiCommand: await command,
    envVars: { PULUMI_BACKEND_URL: operation.backendUrl },
    projectSettings: { name: PROJECT, runtime: "nodejs" },
    stackSettings: {
      [name]: { encryptionSalt: operation.salt, config: { "pulumi:disable-default-providers": '["aws"]' } },
    },
  });
  return selectStackQuietly(name, workspace);
}

function report(event: EngineEvent, { send, faults }: Channel): void {
  const step = (status: "started" | "done" | "failed", metadata?: StepEventMetadata): void => {
    const action = metadata && ACTIONS[metadata.op];
    if (!action) return;
    const { urn, type, old, diffs, detailedDiff } = metadata;
    const paths = [...(diffs ?? []), ...Object.keys(detailedDiff ?? {})];
    const changed = [...new Set(paths.map((path) => path.replace(/[.[].*/, "")))];
    const inputs = (metadata.new ?? old)?.inputs;
    send({ type: "step", status, step: { action, urn, type, inputs, oldInputs: old?.inputs, diffs: changed } });
  };
  step("started", event.resourcePreEvent?.metadata);
  step("done", event.resOutputsEvent?.metadata);
  step("failed", event.resOpFailedEvent?.metadata);
  const diagnostic = event.diagnosticEvent;
  if (diagnostic?.severity === "error") {
    faults.push({ urn: diagnostic.urn, message: stripVTControlCharacters(diagnostic.message).trim() });
  }
}
