import { inflateSync } from "fflate";

/** What the build writes for each entry point. */
export interface Wasm<Exports> {
  /** The binary, deflated and in base64. Being part of the script, it needs no fetch and no bundler plug-in. */
  packed: string;
  /** Makes an instance that shares nothing with earlier ones. */
  instantiate: (module: WebAssembly.Module) => Exports;
}

/** Runs `call` on an instance. `text` is what the call works on, unless it works on more. */
export type Engine<Exports> = <Result>(text: string | undefined, call: (exports: Exports) => Result) => Result;

/** WebAssembly's memory never shrinks, so an instance that has seen a longer text is let go. */
const LONGEST_KEPT = 4 << 20;

/** Compiles on the first call, so that importing does no work. */
export function engine<Exports>(wasm: Wasm<Exports>): Engine<Exports> {
  let module: WebAssembly.Module | undefined;
  let idle: Exports | undefined;
  return (text, call) => {
    module ??= new WebAssembly.Module(unpack(wasm.packed));
    const exports = idle ?? wasm.instantiate(module);
    // A call that throws may have left the instance in any state, so only one that returns gives it back.
    idle = undefined;
    const result = call(exports);
    if (text !== undefined && text.length <= LONGEST_KEPT) idle = exports;
    return result;
  };
}

function unpack(packed: string): Uint8Array<ArrayBuffer> {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  return new Uint8Array(inflateSync(bytes));
}
