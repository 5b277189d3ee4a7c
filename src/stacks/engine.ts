import { type ChildProcess, fork } from "node:child_process";
import { mkdirSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Failure, Interrupted } from "../model/errors.ts";
import type { Host } from "../model/host.ts";
import type { Step } from "../model/resource.ts";
import type { StackName } from "../programs/inputs.ts";
import { engineFailure } from "./faults.ts";
import type { FromWorker, Handover, Operation, ToWorker } from "./protocol.ts";

export interface Listeners {
  onStep?(status: "started" | "done" | "failed", step: Step): void;
  onHandover?(handover: Handover): void;
}

export interface EngineContext {
  env: NodeJS.ProcessEnv;
  /** The engine's home folder, which links to the CLI and the plugins. */
  home: string;
  workDir: string;
  host: Host;
  toolchainReady(): Promise<void>;
}

/** The handle on one stack's worker. It runs one operation at a time. */
export class Engine<S extends StackName> {
  readonly #stack: S;
  readonly #context: EngineContext;
  #started?: { worker: ChildProcess; exited: Promise<unknown> };
  #idle: Promise<unknown> = Promise.resolve();
  readonly #handed: Handover[] = [];

  constructor(stack: S, context: EngineContext) {
    this.#stack = stack;
    this.#context = context;
  }

  /** Starts the worker if it is not running. Loading takes it a moment, which can be spent before it is needed. */
  start(): { worker: ChildProcess; exited: Promise<unknown> } {
    if (this.#started) return this.#started;
    mkdirSync(this.#context.workDir);
    const worker = fork(fileURLToPath(new URL("worker.js", import.meta.url)), {
      env: this.#context.env,
      execArgv: [],
      detached: true,
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    worker.stderr?.on("data", (text) => this.#log(String(text)));
    this.#started = { worker, exited: new Promise((resolve) => worker.once("exit", resolve).once("error", resolve)) };
    return this.#started;
  }

  /** Aborting `signal` asks the engine to stop; this still waits for what it has in flight. */
  run(operation: Operation<S>, signal: AbortSignal, listeners: Listeners = {}): Promise<unknown> {
    const result = this.#idle.then(() => this.#run(operation, signal, listeners));
    this.#idle = result.catch(() => {});
    return result;
  }

  /** For the operation that is running, or about to. */
  hand(handover: Handover): void {
    this.#handed.push(handover);
    this.#send(handover);
  }

  async close(): Promise<void> {
    await this.#idle;
    // It is idle, or still loading and deaf to a gentler request.
    this.#started?.worker.kill("SIGKILL");
    await this.#started?.exited;
  }

  async #run(operation: Operation<S>, signal: AbortSignal, { onStep, onHandover }: Listeners): Promise<unknown> {
    if (signal.aborted) throw new Interrupted();
    const { worker, exited } = this.start();
    const { home, workDir, toolchainReady } = this.#context;
    await toolchainReady();
    if (signal.aborted) throw new Interrupted();
    const seen = new Map<string, Step>();
    const abort = (): void => this.#send({ type: "abort" });
    signal.addEventListener("abort", abort);
    try {
      return await new Promise((resolve, reject) => {
        worker.on("message", (message: FromWorker) => {
          switch (message.type) {
            case "step":
              seen.set(message.step.urn, message.step);
              return onStep?.(message.status, message.step);
            case "handover":
              return onHandover?.(message);
            case "log":
              return this.#log(message.text);
            case "finished":
              return resolve(message.outputs);
            case "failed":
              return reject(
                signal.aborted ? new Interrupted() : engineFailure(this.#stack, operation.verb, message.faults, seen),
              );
          }
        });
        void exited.then(() => {
          const hint = "If memory ran out, free some. Then run the same command again.";
          reject(new Failure("worker-died", `The ${this.#stack} stack's process ended without an answer.`, { hint }));
        });
        this.#send({ type: "run", stack: this.#stack, home, workDir, operation });
        for (const handover of this.#handed.splice(0)) this.#send(handover);
      });
    } finally {
      signal.removeEventListener("abort", abort);
      worker.removeAllListeners("message");
      this.#handed.length = 0;
    }
  }

  #send(message: ToWorker): void {
    this.#started?.worker.send(message, () => {});
  }

  #log(text: string): void {
    this.#context.host.notify({ type: "log", source: this.#stack, text });
  }
}
