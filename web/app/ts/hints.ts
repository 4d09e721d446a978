import { countColumn, StateEffect, type Extension, type Line } from "@codemirror/state";
import { Decoration, ViewPlugin, type DecorationSet, type EditorView, type ViewUpdate } from "@codemirror/view";
import type { Hint, Host } from "./host";
import { SETTLE_MS } from "./marks";
import { hasCaughtUp, hasEffect, type Mirror } from "./mirror";

/** Hints that an edit has taken away come back only after so long without another, or they would blink with each key. */
const TYPING_MS = 600;

const MOST_ON_A_LINE = 8;

/** Where the hint of a short line starts, and one that has moved there. */
const USUAL_COLUMN = 40;
const MOVED_COLUMN = 24;

/** The hints of long lines start at a multiple of so many columns, so that neighbours tend to line up. */
const STOP = 4;

/** A hint moves to a neighbouring line if its own is longer than this, and leaves fewer columns in view than that. */
const LONG_LINE = 52;
const LEAST_ROOM = 24;

/** One of so few characters, such as a parameter's name, is not worth moving. */
const SHORT_HINT = 12;

/** Says that the host's hints have changed. */
export const refreshHints = StateEffect.define();

/** Notes each instruction's value at the end of its line. Only the lines in view are asked for. */
export function valueHints(host: Host, mirror: Mirror): Extension {
  return ViewPlugin.define(
    (view) => {
      let [viewport, timer, columns] = [view.viewport, 0, 0];

      /** Asks for nothing until then. */
      function wait(milliseconds: number): void {
        clearTimeout(timer);
        timer = window.setTimeout(() => {
          timer = 0;
          view.dispatch({ effects: refreshHints.of(null) });
        }, milliseconds);
      }

      const resizing = new ResizeObserver(() => {
        columns = (view.scrollDOM.clientWidth - view.contentDOM.offsetLeft) / view.defaultCharacterWidth;
        if (!timer) wait(0);
      });
      resizing.observe(view.scrollDOM);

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
            const bounds = Uint32Array.from(view.visibleRanges.flatMap(({ from, to }) => [from, to]));
            this.decorations = place(host.hints(bounds) ?? [], view, Math.max(LONG_LINE, columns - LEAST_ROOM));
            if (isTyped && host.awaitsHints()) wait(TYPING_MS);
          }
        },
        destroy(): void {
          clearTimeout(timer);
          resizing.disconnect();
        },
      };
    },
    { decorations: (plugin) => plugin.decorations },
  );
}

/** A line past the column `longest` gives its hints to a free line beside it, since those of a matrix product would never be seen. */
function place(hints: Hint[], { state: { doc, tabSize }, visibleRanges }: EditorView, longest: number): DecorationSet {
  const byLine = new Map<number, Hint[]>();
  for (const hint of hints) {
    const { number } = doc.lineAt(hint[0]);
    byLine.set(number, [...(byLine.get(number) ?? []), hint].slice(0, MOST_ON_A_LINE));
  }
  const width = ({ text }: Line): number => countColumn(text.trimEnd(), tabSize);
  const taken = new Set(byLine.keys());
  const isFree = (number: number): boolean => {
    const line = number >= 1 && number <= doc.lines && !taken.has(number) ? doc.line(number) : undefined;
    return line !== undefined && width(line) < LONG_LINE - LEAST_ROOM && visibleRanges.some(({ from, to }) => from <= line.from && line.to <= to);
  };
  const decorations = [...byLine].map(([own, all]) => {
    const isOutOfView = width(doc.line(own)) > longest && all.some(([, value, cost]) => value.length > SHORT_HINT || cost);
    const number = (isOutOfView ? [own + 1, own - 1].find(isFree) : undefined) ?? own;
    taken.add(number);
    const line = doc.line(number);
    return decoration(all, width(line), ["↓ ", "", "↑ "][number - own + 1] ?? "").range(line.from);
  });
  return Decoration.set(decorations, true);
}

/** The style sheet draws hints from attributes. So they are no part of the text, and take no room from it. */
function decoration(hints: Hint[], width: number, arrow: string): Decoration {
  const joined = (part: 1 | 2): string => hints.map((hint) => hint[part]).filter(Boolean).join("; ");
  const [end, cost] = [Math.ceil((width + 2) / STOP) * STOP, joined(2)];
  const attributes = { "data-hint": arrow + joined(1), style: `--end: ${end}; --usual: ${arrow ? MOVED_COLUMN : USUAL_COLUMN}; --cost: ${cost ? cost.length + 4 : 0}ch` };
  return Decoration.line({ attributes: cost ? { ...attributes, "data-cost": cost } : attributes });
}
