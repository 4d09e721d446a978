import { defaultKeymap, history, historyKeymap, isolateHistory, redo, redoDepth, undo, undoDepth } from "@codemirror/commands";
import { foldGutter, foldKeymap, foldService } from "@codemirror/language";
import { diagnosticCount, lintKeymap, setDiagnostics, type Diagnostic } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState, Text, type Extension, type Transaction, type TransactionSpec } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLineGutter,
  highlightSpecialChars,
  keymap,
  placeholder,
  runScopeHandlers,
} from "@codemirror/view";
import { completion, hoverCards, prose } from "./assist";
import { breakpointGutter, GutterMark } from "./breakpoints";
import { steadyCaret } from "./caret";
import { mirrors } from "./crash";
import { hiddenText, hide } from "./hidden-text";
import { refreshHints, valueHints } from "./hints";
import type { Host, Problem, Range } from "./host";
import { colouring, marksInView, MovingMark, refreshMarks, SETTLE_MS } from "./marks";
import { caughtUp, hasCaughtUp, Mirror, REWRITE } from "./mirror";
import { readableNames } from "./readable-names";

export { readAsUtf8 } from "./files";
export { watchForCrash } from "./crash";
export { nextTurn } from "./turns";
export { adoptRules } from "./style-sheets";

/** Marks a caret move that the host asked for, and so need not hear of. */
const fromHost = Annotation.define<boolean>();

/** CodeMirror, kept in step with the host's copy of the text. */
export class Editor {
  readonly #host: Host;
  readonly #mirror: Mirror;
  readonly #view: EditorView;
  readonly #lifetime = new AbortController();
  readonly #extensions: Extension;
  readonly #linked = new MovingMark("data-linked", "exact");
  readonly #selected = new MovingMark("data-selected", "exact");
  readonly #current = new MovingMark("data-current", "");
  readonly #blamed = new MovingMark("data-blamed", "");
  readonly #dimmed = new MovingMark("data-dimmed", "");
  readonly #currentLine = new GutterMark("current");
  readonly #breakpoints = new GutterMark("breakpoint");
  /** The latest change to each kind of mark. A dispatch lays the page out, so they go together. */
  readonly #pending = new Map<unknown, TransactionSpec>();
  /** What to mark as linked if it is scrolled into view. */
  #pointedAt: { ranges: Range[]; doc: Text } | undefined;
  /** The timer after which the host hears of a selection that is being dragged. */
  #dragPause: number | undefined;

  constructor(parent: HTMLElement, host: Host, isReadOnly: boolean, advice: string) {
    this.#host = host;
    const mirror = new Mirror(host, (isPause) => {
      this.#view.dispatch({ effects: caughtUp.of(null) });
      const select = (): void => {
        if (!mirror.lags && !this.#lifetime.signal.aborted) host.caret(this.#view.state.selection.main.from, false);
      };
      // Nothing waits on a pause, so scrolling the other panes can follow in a frame of its own.
      if (isPause) requestAnimationFrame(() => setTimeout(select));
      else select();
    });
    this.#mirror = mirror;
    this.#extensions = [
      breakpointGutter(host),
      highlightActiveLineGutter(),
      foldGutter({ openText: "▾", closedText: "▸", foldingChanged: hasCaughtUp }),
      foldService.of((_state, lineStart) => {
        const range = host.fold(mirror.toHost(lineStart));
        return range ? mirror.toEditor(range) : null;
      }),
      highlightSpecialChars(),
      history(),
      // Undoing a new text leads back to the old one's workspace, so it is a step of its own.
      EditorState.transactionExtender.of((transaction) => (replacesAll(transaction) ? { annotations: isolateHistory.of("before") } : null)),
      search({ top: true }),
      keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap, ...foldKeymap, ...lintKeymap]),
      placeholder(advice),
      colouring(host, mirror),
      steadyCaret,
      hiddenText,
      readableNames(host, mirror),
      valueHints(host, mirror),
      hoverCards(host),
      completion(host, mirror),
      [marksInView(host, mirror, "read"), marksInView(host, mirror, "written")],
      [this.#linked.extension, this.#selected.extension, marksInView(host, mirror, "traced")],
      [this.#current, this.#blamed, this.#dimmed, this.#currentLine, this.#breakpoints].map((mark) => mark.extension),
      // CodeMirror would only log a trap.
      EditorView.exceptionSink.of((error) => reportError(error)),
      EditorState.readOnly.of(isReadOnly),
      EditorState.tabSize.of(4),
      EditorView.contentAttributes.of({ "aria-label": "PTX source", tabindex: "0" }),
      EditorView.domEventObservers({
        blur: () => mirror.catchUp(),
        // The page's own keys, such as those that run a kernel, act on the host's text.
        keydown: (event) => void (/^F\d/.test(event.key) && mirror.catchUp()),
      }),
      EditorView.domEventHandlers({
        mousemove: (event, view) => host.hover(event.buttons ? undefined : characterAt(view, event)),
        mouseleave: () => host.hover(undefined),
        // The page opens a dropped file. CodeMirror would insert it.
        drop: (event) => Boolean(event.dataTransfer?.files.length),
      }),
    ];
    this.#view = new EditorView({
      parent,
      state: this.#stateFor(""),
      dispatchTransactions: (transactions) => this.#dispatch(transactions),
    });
    mirrors.set(this.#view, mirror);
    // These come before whatever points into the host's text.
    for (const type of ["pointermove", "pointerdown"]) {
      addEventListener(type, () => mirror.catchUp(), { capture: true, signal: this.#lifetime.signal });
    }
    addEventListener("pointerup", () => this.#tellOfDrag(), { capture: true, signal: this.#lifetime.signal });
  }

  #stateFor(text: string): EditorState {
    return EditorState.create({ doc: Text.of(text.split("\n")), extensions: this.#extensions });
  }

  /** The host hears of an edit first, because drawing it needs the host's new tokens. */
  #dispatch(transactions: readonly Transaction[]): void {
    for (const transaction of transactions) {
      if (transaction.docChanged && !(this.isWritable() && this.#mirror.accept(transaction))) return;
      if (transaction.docChanged) this.#pending.clear();
      if (transaction.docChanged || transaction.selection) this.#forgetDrag();
      this.#view.update([transaction]);
      if (transaction.docChanged) this.#tellOfHistory();
      if (!transaction.annotation(fromHost) && !this.#mirror.lags) this.#tellOfCaret(transaction);
    }
  }

  #tellOfHistory(): void {
    this.#host.history(undoDepth(this.#view.state) > 0, redoDepth(this.#view.state) > 0);
  }

  #tellOfCaret(transaction: Transaction): void {
    const [{ docChanged, selection, newSelection, newDoc }, isNewText] = [transaction, replacesAll(transaction)];
    const [isPaste, isTyped] = [transaction.isUserEvent("input.paste"), transaction.isUserEvent("input.type")];
    // The caret would be left at the end, far from what the other panes show.
    if (isNewText && isPaste && newDoc.lines * this.#view.defaultLineHeight > this.#view.scrollDOM.clientHeight) return this.#host.showCode();
    // Formatting, and undoing it, moves the caret but not the selection.
    if (isNewText && !isPaste && !isTyped && this.#host.showSelection()) return;
    if (transaction.isUserEvent("select.pointer") && !newSelection.main.empty) this.#dragPause = window.setTimeout(() => this.#tellOfDrag(), SETTLE_MS);
    else if (docChanged || selection) this.#host.caret(newSelection.main.from, docChanged);
  }

  /** The other panes follow a dragged selection only when it rests, since each move may replace all their rows. */
  #tellOfDrag(): void {
    if (this.#dragPause === undefined) return;
    this.#forgetDrag();
    if (!this.#mirror.lags) this.#host.caret(this.#view.state.selection.main.from, false);
  }

  #forgetDrag(): void {
    clearTimeout(this.#dragPause);
    this.#dragPause = undefined;
  }

  /** With no `change`, the mark stays as it is drawn now. */
  #queue(mark: unknown, change: TransactionSpec | undefined): void {
    if (!change) return void this.#pending.delete(mark);
    if (this.#pending.size === 0) queueMicrotask(() => this.#flush());
    this.#pending.set(mark, change);
  }

  #flush(...more: TransactionSpec[]): void {
    const changes = [...this.#pending.values(), ...more];
    this.#pending.clear();
    if (changes.length > 0) this.#view.dispatch(...changes);
  }

  #move(mark: MovingMark, ranges: Range[]): void {
    this.#queue(mark, mark.moveTo(this.#view.state, ranges.map((range) => this.#mirror.toEditor(range))));
  }

  #moveInGutter(mark: GutterMark, positions: ArrayLike<number>): void {
    this.#queue(mark, mark.moveTo(this.#view.state, this.#positions(positions)));
  }

  #positions(positions: ArrayLike<number>): Uint32Array {
    return Uint32Array.from(positions, (from) => this.#mirror.toEditor({ from, to: from }).from);
  }

  catchUp(): void {
    this.#mirror.catchUp();
  }

  isWritable(): boolean {
    return !this.#view.state.readOnly;
  }

  /** Shows another text, which the host already has, with no history. */
  load(text: string): void {
    this.#forgetDrag();
    this.#mirror.forget();
    this.#pending.clear();
    this.#view.setState(this.#stateFor(text));
    this.#view.scrollDOM.scrollTo(0, 0);
    this.#tellOfHistory();
  }

  stepHistory(isRedo: boolean): void {
    (isRedo ? redo : undo)(this.#view);
  }

  selectedText(): Uint32Array {
    this.#mirror.catchUp();
    const { from, to } = this.#view.state.selection.main;
    return Uint32Array.of(from, to);
  }

  /** A selection is drawn only while the editor has the focus. */
  selectText(from: number, to: number): void {
    this.#flush({ selection: { anchor: from, head: to }, annotations: fromHost.of(true) });
    if (this.#view.root === document) requestAnimationFrame(() => this.#view.focus());
  }

  /** Makes an edit that the user can undo. */
  replace(from: number, to: number, insert: string): void {
    this.#flush();
    this.#view.dispatch({ changes: { ...this.#mirror.toEditor({ from, to }), insert }, userEvent: REWRITE, annotations: isolateHistory.of("full") });
  }

  showLinked(ranges: Range[]): void {
    this.#pointedAt = { ranges, doc: this.#view.state.doc };
    // Pointing never scrolls, so a mark that is out of view would be drawn for nobody.
    const { from, to } = this.#view.viewport;
    this.#move(this.#linked, ranges.some((range) => range.from <= to && range.to >= from) ? ranges : []);
  }

  showSelected(ranges: Range[]): void {
    this.#move(this.#selected, ranges);
  }

  refreshMarks(): void {
    this.#queue(refreshMarks, { effects: refreshMarks.of(null) });
  }

  refreshHints(): void {
    this.#queue(refreshHints, { effects: refreshHints.of(null) });
  }

  showCurrent(ranges: Range[]): void {
    this.#move(this.#current, ranges);
    this.#moveInGutter(this.#currentLine, ranges.map(({ from }) => from));
  }

  showBlamed(ranges: Range[]): void {
    this.#move(this.#blamed, ranges);
  }

  showDimmed(ranges: Range[]): void {
    this.#move(this.#dimmed, ranges);
  }

  /** Does what a key does. Ctrl+Space is the same on a Mac, and the other commands have Cmd. */
  press(key: string, hasCommandKey: boolean): void {
    const metaKey = hasCommandKey && key !== " " && navigator.platform.startsWith("Mac");
    this.#view.focus();
    runScopeHandlers(this.#view, new KeyboardEvent("keydown", { key, metaKey, ctrlKey: hasCommandKey && !metaKey }), "editor");
  }

  showBreakpoints(positions: Uint32Array): void {
    this.#moveInGutter(this.#breakpoints, positions);
  }

  hide(bounds: Uint32Array): void {
    this.#queue(hide, { effects: hide.of(this.#positions(bounds)) });
  }

  /** Moves the caret, and centres it unless it is in view with some lines after it. */
  reveal(position: number): void {
    // The caret belongs to whoever is typing.
    if (this.#mirror.lags) return;
    const frame = this.#view.scrollDOM.getBoundingClientRect();
    const place = this.#view.coordsAtPos(position);
    const isInView = place !== null && place.top >= frame.top && place.bottom <= frame.bottom - frame.height / 5;
    this.#flush({
      selection: { anchor: position },
      effects: EditorView.scrollIntoView(position, { y: isInView ? "nearest" : "center", xMargin: 80 }),
      annotations: fromHost.of(true),
    });
    if (this.#pointedAt?.doc === this.#view.state.doc) this.showLinked(this.#pointedAt.ranges);
  }

  focus(): void {
    this.#view.focus();
  }

  destroy(): void {
    this.#forgetDrag();
    this.#mirror.forget();
    this.#pending.clear();
    this.#lifetime.abort();
    this.#view.destroy();
  }

  showProblems(problems: Problem[]): void {
    // They are of an older text, and a new check follows.
    if (this.#mirror.lags) return;
    const { state } = this.#view;
    const diagnostics = problems.map((problem) => toDiagnostic(problem, state));
    this.#queue(setDiagnostics, diagnostics.length + diagnosticCount(state) > 0 ? setDiagnostics(state, diagnostics) : undefined);
  }
}

function replacesAll({ changes }: Transaction): boolean {
  let isAll = false;
  changes.iterChangedRanges((from, to) => (isAll = from === 0 && to === changes.length));
  return isAll;
}

/** The position of the character under the pointer, as opposed to the nearest gap between two. */
function characterAt(view: EditorView, { clientX: x, clientY: y }: MouseEvent): number | undefined {
  const gap = view.posAtCoords({ x, y });
  if (gap === null) return undefined;
  return [gap, gap - 1].find((position) => {
    const box = position >= 0 ? view.coordsForChar(position) : null;
    return box !== null && box.left <= x && x <= box.right && box.top - 4 <= y && y <= box.bottom + 4;
  });
}

/** `checked` has the text that the problem was found in. Its fix is right for no other. */
function toDiagnostic({ from, to, severity, message, help, fix }: Problem, checked: EditorState): Diagnostic {
  return {
    from,
    to,
    severity: severity === "note" ? "info" : severity,
    message,
    renderMessage: () => {
      const paragraphs = document.createDocumentFragment();
      paragraphs.append(...(help ? [message, help] : [message]).map((text) => prose("p", text)));
      return paragraphs;
    },
    actions: checked.readOnly ? undefined : fix && [
      {
        name: fix.title.replaceAll("`", ""),
        apply: (view) => view.state.doc === checked.doc && view.dispatch({ changes: fix, userEvent: REWRITE }),
      },
    ],
  };
}
