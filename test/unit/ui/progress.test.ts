import { afterEach, describe, expect, test, vi } from "vitest";
import { duration } from "../../../src/ui/progress.ts";
import { livePrinter } from "../../../src/ui/progress-live.ts";
import { plainPrinter } from "../../../src/ui/progress-plain.ts";
import { createScreen } from "../../support/screen.ts";

const stage = (id, status, typicalSeconds?) => ({ type: "stage", id, title: id, status, typicalSeconds });
const step = (id, status, typicalSeconds?) => ({
  type: "step",
  stage: "Cluster",
  id,
  title: id,
  status,
  typicalSeconds,
});

afterEach(() => vi.useRealTimers());

test("durations", () => {
  expect([0.9, 59, 60, 65, 3599, 3600, 3900].map(duration)).toEqual([
    "0s",
    "59s",
    "1m",
    "1m05s",
    "59m59s",
    "1h",
    "1h05m",
  ]);
});

describe("on a terminal", () => {
  function open(columns, rows) {
    vi.useFakeTimers({ toFake: ["Date"], now: 0 });
    const { terminal, text } = createScreen(columns, rows);
    const stream = { columns, rows, write: (data) => terminal.write(data) };
    const printer = livePrinter(stream);
    printer.print("earlier");
    printer.progress(stage("Cluster", "started", 720));
    return { terminal, text, stream, printer };
  }

  test("the slowest steps show against their typical time, and one line stays", async () => {
    const { text, printer } = open(80, 24);
    for (let n = 0; n < 200; n++) printer.progress(step(`entry ${n}`, "started"));
    printer.progress(step("creating control plane", "started", 540));
    printer.progress(step("entry 0", "done"));
    vi.setSystemTime(72_000);
    printer.print("a note");
    expect((await text()).split("\n")).toEqual([
      "earlier",
      "a note",
      "⠋ Cluster (1m12s, usually 12m; 1 done)",
      "    creating control plane (1m12s, usually 9m)",
      "    entry 1 (1m12s)",
      "    entry 2 (1m12s)",
      "    and 197 more",
    ]);
    printer.progress(stage("Cluster", "done"));
    expect(await text()).toBe("earlier\na note\n✔ Cluster (1m12s)");
  });

  test.each([
    [80, 24],
    [20, 4],
    [8, 2],
  ])("nothing is left behind at %i × %i", async (columns, rows) => {
    const { text, printer } = open(columns, rows);
    for (let n = 0; n < 9; n++) printer.progress(step(`${"節点".repeat(40)}${n}`, "started", 60));
    for (const id of ["IAM", "Network", "Drain"]) printer.progress(stage(id, "started"));
    printer.stop();
    expect(await text()).toBe("earlier");
  });

  test("nor after the window is narrowed", async () => {
    const { text, printer, terminal, stream } = open(80, 24);
    printer.progress(step("x".repeat(70), "started"));
    printer.print("note");
    await text();
    terminal.resize(30, 24);
    stream.columns = 30;
    printer.stop();
    expect(await text()).toBe("earlier\nnote");
  });

  test("a prompt has the screen to itself, and misses nothing", async () => {
    const { text, printer } = open(80, 24);
    printer.stop();
    printer.progress(stage("Cluster", "failed"));
    expect(await text()).toBe("earlier");
    printer.resume();
    expect(await text()).toBe("earlier\n✖ Cluster (0s)");
  });
});

test("a log gets the slow and failed steps, and a line after 30 s of quiet", () => {
  vi.useFakeTimers();
  const lines = [];
  const printer = plainPrinter((text) => lines.push(text.trimEnd()), false);
  printer.progress(stage("Cluster", "started"));
  printer.progress(step("creating control plane", "started", 540));
  for (let n = 0; n < 200; n++) for (const status of ["started", "done"]) printer.progress(step(`entry ${n}`, status));
  vi.advanceTimersByTime(65_000);
  printer.progress(step("creating control plane", "done"));
  printer.progress(step("creating add-on", "failed"));
  printer.progress(stage("Cluster", "failed"));
  vi.advanceTimersByTime(65_000);
  expect(lines).toEqual([
    "▸ Cluster",
    "  ▸ creating control plane (usually 9m)",
    "… Cluster (30s; 200 done): creating control plane (30s, usually 9m)",
    "… Cluster (1m; 200 done): creating control plane (1m, usually 9m)",
    "  ✔ creating control plane (1m05s)",
    "  ✖ creating add-on (0s)",
    "✖ Cluster (1m05s)",
  ]);
});
