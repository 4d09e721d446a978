import type { Integer, Span } from "./syntax.js";

/** What `diff` gives. */
export interface Diff {
  /** It is `false` too if either text has syntax errors. */
  same: boolean;
  errors: boolean;
  /** The functions that changed, the most first. */
  overview: Change[];
  /** The functions that differ, and what stands outside functions. */
  parts: DiffPart[];
}

/** A figure that changed. */
export interface Count {
  name: string;
  old: Integer;
  new: Integer;
}

interface Heading {
  module: number;
  /** The function's name, `""` for bare statements, or `null` where it is missing. */
  old: string | null;
  new: string | null;
  classes: Count[];
}

export interface Change extends Heading {
  differences: number;
  /** In the old text and in the new. */
  instructions: [number, number];
  loops: Count[];
  accesses: Count[];
  /** Only the command line has any. */
  resources: Count[];
}

export interface DiffPart extends Heading {
  opcodes: Count[];
  bytes: Count[];
  rows: { status: "changed" | "removed" | "added"; old: DiffCell | null; new: DiffCell | null }[];
}

export interface DiffCell {
  line: number;
  span: Span;
  text: string;
}
