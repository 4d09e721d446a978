import { RangeSetBuilder, StateEffect, StateField, type EditorState, type Extension, type TransactionSpec } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, type DecorationSet, type ViewUpdate } from "@codemirror/view";
import type { Host, MarkKind, Range } from "./host";
import { hasCaughtUp, hasEffect, type Mirror } from "./mirror";

/** Milliseconds after which scrolling or selecting is taken to have stopped. */
export const SETTLE_MS = 200;

const recolour = StateEffect.define();

/** Of the lines that CodeMirror draws, those that are not scrolled out of sight. */
function onScreen({ viewportLineBlocks, viewport, scrollDOM: { scrollTop, clientHeight } }: EditorView): Range {
  const lines = viewportLineBlocks.filter(({ top, bottom }) => bottom >= scrollTop - 20 && top <= scrollTop + clientHeight);
  return { from: (lines[0] ?? viewport).from, to: (lines.at(-1) ?? viewport).to };
}

/** Colours the text in view with the host's tokens. While the bar is dragged, the spare lines around it stay plain. */
export function colouring(host: Host, mirror: Mirror): Extension {
  const marks = host.tokenClasses().map((name) => Decoration.mark({ class: name }));

  function colour(view: EditorView, within: Range = view.viewport): DecorationSet {
    const builder = new RangeSetBuilder<Decoration>();
    for (const range of view.visibleRanges) {
      const [from, to] = [Math.max(range.from, within.from), Math.min(range.to, within.to)];
      if (from >= to) continue;
      const tokens = host.tokens(from, to);
      for (let index = 0; index < tokens.length; index += 3) {
        const [start = 0, end = 0, kind = 0] = tokens.subarray(index, index + 3);
        const mark = marks[kind];
        if (mark) builder.add(start, end, mark);
      }
    }
    return builder.finish();
  }

  return ViewPlugin.define(
    (view) => ({
      decorations: colour(view),
      viewport: view.viewport,
      settling: 0,
      update(update: ViewUpdate): void {
        const hasJumped = update.transactions.length === 0 && (view.viewport.from > this.viewport.to || view.viewport.to < this.viewport.from);
        this.viewport = view.viewport;
        if (mirror.lags) {
          this.decorations = this.decorations.map(update.changes);
        } else if (hasJumped) {
          this.decorations = colour(view, onScreen(view));
          clearTimeout(this.settling);
          this.settling = window.setTimeout(() => view.dispatch({ effects: recolour.of(null) }), SETTLE_MS);
        } else if (update.docChanged || update.viewportChanged || hasCaughtUp(update) || hasEffect(update, recolour)) {
          this.decorations = colour(view);
        }
      },
      destroy(): void {
        clearTimeout(this.settling);
      },
    }),
    { decorations: (plugin) => plugin.decorations },
  );
}

/** Says that the host's marks have changed. */
export const refreshMarks = StateEffect.define();

/** Marks of which there may be a million, so that only those in view are asked for. */
export function marksInView(host: Host, mirror: Mirror, kind: MarkKind): Extension {
  const mark = Decoration.mark({ attributes: kind === "traced" ? { "data-traced": "" } : { "data-access": kind } });

  function find({ viewport }: EditorView): DecorationSet {
    const [bounds, builder] = [host.marks(kind, viewport.from, viewport.to), new RangeSetBuilder<Decoration>()];
    for (let index = 0; index < bounds.length; index += 2) builder.add(bounds[index] ?? 0, bounds[index + 1] ?? 0, mark);
    return builder.finish();
  }

  return ViewPlugin.define(
    () => ({
      marked: Decoration.none,
      update(update: ViewUpdate): void {
        if (mirror.lags || update.docChanged) this.marked = this.marked.map(update.changes);
        else if (hasEffect(update, refreshMarks) || update.viewportChanged) this.marked = find(update.view);
      },
    }),
    { provide: (plugin) => EditorView.outerDecorations.of((view) => view.plugin(plugin)?.marked ?? Decoration.none) },
  );
}

/** Marked ranges that the host moves about. Each wraps the tokens inside it as one element. */
export class MovingMark {
  readonly extension: StateField<DecorationSet>;
  readonly #move = StateEffect.define<Range[]>();

  constructor(attribute: string, value: string) {
    const mark = Decoration.mark({ attributes: { [attribute]: value } });
    this.extension = StateField.define<DecorationSet>({
      create: () => Decoration.none,
      update: (marked, transaction) => {
        const move = transaction.effects.find((effect) => effect.is(this.#move));
        if (!move) return marked.map(transaction.changes);
        const ranges = (move.value as Range[]).filter(({ from, to }) => from < to);
        return Decoration.set(ranges.map(({ from, to }) => mark.range(from, to)));
      },
      provide: (field) => EditorView.outerDecorations.from(field),
    });
  }

  /** Nothing, if it is nowhere and stays so. */
  moveTo(state: EditorState, ranges: Range[]): TransactionSpec | undefined {
    return ranges.length + state.field(this.extension).size > 0 ? { effects: this.#move.of(ranges) } : undefined;
  }
}
