import xterm from "@xterm/headless";

/** A terminal without a window. */
export function createScreen(cols = 80, rows = 24) {
  const terminal = new xterm.Terminal({ cols, rows, convertEol: true, allowProposedApi: true });
  return {
    terminal,
    /** All that a person could scroll through, with lines that the terminal folded joined again. */
    async text(): Promise<string> {
      await new Promise<void>((drawn) => terminal.write("", drawn));
      const { active } = terminal.buffer;
      const rows = Array.from({ length: active.length }, (_, row) => active.getLine(row));
      return rows
        .map((row, index) => `${row?.isWrapped || index === 0 ? "" : "\n"}${row?.translateToString(true)}`)
        .join("")
        .trimEnd();
    },
  };
}
