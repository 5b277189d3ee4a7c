import { run } from "./cli.ts";

const { stdout, stderr, env } = process;
// A closed pipe or terminal loses our words, and must not also stop a run halfway.
for (const stream of [stdout, stderr]) stream.on("error", () => {});

const code = await run(process.argv.slice(2), {
  get stdin() {
    return process.stdin;
  },
  stdout,
  stderr,
  env,
  cwd: process.cwd(),
});

// Work that was abandoned, such as a slow price look-up, must not hold the process; what was written must still arrive.
await Promise.all([stdout, stderr].map((stream) => new Promise((flushed) => stream.write("", flushed))));
process.exit(code);
