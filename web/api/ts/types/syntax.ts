import type { Code, Field, Kind } from "../vocabulary.js";

/** A range of the text in UTF-16 units, so `text.slice(start, end)` is what it covers. */
export interface Span {
  start: number;
  end: number;
}

/** An integer is a number where that is exact, and a decimal string beyond `Number.MAX_SAFE_INTEGER`. `BigInt()` takes both. */
export type Integer = number | `${bigint}`;

/** The value of a constant. Those that JSON has no number for are strings. */
export type Constant = Integer | "inf" | "-inf" | "NaN";

/** A version of the PTX ISA, such as `"8.0"`. */
export type Version = `${number}.${number}`;

/** What `parse` gives. */
export interface Tree {
  /** A dump has several. Text that is empty or not PTX has none. */
  modules: Module[];
  /** What the parser found. `check` finds more. */
  diagnostics: Diagnostic[];
}

export interface Module {
  /** What its `.version` says. A snippet has none. */
  version: Version | null;
  /** The architecture that its `.target` names, such as `"sm_80"`. */
  target: string | null;
  span: Span;
  /** Its directives, variables and functions. Bare statements are under a `fragment`. */
  items: SyntaxNode[];
}

/** A node has either `children` or `text`. Punctuation, white space and comments are the text between spans. */
export type SyntaxNode = Parent | Leaf;

export interface NodeBase {
  /** What it is. */
  kind: Kind;
  /** What it is to its parent. */
  field: Field;
  span: Span;
  /** The line on which it starts, from 1. */
  line: number;
  /** The column at which it starts, from 1, in code points. */
  column: number;
  /** Present if a syntax error cut it short. */
  broken?: true;
  /** The value of a literal or constant expression. */
  value?: Constant;
  /** On a `guard`: whether it has `!`. */
  negated?: boolean;
}

export interface Parent extends NodeBase {
  /** In text order. */
  children: SyntaxNode[];
  text?: never;
}

export interface Leaf extends NodeBase {
  /** As typed. */
  text: string;
  children?: never;
}

/** An `error` is something that `ptxas` would refuse. */
export type Severity = "error" | "warning" | "note";

export interface Diagnostic {
  severity: Severity;
  /** Codes are stable, and messages are not. */
  code: Code;
  /** What is wrong, with code in backticks. */
  message: string;
  /** Empty where something is missing. */
  span: Span;
  /** From 1. */
  line: number;
  /** From 1, in code points. */
  column: number;
  end_line: number;
  /** Just past the end. */
  end_column: number;
  /** What to do about it. */
  help?: string;
  /** Another place that explains it. */
  related?: { span: Span; message: string };
  /** An edit that mends it. */
  fix?: Fix;
}

export interface Fix {
  /** A few words for a button. */
  title: string;
  /** The text to replace. */
  span: Span;
  replacement: string;
}
