import { endLine, inFlight, type Printer, Progress, type Stage, secondsOf, timing, usually } from "./progress.ts";

const QUIET_MS = 30_000;
/** A step that is quicker than this is only counted. */
const NOTABLE_SECONDS = 30;

function stillAt(stage: Stage): string {
  const steps = inFlight(stage);
  const named = steps.slice(0, 3).map((step) => `${step.title} (${timing(step)})`);
  if (steps.length > named.length) named.push(`${steps.length - named.length} more`);
  const done = stage.finished > 0 ? `; ${stage.finished} done` : "";
  return `… ${stage.title} (${timing(stage)}${done})${named.length > 0 ? `: ${named.join(", ")}` : ""}`;
}

/** Append-only, for logs. It is never quiet for long, since people and CI systems take silence for a hang. */
export function plainPrinter(write: (text: string) => void, everyStep: boolean): Printer {
  const progress = new Progress();
  let timer: NodeJS.Timeout | undefined;

  function resume(): void {
    clearTimeout(timer);
    if (progress.stages.size === 0) return;
    timer = setTimeout(() => print([...progress.stages.values()].map(stillAt).join("\n")), QUIET_MS).unref();
  }

  function print(text: string): void {
    write(`${text}\n`);
    resume();
  }

  return {
    print,
    resume,
    stop: () => clearTimeout(timer),
    progress(event) {
      const task = progress.apply(event);
      if (!task) return;
      const { typicalSeconds = 0 } = task;
      const notable = Math.max(typicalSeconds, secondsOf(task)) >= NOTABLE_SECONDS || event.status === "failed";
      if (event.type === "step" && !notable && !everyStep) return;
      const typical = usually(task);
      const line =
        event.status === "started" ? `▸ ${task.title}${typical ? ` (${typical})` : ""}` : endLine(task, event.status);
      print(event.type === "step" ? `  ${line}` : line);
    },
  };
}
