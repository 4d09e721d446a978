// The calls that both entry points offer, each through its own WebAssembly.
import { checkArguments } from "./arguments.js";
import type { Engine } from "./engine.js";
import type { FormatOptions, Options, Tree } from "./types/index.js";

interface Exports {
  parse(text: string, module: number | undefined): Tree;
  format(text: string, module: number | undefined, isCompact: boolean): string;
}

export function parseWith(run: Engine<Exports>, text: string, options: Options): Tree {
  checkArguments("parse", text, options, ["module"]);
  return run(text, (wasm) => wasm.parse(text, options.module));
}

export function formatWith(run: Engine<Exports>, text: string, options: FormatOptions): string {
  checkArguments("format", text, options, ["module", "compact"]);
  return run(text, (wasm) => wasm.format(text, options.module, options.compact ?? false));
}
