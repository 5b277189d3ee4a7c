import xterm from "@xterm/headless";

/** A terminal without a window. */
export function createScreen(cols = 80, rows = 24) {
  const terminal = new xterm.Terminal({ cols, rows, convertEol: true, allowProposedApi: true });
  return {
    terminal,
    /** All that a person could scroll through, once what was written has been drawn. */
    async text(): Promise<string> {
      await new Promise<void>((drawn) => terminal.write("", drawn));
      const { active } = terminal.buffer;
      const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row)?.translateToString(true));
      return lines.join("\n").trimEnd();
    },
  };
}
