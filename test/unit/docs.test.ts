import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

const filesIn = (dir, ending) =>
  readdirSync(dir, { recursive: true })
    .filter((file) => file.endsWith(ending))
    .map((file) => join(dir, file));
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

test("docs/errors.md has a row for each error code, and for no other", () => {
  // status's findings have codes too, and their own page.
  const source = filesIn("src", ".ts")
    .filter((file) => !file.startsWith("src/reports/status/"))
    .map((file) => readFileSync(file, "utf8"))
    .join("\n");
  const thrown = matches(source, /(?:Failure\(|[Rr]efusal\(|super\(|\bcode: )\s*"(?!custom")([a-z-]+)"/g);
  const documented = matches(readFileSync("docs/errors.md", "utf8"), /^\| `([a-z-]+)`/gm);
  expect(thrown.length).toBeGreaterThan(50);
  expect([...new Set(thrown)].filter((code) => !documented.includes(code))).toEqual([]);
  expect(documented.filter((code) => !source.includes(`"${code}"`))).toEqual([]);
});

test.for(["README.md", ...filesIn("docs", ".md")])("the links in %s lead somewhere", (page) => {
  const links = matches(readFileSync(page, "utf8"), /\]\((?!https?:|#)([^)#]+)/g);
  expect(links.filter((link) => !existsSync(join(dirname(page), link)))).toEqual([]);
});
