import wasm from "../build/generated/full.js";
import { checkArguments } from "./arguments.js";
import { engine } from "./engine.js";
import { formatWith, parseWith } from "./syntax.js";
import type { Answer, Diagnostic, FormatOptions, FunctionOptions, Graphs, Options, Stats, Tree } from "./types/index.js";

export { accesses, anatomy, diff, lift, run, RunError } from "./kernels.js";
export type * from "./types/index.js";

const call = /* @__PURE__ */ engine(wasm);

/**
 * Parses any text. Mistakes are in `diagnostics`, and there is a tree all the same.
 * @throws {RangeError} If the text is over 256 MiB, or the tree has over 8 million nodes.
 */
export function parse(text: string, options: Options = {}): Tree {
  return parseWith(call, text, options);
}

/** Lays the text out in columns. Statements with errors, and text that is not PTX, stay as typed. */
export function format(text: string, options: FormatOptions = {}): string {
  return formatWith(call, text, options);
}

/** Checks the text as `ptxas` would. Gives every diagnostic, those of syntax included, in text order. */
export function check(text: string, options: Options = {}): Diagnostic[] {
  checkArguments("check", text, options, ["module"]);
  return call(text, (wasm) => wasm.check(text, options.module));
}

/** Explains instructions, a directive, or one word such as `%laneid`. The last `;` may be left out. */
export function explain(text: string): Answer {
  checkArguments("explain", text, {}, []);
  return call(text, (wasm) => wasm.explain(text));
}

/** Counts functions and instructions, and summarises what each function uses. */
export function stats(text: string, options: FunctionOptions = {}): Stats {
  checkArguments("stats", text, options, ["module", "function"]);
  return call(text, (wasm) => wasm.stats(text, options.module, options.function));
}

/** Gives the control-flow graph of each function. */
export function cfg(text: string, options: FunctionOptions = {}): Graphs {
  checkArguments("cfg", text, options, ["module", "function"]);
  return call(text, (wasm) => wasm.cfg(text, options.module, options.function));
}
