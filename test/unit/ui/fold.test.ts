import fc from "fast-check";
import { quote, split } from "shlex";
import { expect, test } from "vitest";
import { fold } from "../../../src/ui/fold.ts";

const terminal = { isTTY: true, columns: 20 };

test("a line folds between words, under its own indent, and only on a terminal", () => {
  const line = "  - the cluster's endpoint is out of reach";
  expect(
    fold(line, terminal)
      .match(/.{1,20}/g)
      .map((row) => row.trimEnd()),
  ).toEqual(["  - the cluster's", "    endpoint is out", "    of reach"]);
  expect(fold(line, { columns: 20 })).toBe(line);
});

test("a folded command means the same to a shell", () => {
  const same = (words) => void expect(split(fold(words.map(quote).join(" "), terminal))).toEqual(words);
  fc.assert(fc.property(fc.array(fc.string({ unit: fc.constantFrom(..."ab -/$") })), same), { seed: 1 });
});
