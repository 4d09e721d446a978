import { countColumn, RangeSetBuilder, StateEffect, type Extension, type Line } from "@codemirror/state";
import { Decoration, ViewPlugin, type DecorationSet, type EditorView, type ViewUpdate } from "@codemirror/view";
import type { Hint, Host } from "./host";
import { SETTLE_MS } from "./marks";
import { hasCaughtUp, hasEffect, type Mirror } from "./mirror";

/** Hints that an edit has taken away come back only after so long without another, or they would blink with each key. */
const TYPING_MS = 600;

const MOST_ON_A_LINE = 8;

/** The hints of long lines start at a multiple of so many columns, so that neighbours tend to line up. */
const STOP = 4;

/** Says that the host's hints have changed. */
export const refreshHints = StateEffect.define();

/** The style sheet draws them from attributes. So they are no part of the text, and take no room from it. */
function decoration({ text }: Line, hints: Hint[], tabSize: number): Decoration {
  const joined = (part: 1 | 2): string => hints.map((hint) => hint[part]).filter(Boolean).slice(0, MOST_ON_A_LINE).join("; ");
  const [end, cost] = [Math.ceil((countColumn(text.trimEnd(), tabSize) + 2) / STOP) * STOP, joined(2)];
  const attributes = { "data-hint": joined(1), style: `--end: ${end}ch; --cost: ${cost ? cost.length + 4 : 0}ch` };
  return Decoration.line({ attributes: cost ? { ...attributes, "data-cost": cost } : attributes });
}

/** Notes each instruction's value at the end of its line. Only the lines in view are asked for. */
export function valueHints(host: Host, mirror: Mirror): Extension {
  return ViewPlugin.define(
    (view) => {
      let [viewport, timer] = [view.viewport, 0];

      /** Asks for nothing until then. */
      function wait(milliseconds: number): void {
        clearTimeout(timer);
        timer = window.setTimeout(() => {
          timer = 0;
          view.dispatch({ effects: refreshHints.of(null) });
        }, milliseconds);
      }

      return {
        decorations: Decoration.none,
        update(update: ViewUpdate): void {
          const hasJumped = update.transactions.length === 0 && (view.viewport.from > viewport.to || view.viewport.to < viewport.from);
          const isTyped = update.docChanged && update.transactions.some((it) => it.isUserEvent("input.type") || it.isUserEvent("delete"));
          viewport = view.viewport;
          if (mirror.lags || (isTyped && timer) || hasJumped) {
            // The functions that rush past a dragged bar are not worked out.
            this.decorations = Decoration.none;
            wait(hasJumped ? SETTLE_MS : TYPING_MS);
          } else if (update.docChanged || (!timer && (update.viewportChanged || hasCaughtUp(update) || hasEffect(update, refreshHints)))) {
            const [decorations, isWhole] = find(host, view);
            this.decorations = decorations;
            if (isTyped && !isWhole) wait(TYPING_MS);
          }
        },
        destroy: () => clearTimeout(timer),
      };
    },
    { decorations: (plugin) => plugin.decorations },
  );
}

/** The hints in view, and whether no more are on their way. */
function find(host: Host, { state, visibleRanges }: EditorView): [DecorationSet, boolean] {
  const byLine = new Map<number, Hint[]>();
  for (const hint of host.hints(Uint32Array.from(visibleRanges.flatMap(({ from, to }) => [from, to]))) ?? []) {
    const { number } = state.doc.lineAt(hint[0]);
    byLine.set(number, [...(byLine.get(number) ?? []), hint]);
  }
  const builder = new RangeSetBuilder<Decoration>();
  for (const [number, hints] of byLine) {
    const line = state.doc.line(number);
    builder.add(line.from, line.from, decoration(line, hints, state.tabSize));
  }
  return [builder.finish(), !host.awaitsHints()];
}
