/** Makes docs/wizard.svg from two moments of a real `eks-install up` on the rig. */
import { writeFileSync } from "node:fs";
import type { IBufferLine, Terminal } from "@xterm/headless";
import { startRig } from "../test/rig/index.ts";
import { buildProduct } from "../test/rig/product.ts";
import { KEY, openSession } from "../test/support/session.ts";

const CELL = { width: 8.4, height: 19 };
const MARGIN = 16;
const WIDTH = 80 * CELL.width + 2 * MARGIN;
const PALETTE = ["#484f58", "#ff7b72", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#e6edf3"];

/** A row's text, in runs of one style that are each pinned to their columns, whatever font draws them. */
function drawRow(line: IBufferLine): string {
  const runs: { column: number; style: string; text: string }[] = [];
  for (let column = 0; column < line.length; column++) {
    const cell = line.getCell(column);
    const text = cell?.getChars().trim();
    if (!cell || !text) continue;
    const fill = cell.isFgPalette() ? ` fill="${PALETTE[cell.getFgColor() % 8]}"` : "";
    const style = `${fill}${cell.isBold() ? ' font-weight="bold"' : ""}${cell.isDim() ? ' opacity=".6"' : ""}`;
    const last = runs.at(-1);
    if (last?.style === style && last.column + last.text.length === column) last.text += text;
    else runs.push({ column, style, text });
  }
  const escaped = (text: string) => text.replace(/[<&>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const x = (column: number) => (MARGIN + column * CELL.width).toFixed(1);
  return runs.map(({ column, style, text }) => `<text x="${x(column)}"${style}>${escaped(text)}</text>`).join("");
}

/** The rows from the last that holds `first` to the cursor. */
function capture({ buffer: { active } }: Terminal, first: string): string[] {
  const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row) ?? []).flat();
  const texts = lines.map((line) => line.translateToString(true));
  const from = texts.findLastIndex((text) => text.includes(first));
  return lines.slice(from, texts.findLastIndex(Boolean) + 1).map(drawRow);
}

function drawPicture(panes: string[][]): string {
  let top = 0;
  const drawn = panes.flatMap((rows) => {
    const [y, height] = [top, rows.length * CELL.height + 2 * MARGIN];
    top += height + MARGIN / 2;
    return [
      `<rect y="${y}" width="${WIDTH}" height="${height}" rx="8" fill="#0d1117"/>`,
      ...rows.map((row, index) => `<g transform="translate(0 ${y + MARGIN + 14 + index * CELL.height})">${row}</g>`),
    ];
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${top - MARGIN / 2}" role="img"
 font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14" fill="#e6edf3">
<title>eks-install up: the wizard, then live progress</title>
${drawn.join("\n")}
</svg>
`;
}

await buildProduct();
const rig = await startRig({ region: "eu-west-1", latency: 0.2 });
const session = openSession(rig, ["eks-install", "up"]);
try {
  session.terminal.write("$ npx eks-install up\r\n");
  await session.answer("Cluster name", "prod");
  await session.answer("AWS region");
  await session.answer("Self-managed");
  await session.see("Another type");
  await session.moveTo("m7g.large");
  const wizard = capture(session.terminal, "$ npx");
  session.press(KEY.enter);
  await session.answer("Number of nodes");
  await session.see("More add-ons");
  await session.moveTo("aws-ebs-csi-driver");
  session.press(`${KEY.space}${KEY.enter}`);
  await session.answer("Create prod?", "y");
  await session.see(/creating control plane \(1\ds/);
  writeFileSync("docs/wizard.svg", drawPicture([wizard, capture(session.terminal, "Monthly cost")]));
} finally {
  session.close();
  await rig.stop();
}
