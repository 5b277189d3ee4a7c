import { EventEmitter } from "node:events";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { withSignals } from "../../../src/ui/signals.ts";
import { recordingHost } from "./support.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function start(graceful) {
  const [host, source, controller] = [recordingHost(), new EventEmitter(), new AbortController()];
  const work = {};
  const promise = new Promise((resolve, reject) => Object.assign(work, { resolve, reject }));
  const outcome = withSignals({ host, controller, graceful, source }, () => promise).catch((error) => error);
  const send = (name, afterMs = 1000) => {
    vi.advanceTimersByTime(afterMs);
    source.emit(name, name);
  };
  return { host, source, signal: controller.signal, work, outcome, send };
}

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s is answered at once, and the work is waited for", async (name) => {
  const { host, signal, work, outcome, send, source } = start(true);
  send(name);
  expect(signal.aborted).toBe(true);
  expect(host.notes()).toEqual([expect.stringContaining("Stopping")]);
  work.resolve("finished");
  expect(await outcome).toBe("finished");
  expect(source.eventNames()).toEqual([]);
});

test("the second Ctrl-C says the cost and the third quits, though npx delivers each twice", async () => {
  const { host, outcome, send } = start(true);
  for (const _ of [1, 2]) {
    send("SIGINT");
    send("SIGINT", 5);
  }
  expect(host.notes()).toEqual([expect.stringContaining("Stopping"), expect.stringContaining("unlock")]);
  send("SIGINT");
  expect(await outcome).toMatchObject({ exitCode: 130, hint: expect.stringContaining("unlock") });
});

test("hang-ups never force", () => {
  const { host, send } = start(true);
  for (const _ of [1, 2, 3]) send("SIGHUP");
  expect(host.notes()).toHaveLength(1);
});

test("a command that changes nothing ends at the first", async () => {
  const { outcome, send } = start(false);
  send("SIGINT");
  expect(await outcome).toMatchObject({ code: "interrupted", exitCode: 130 });
});

test("a library's AbortError counts as the interruption", async () => {
  const { outcome, send, work } = start(true);
  send("SIGINT");
  work.reject(new DOMException("aborted", "AbortError"));
  expect(await outcome).toMatchObject({ exitCode: 130 });
});

test("an uncaught error ends the work as its own error", async () => {
  const { outcome, source } = start(true);
  source.emit("uncaughtException", new Error("stray"));
  expect(await outcome).toMatchObject({ message: "stray" });
});
