import type { Launch } from "./run.js";

export interface Options {
  /** Look only at this module of a dump, counting from 1. One that does not exist is a `RangeError`. */
  module?: number | undefined;
}

export interface FormatOptions extends Options {
  /** The shortest text: no comments, and only the spaces that keep tokens apart. */
  compact?: boolean | undefined;
}

export interface FunctionOptions extends Options {
  /** List only the functions with this name, as typed or demangled. If there is none, that is a `RangeError`. */
  function?: string | undefined;
}

export interface LaunchOptions extends FunctionOptions {
  /** The sizes and the numbers that the answer is for. The arrays' contents are never read, and `args` may be left out. */
  launch?: Launch | undefined;
}
