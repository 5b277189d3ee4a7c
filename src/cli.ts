import { stripVTControlCharacters } from "node:util";
import { LOADERS } from "./commands/index.ts";
import { findFile } from "./config/default-file.ts";
import { EXIT, Refusal } from "./model/errors.ts";
import { isOn, wantsColour, withVariables } from "./ui/environment.ts";
import { asFailure, errorDocument, renderFailure } from "./ui/error.ts";
import { flagsOf } from "./ui/flags.ts";
import { fold } from "./ui/fold.ts";
import type { TerminalHost } from "./ui/host.ts";
import type { Flags, Io, Result } from "./ui/invocation.ts";
import { parse } from "./ui/parse.ts";
import { withSignals } from "./ui/signals.ts";

function needsTerminal(name: string, flags: Flags, io: Io): Refusal {
  const hasFile = flags.file || findFile(io);
  const hasRegion = flags.region || io.env.AWS_REGION || io.env.AWS_DEFAULT_REGION;
  const missing = [
    "--yes",
    ...(hasFile || flags.name ? [] : ["--name NAME (or -f FILE)"]),
    ...(hasFile || hasRegion ? [] : ["--region REGION (unless your AWS profile has one)"]),
  ];
  return new Refusal("needs-yes", `There is no terminal to ask on, and ${name} asks before it changes anything.`, {
    hint: `Add ${missing.join(", ")}.${name === "up" ? " To see the plan first, run preview with the same flags." : ""}`,
  });
}

/** Runs one command line and returns its exit code. Nothing else prints an error or writes to stdout. */
export async function run(argv: string[], io: Io): Promise<number> {
  const writer = (stream: NodeJS.WriteStream) => (text: string) =>
    stream.write(wantsColour(stream, io.env) ? text : stripVTControlCharacters(text));
  const [out, err] = [writer(io.stdout), writer(io.stderr)];
  // Known before parsing, so that a parse error is JSON too.
  const json = argv.includes("--json") || isOn(io.env.EKS_INSTALL_JSON);
  const print = (result: Result) => {
    const text = json ? JSON.stringify(result.json ?? null, null, 2) : result.text.replace(/\n$/, "");
    if (text) out(`${text}\n`);
    return result.exitCode ?? EXIT.done;
  };

  let host: TerminalHost | undefined;
  try {
    const parsed = parse(argv);
    if (!("row" in parsed)) return print(parsed);
    const { name, row, args } = parsed;
    // It is answered from its argument alone, as --help is, with no host, log or signal handling to load.
    if (name === "completion") return print((await import("./commands/completion.ts")).completion(args));
    const { flags, warnings } = withVariables(parsed.flags, flagsOf(row), io.env);
    const controller = new AbortController();
    const { signal } = controller;
    // Loaded only now, so that help and usage errors do not pay for it.
    const { createHost } = await import("./ui/host.ts");
    host = await createHost({ command: name, flags, io, signal }, err);
    for (const message of warnings) host.notify({ type: "note", level: "warning", message });
    const interactive = row.flags.includes("yes") && !flags.yes && Boolean(io.stdin.isTTY && io.stderr.isTTY);
    if (row.changes && !flags.yes && !interactive) throw needsTerminal(name, flags, io);

    const invocation = { flags, typed: parsed.flags, args, io, host, interactive, signal };
    const result = await withSignals({ host, controller, graceful: row.changes }, async () =>
      (await LOADERS[name]())(invocation),
    );
    host.close();
    return print(result);
  } catch (error) {
    const failure = asFailure(error);
    const log = host?.close(failure);
    err(`${fold(renderFailure(failure, log), io.stderr)}\n`);
    return print({ json: errorDocument(failure, log), text: "", exitCode: failure.exitCode });
  }
}
