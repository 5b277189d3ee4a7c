import type { Step } from "../model/resource.ts";
import type { Handovers, Inputs, StackName } from "../programs/inputs.ts";

/** One run of the engine on one stack. */
export interface Operation<S extends StackName = StackName> {
  verb: "refresh" | "preview" | "up" | "destroy";
  backendUrl: string;
  /** The state's own, which spares the engine deriving a second key. */
  salt?: string;
  input?: Inputs[S];
  /** What the program may take from the start. The rest is sent as it comes. */
  handovers?: Partial<Handovers>;
  /** For an up: create and update, and leave what is no longer declared. */
  withoutDeletes?: boolean;
  /** For a destroy: only these URNs and what depends on them. */
  targets?: string[];
  replace?: string[];
}

export type Handover = { [K in keyof Handovers]: { type: "handover"; key: K; value: Handovers[K] } }[keyof Handovers];

export type ToWorker =
  { type: "run"; stack: StackName; home: string; workDir: string; operation: Operation } | { type: "abort" } | Handover;

export interface Fault {
  urn?: string;
  message: string;
}

export type FromWorker =
  | { type: "step"; status: "started" | "done" | "failed"; step: Step }
  | { type: "log"; text: string }
  /** Outputs that a preview cannot know are left out. */
  | { type: "finished"; outputs: unknown }
  | { type: "failed"; faults: Fault[] }
  | Handover;
