import { Failure } from "./errors.ts";

/** What a plan will do to one thing, in the user's terms. */
export interface Change {
  action: "create" | "update" | "replace" | "delete";
  /** Such as `node group general` or `add-on coredns`. */
  subject: string;
  /** Such as the settings that differ. */
  details: string[];
  area: "iam" | "network" | "cluster";
  movesPods: boolean;
}

/** Something that was changed or deleted outside eks-install. */
export interface Drift {
  subject: string;
  deleted: boolean;
  properties: string[];
}

/** Something that the user should know, which stops nothing. */
export interface Note {
  level: "info" | "warning";
  message: string;
}

export type HostEvent =
  /** A part of the run, such as the checks or one stack. Several can be open at once. */
  | { type: "stage"; id: string; title: string; status: "started" | "done" | "failed"; typicalSeconds?: number }
  /** One thing in flight within a stage. `title` reads like `creating control plane`. */
  | {
      type: "step";
      stage: string;
      id: string;
      title: string;
      status: "started" | "done" | "failed";
      typicalSeconds?: number;
    }
  | ({ type: "note" } & Note)
  /** Text for the user to read before a question, already laid out. */
  | { type: "text"; text: string }
  /** Engine output: shown only with --verbose, always kept in the log file. */
  | { type: "log"; source: string; text: string };

export type Question =
  | { type: "confirm"; message: string }
  /** Agreed only by typing `expected`. */
  | { type: "typed"; message: string; expected: string };

/** All that the core knows of the user. */
export interface Host {
  notify(event: HostEvent): void;
  /** True at once under --yes. */
  ask(question: Question): Promise<boolean>;
}

/** Runs `work` as a stage of the progress display. */
export async function stage<T>(
  host: Host,
  about: { id: string; title: string; typicalSeconds?: number },
  work: () => Promise<T>,
): Promise<T> {
  host.notify({ type: "stage", ...about, status: "started" });
  try {
    const result = await work();
    host.notify({ type: "stage", ...about, status: "done" });
    return result;
  } catch (error) {
    host.notify({ type: "stage", ...about, status: "failed" });
    throw error;
  }
}

/** For a chore whose failure must not fail the run that it ends: `chore().catch(warn(host))`. */
export const warn =
  (host: Host) =>
  (error: unknown): undefined => {
    if (!(error instanceof Failure)) throw error;
    host.notify({ type: "note", level: "warning", message: `${error.message} ${error.hint}` });
  };
