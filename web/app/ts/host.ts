/** A range of the editor's text, in UTF-16 units. */
export interface Range {
  from: number;
  to: number;
}

export interface Problem extends Range {
  severity: "error" | "warning" | "note";
  message: string;
  help?: string;
  fix?: Range & { title: string; insert: string };
}

/** The reads or writes of the selected name, or what Trace has found. */
export type MarkKind = "read" | "written" | "traced";

/** The end of an instruction or a label, its value, and its cost if it is a wasteful access. */
export type Hint = [number, string, string];

/** A rewrite, such as a fix or formatting, leaves it the same work. History is undo and redo. */
export type Cause = "input" | "rewrite" | "history";

/** The Rust side of the editor, which has all knowledge of PTX: see panes/source/host.rs. */
export interface Host {
  /**
   * Each of the changes is a start and an end in the old text, and then in `insert`, which replaces all that they span.
   * Returns the text's new length, or undefined if the edit is refused.
   */
  edit(insert: string, changes: Uint32Array, cause: Cause): number | undefined;
  /** Whether the editor has keystrokes that the host has yet to hear of. */
  holdsBack(isHeldBack: boolean): void;
  history(canUndo: boolean, canRedo: boolean): void;
  /** Replaces the host's copy of the text. */
  reset(text: string): void;
  /** The CSS class of each token kind. */
  tokenClasses(): string[];
  /** Triples of start, end and kind. */
  tokens(from: number, to: number): Uint32Array;
  /** Pairs of start and end. */
  marks(kind: MarkKind, from: number, to: number): Uint32Array;
  /** The names to show in place of mangled ones. */
  readableNames(from: number, to: number): [Range, string][];
  /** Those within pairs of start and end, in text order. */
  hints(bounds: Uint32Array): Hint[] | undefined;
  /** Whether the last answer lacked some that are still being worked out. */
  awaitsHints(): boolean;
  fold(lineStart: number): Range | undefined;
  card(position: number): Promise<(Range & { title: string; paragraphs: string[] }) | undefined>;
  /** Words, each with its meaning, that could replace the text from `from` to the position. */
  complete(position: number): Promise<{ from: number; words: [string, string][] } | undefined>;
  /** On the first instruction of the line with these ends. */
  toggleBreakpoint(from: number, to: number): void;
  hover(position: number | undefined): void;
  caret(position: number, isByEdit: boolean): void;
  /** Scrolls every pane to the selection, and tells whether there is one. */
  showSelection(): boolean;
  /** Selects the first instruction. */
  showCode(): void;
}
