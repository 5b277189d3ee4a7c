import type { HostEvent } from "../model/host.ts";
import { style } from "./style.ts";

export type ProgressEvent = Extract<HostEvent, { type: "stage" | "step" }>;

export interface Task {
  title: string;
  startedAt: number;
  typicalSeconds?: number;
}

export interface Stage extends Task {
  steps: Map<string, Task>;
  finished: number;
}

/** One way to show a run. */
export interface Printer {
  progress(event: ProgressEvent): void;
  /** Text that stays. */
  print(text: string): void;
  /** Leaves the screen to a prompt, or for good. */
  stop(): void;
  resume(): void;
}

/** What is open right now. */
export class Progress {
  readonly stages = new Map<string, Stage>();

  /** Returns the task that the event began or ended, and nothing when it only renamed one. */
  apply(event: ProgressEvent): Task | undefined {
    const task = { title: event.title, typicalSeconds: event.typicalSeconds, startedAt: Date.now() };
    if (event.type === "stage") return track(this.stages, event, { ...task, steps: new Map(), finished: 0 });
    const stage = this.stages.get(event.stage);
    if (stage && event.status === "done") stage.finished++;
    return track(stage?.steps ?? new Map<string, Task>(), event, task);
  }
}

function track<T extends Task>(open: Map<string, T>, event: ProgressEvent, fresh: T): Task | undefined {
  const known = open.get(event.id);
  if (known) known.title = event.title;
  if (event.status !== "started") open.delete(event.id);
  else if (known) return undefined;
  else open.set(event.id, fresh);
  return known ?? fresh;
}

/** The steps in flight, with those that set the pace first. */
export const inFlight = (stage: Stage): Task[] =>
  [...stage.steps.values()].sort((a, b) => (b.typicalSeconds ?? 0) - (a.typicalSeconds ?? 0));

export function duration(seconds: number): string {
  const whole = Math.floor(seconds);
  if (whole < 60) return `${whole}s`;
  const [big, small] = whole < 3600 ? ["m", "s"] : ["h", "m"];
  const units = whole < 3600 ? whole : Math.floor(whole / 60);
  return `${Math.floor(units / 60)}${big}${units % 60 ? `${String(units % 60).padStart(2, "0")}${small}` : ""}`;
}

export const secondsOf = (task: Task): number => (Date.now() - task.startedAt) / 1000;

/** Rounded, as it is only a guide. A typical time of a few seconds tells nobody anything. */
export function usually({ typicalSeconds = 0 }: Task): string | undefined {
  const unit = typicalSeconds < 60 ? 10 : 60;
  return typicalSeconds >= 20 ? `usually ${duration(Math.round(typicalSeconds / unit) * unit)}` : undefined;
}

/** Such as `3m10s, usually 9m`. */
export const timing = (task: Task): string => [duration(secondsOf(task)), usually(task)].filter(Boolean).join(", ");

export const endLine = (task: Task, status: ProgressEvent["status"]): string =>
  `${status === "failed" ? style.red("✖") : style.green("✔")} ${task.title} ${style.dim(`(${duration(secondsOf(task))})`)}`;
