import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { endLine, inFlight, type Printer, Progress, type Stage, timing } from "./progress.ts";
import { style } from "./style.ts";

const SPINNER = [..."⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"];
const FRAME_MS = 120;
const STEPS_SHOWN = 4;

const cut = (text: string, columns: number): string =>
  wrapAnsi(text, Math.max(columns, 1), { hard: true, wordWrap: false, trim: false }).split("\n")[0] ?? "";

/** One row that cannot wrap. The title gives way to the time. */
function row(title: string, time: string, columns: number): string {
  const room = columns - 1 - time.length - 3;
  const fitted = stringWidth(title) > room ? `${cut(title, room - 1)}…` : title;
  return cut(`${fitted} ${style.dim(`(${time})`)}`, columns - 1);
}

function frame(stages: Stage[], columns: number, rows: number): string[] {
  const spinner = style.cyan(SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length]);
  // Rows that have scrolled off the top cannot be erased.
  const height = Math.max(rows - 1, 1);
  const room = Math.min(STEPS_SHOWN, Math.floor(height / stages.length) - 1);
  const lines = stages.flatMap((stage) => {
    const steps = inFlight(stage);
    const shown = steps.slice(0, Math.max(steps.length > room ? room - 1 : room, 0));
    const hidden = room > 0 ? steps.length - shown.length : 0;
    const done = stage.finished > 0 ? `; ${stage.finished} done` : "";
    return [
      row(`${spinner} ${style.bold(stage.title)}`, `${timing(stage)}${done}`, columns),
      ...shown.map((step) => row(`    ${step.title}`, timing(step), columns)),
      ...(hidden > 0 ? [cut(style.dim(`    and ${hidden} more`), columns - 1)] : []),
    ];
  });
  return lines.slice(0, height);
}

/** Finished stages stay as one line each, and those that are open are redrawn below them. */
export function livePrinter(stream: NodeJS.WriteStream): Printer {
  const progress = new Progress();
  let drawn: string[] = [];
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const held: string[] = [];

  function draw(lasting = ""): void {
    const columns = stream.columns || 80;
    const stages = stopped ? [] : [...progress.stages.values()];
    const lines = frame(stages, columns, stream.rows || 24);
    // A terminal that has become narrower has folded what we drew, so its rows are counted at today's width.
    const up = drawn.reduce((sum, line) => sum + Math.max(1, Math.ceil(stringWidth(line) / columns)), 0);
    // The return also takes back the "^C" that the terminal echoes.
    const erase = `\r${up > 0 ? `\x1b[${up}A` : ""}\x1b[J`;
    const text = `${lasting}${lines.map((line) => `${line}\n`).join("")}`;
    if (text || up > 0) stream.write(`${erase}${text}`);
    drawn = lines;
    clearTimeout(timer);
    if (lines.length > 0) timer = setTimeout(draw, FRAME_MS).unref();
  }

  function print(text: string): void {
    if (stopped) held.push(text);
    else draw(`${text}\n`);
  }

  return {
    print,
    progress(event) {
      const task = progress.apply(event);
      if (task && event.type === "stage" && event.status !== "started") print(endLine(task, event.status));
      else if (event.type === "stage") draw();
    },
    stop() {
      stopped = true;
      draw();
    },
    resume() {
      stopped = false;
      draw(held.splice(0).reduce((all, text) => `${all}${text}\n`, ""));
    },
  };
}
