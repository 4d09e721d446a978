import { StateEffect, type ChangeSet, type StateEffectType, type Text, type Transaction } from "@codemirror/state";
import type { ViewUpdate } from "@codemirror/view";
import type { Cause, Host, Range } from "./host";

/** In a longer text, bringing every pane up to date can take more than a frame, so it waits for a pause. */
const LONGEST_MIRRORED_AT_ONCE = 500_000;
const LONGEST_KEYSTROKE = 200;
const PAUSE_MS = 300;

/** Says that the host has caught up, so that what is drawn from its answers can be drawn again. */
export const caughtUp = StateEffect.define();

export function hasEffect<Value>({ transactions }: ViewUpdate, type: StateEffectType<Value>): boolean {
  return transactions.some(({ effects }) => effects.some((effect) => effect.is(type)));
}

export function hasCaughtUp(update: ViewUpdate): boolean {
  return hasEffect(update, caughtUp);
}

/** An edit that the page makes for the user, such as a fix or formatting. */
export const REWRITE = "input.rewrite";

/** Typing or deleting a few characters. The host hears at once of any larger edit, which it may refuse. */
function isKeystroke(transaction: Transaction): boolean {
  let touched = 0;
  transaction.changes.iterChangedRanges((fromA, toA, fromB, toB) => (touched += toA - fromA + toB - fromB));
  return touched <= LONGEST_KEYSTROKE && !transaction.isUserEvent(REWRITE);
}

/** Keeps the host's copy of the text in step with the editor's. While the user types in a long text, it lags. */
export class Mirror {
  readonly #host: Host;
  readonly #onCaughtUp: (isPause: boolean) => void;
  /** From the host's text to the editor's. */
  #lag: { changes: ChangeSet; doc: Text } | undefined;
  #timer = 0;
  #waiting: (() => void)[] = [];
  /** The text with the edit that the host is being told of, which the editor may not show yet. */
  offered: Text | undefined;

  constructor(host: Host, onCaughtUp: (isPause: boolean) => void) {
    this.#host = host;
    this.#onCaughtUp = onCaughtUp;
  }

  get lags(): boolean {
    return this.#lag !== undefined;
  }

  /** Takes an edit that the editor is about to show, and tells whether it may. */
  accept(transaction: Transaction): boolean {
    const { changes, newDoc } = transaction;
    if (isKeystroke(transaction) && changes.length > LONGEST_MIRRORED_AT_ONCE) {
      if (!this.#lag) this.#host.holdsBack(true);
      this.#lag = { changes: this.#lag?.changes.compose(changes) ?? changes, doc: newDoc };
      clearTimeout(this.#timer);
      this.#timer = window.setTimeout(() => this.#flush() && this.#onCaughtUp(true), PAUSE_MS);
      return true;
    }
    this.#flush();
    const isHistory = transaction.isUserEvent("undo") || transaction.isUserEvent("redo");
    return this.#offer(changes, newDoc, transaction.isUserEvent(REWRITE) ? "rewrite" : isHistory ? "history" : "input");
  }

  /** Tells the host of the edits that it has missed. */
  catchUp(): void {
    if (this.#flush()) this.#onCaughtUp(false);
  }

  /** Settles when the host has the editor's text. */
  async settled(): Promise<void> {
    if (this.#lag) await new Promise<void>((resolve) => this.#waiting.push(resolve));
  }

  /** Drops the missed edits, because their text is gone. */
  forget(): void {
    clearTimeout(this.#timer);
    if (this.#lag) this.#host.holdsBack(false);
    this.#lag = undefined;
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  toEditor({ from, to }: Range): Range {
    const changes = this.#lag?.changes;
    return changes ? { from: changes.mapPos(from), to: changes.mapPos(to) } : { from, to };
  }

  toHost(position: number): number {
    return this.#lag?.changes.invertedDesc.mapPos(position) ?? position;
  }

  #flush(): boolean {
    const lag = this.#lag;
    if (!lag) return false;
    this.forget();
    // These were typed, and never a new text, even if they span all of the old one.
    if (!this.#offer(lag.changes, lag.doc, "rewrite")) this.#host.reset(lag.doc.toString());
    return true;
  }

  /** Passes changes on as one edit, and tells whether the host took it. */
  #offer(changes: ChangeSet, newDoc: Text, cause: Cause): boolean {
    if (changes.empty) return true;
    const ranges: number[] = [];
    changes.iterChangedRanges((fromA, toA, fromB, toB) => {
      const start = ranges[0] ?? fromA;
      ranges.push(fromA, toA, fromB - start, toB - start);
    });
    const [start = 0, size = 0] = [ranges[0], ranges.at(-1)];
    this.offered = newDoc;
    const length = this.#host.edit(newDoc.sliceString(start, start + size), Uint32Array.from(ranges), cause);
    // An edit inside a surrogate pair has no counterpart in UTF-8.
    if (length !== undefined && length !== newDoc.length) this.#host.reset(newDoc.toString());
    this.offered = undefined;
    return length !== undefined;
  }
}
