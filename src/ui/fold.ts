import { stripVTControlCharacters } from "node:util";

const width = (text: string): number => stripVTControlCharacters(text).length;

function foldLine(line: string, columns: number): string {
  const margin = /^ *(?:[-!] )?/.exec(stripVTControlCharacters(line))?.[0].length ?? 0;
  let column = 0;
  // What is in single quotes counts as one word, as spaces added there would change a command.
  return line.replace(/( *)((?:(?<![a-z])'[^']*'|[^ ])+)/g, (_, gap: string, word: string) => {
    const moves = column > margin && column + gap.length + width(word) > columns && margin + width(word) <= columns;
    const space = moves ? " ".repeat(Math.max(columns - column + margin, 1)) : gap;
    column = ((column + space.length + width(word) - 1) % columns) + 1;
    return `${space}${word}`;
  });
}

/**
 * Makes a terminal fold long lines between words. It pads with spaces and adds no line break, so that a command in the
 * text is still one line when it is copied.
 */
export function fold(text: string, { isTTY, columns }: { isTTY?: boolean; columns?: number }): string {
  return isTTY && columns ? text.replace(/^.+$/gm, (line) => foldLine(line, columns)) : text;
}
