import { EditorSelection, EditorState, StateEffect, StateField, type Extension, type Transaction, type TransactionSpec } from "@codemirror/state";
import { Decoration, EditorView, type DecorationSet } from "@codemirror/view";
import type { Range } from "./host";

/** Pairs of start and end, to replace what was hidden before. */
export const hide = StateEffect.define<Uint32Array>();

const nothing = Decoration.replace({});

/** Shows what is hidden around a position. */
const unhide = StateEffect.define<number>();

/** What was last shown so, until the caret moves. The host's answer to an earlier edit must not hide it again. */
const unhidden = StateField.define<number | undefined>({
  create: () => undefined,
  update: (before, { effects, docChanged, selection }) =>
    (effects.find((effect) => effect.is(unhide))?.value as number | undefined) ?? (docChanged || selection ? undefined : before),
});

const hidden = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(before, { effects, changes, newSelection, docChanged, selection, state }) {
    const bounds = effects.find((effect) => effect.is(hide))?.value as Uint32Array | undefined;
    const pairs = bounds && Array.from({ length: bounds.length / 2 }, (_, index) => bounds.subarray(2 * index, 2 * index + 2));
    const ranges = pairs ? Decoration.set(pairs.map(([from = 0, to = 0]) => nothing.range(from, to))) : before.map(changes);
    // The caret is never in hidden text. If a search or an edit puts it there, the text is shown.
    const asked = state.field(unhidden);
    const at = asked ?? newSelection.main.head;
    const isMoved = bounds !== undefined || docChanged || selection !== undefined || asked !== undefined;
    return isMoved && hiddenAt(ranges, at) ? ranges.update({ filterFrom: at, filterTo: at, filter: (from) => from === at }) : ranges;
  },
  provide: (field) => EditorView.decorations.from(field),
});

/** What hides the character before a position. */
function hiddenAt(ranges: DecorationSet, position: number): Range | undefined {
  let found: Range | undefined;
  ranges.between(position, position, (from, to) => void (from < position && (found = { from, to })));
  return found;
}

/** Keys and clicks move the caret past hidden text, and deleting towards it only shows it. */
function avoidHidden(transaction: Transaction): TransactionSpec | readonly TransactionSpec[] {
  const { startState, selection, changes } = transaction;
  const ranges = startState.field(hidden);
  if (ranges.size === 0) return transaction;
  if (transaction.isUserEvent("delete.backward") || transaction.isUserEvent("delete.forward")) {
    const effects: StateEffect<number>[] = [];
    changes.iterChangedRanges((from, to) => {
      ranges.between(from, to, (start, end) => {
        const joinsLines = end === from && startState.sliceDoc(from, from + 1) === "\n";
        if (start < to && (end > from || joinsLines)) effects.push(unhide.of(end));
      });
    });
    return effects.length > 0 && startState.selection.main.empty ? { effects } : transaction;
  }
  if (!selection || transaction.docChanged || !transaction.isUserEvent("select") || transaction.isUserEvent("select.search")) return transaction;
  const { anchor, head, empty, goalColumn } = selection.main;
  const range = hiddenAt(ranges, head);
  const selectsAll = anchor === 0 && head === startState.doc.length;
  if (!range || selectsAll) return transaction;
  const stepsIn = startState.selection.main.head === range.from && head < range.to && range.to < startState.doc.length;
  const next = stepsIn ? range.to + 1 : range.from;
  const start = empty ? next : (hiddenAt(ranges, anchor)?.from ?? anchor);
  return [transaction, { selection: selection.replaceRange(EditorSelection.range(start, next, goalColumn)) }];
}

/** Hides parts of the text without changing it. */
export const hiddenText: Extension = [unhidden, hidden, EditorState.transactionFilter.of(avoidHidden)];
