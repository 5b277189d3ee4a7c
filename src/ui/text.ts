import wrapAnsi from "wrap-ansi";
import { style } from "./style.ts";

/** Text is laid out for the narrowest terminal that people use. */
const WIDTH = 80;

export const indent = (text: string, columns = 2): string => text.replace(/^(?=.)/gm, " ".repeat(columns));

/** Breaks prose at spaces and indents it. Long words such as ARNs stay whole, so that they can be copied. */
export const wrap = (text: string, columns = 0): string =>
  indent(wrapAnsi(text, WIDTH - columns, { trim: true }), columns);

/** Wraps `text` to the right of `label`, which takes `columns` columns. */
export const hang = (label: string, text: string, columns: number): string =>
  `${label}${wrap(text, columns).slice(columns)}`;

export const count = (n: number, noun: string, plural = `${noun}s`): string => `${n} ${n === 1 ? noun : plural}`;

/** Joins the parts that are there with blank lines. */
export const paragraphs = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join("\n\n");

/** A heading over its lines, or nothing when there are none. */
export const section = (title: string, lines: string[]): string | false =>
  lines.length > 0 && [style.bold(title), ...lines].join("\n");
