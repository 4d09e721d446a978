import type { InstructionClass, Opcode, Role } from "../vocabulary.js";
import type { Diagnostic, Span, Version } from "./syntax.js";

/** What `explain` gives. Its prose has code in backticks. */
export interface Answer {
  /** Each instruction that has a known form, in text order. */
  instructions: Explanation[];
  /** What the text is, if it is one word or a directive. There are then no instructions and no errors. */
  topic: Topic | null;
  /** What is wrong with the text. */
  errors: Diagnostic[];
}

export interface Explanation {
  opcode: Opcode;
  /** The kind of work that it does. */
  class: InstructionClass;
  /** One sentence. */
  summary: string;
  /** The same as a formula, where one helps. */
  formula: string | null;
  /** In the order written. */
  modifiers: ModifierMeaning[];
  /** In the order written, with the parts of `d|p` and `[a, b]` apart. */
  operands: OperandMeaning[];
  needs: Needs;
}

export interface ModifierMeaning {
  text: string;
  span: Span;
  /** The name of the slot that it fills. */
  slot: string;
  meaning: string;
}

export interface OperandMeaning {
  text: string;
  span: Span;
  /** Its name in the instruction's form, such as `d`. */
  name: string;
  role: Role;
  meaning: string;
}

export interface Topic {
  /** The thing, as PTX writes it. */
  title: string;
  /** What it is. */
  summary: string;
  /** What it needs, if it is a word of the language. */
  needs: Needs | null;
  /** Where it is declared, if it is a name. */
  declaration: Span | null;
}

/** The lowest version and targets that have something. */
export interface Needs {
  /** The first version that has it, for any target. */
  version: Version;
  /** The lowest targets that have it, each with its first version. Empty if any will do. */
  targets: [target: string, version: Version][];
  /** The version that removed it, and the first target that lost it then. */
  removed: [version: Version, target: string] | null;
}
