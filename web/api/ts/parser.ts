// `ptxplore/parser`: only what needs no knowledge of instructions, for a small download.
import wasm from "../build/generated/parser.js";
import { engine } from "./engine.js";
import { formatWith, parseWith } from "./syntax.js";
import type { FormatOptions, Options, Tree } from "./types/index.js";

export type * from "./types/index.js";

const run = /* @__PURE__ */ engine(wasm);

/**
 * Parses any text. Mistakes are in `diagnostics`, and there is a tree all the same.
 * @throws {RangeError} If the text is over 256 MiB, or the tree has over 8 million nodes.
 */
export function parse(text: string, options: Options = {}): Tree {
  return parseWith(run, text, options);
}

/** Lays the text out in columns. Statements with errors, and text that is not PTX, stay as typed. */
export function format(text: string, options: FormatOptions = {}): string {
  return formatWith(run, text, options);
}
