import { StateEffect, StateField, type Extension } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, WidgetType, type DecorationSet, type ViewUpdate } from "@codemirror/view";
import type { Host } from "./host";
import { hasCaughtUp, type Mirror } from "./mirror";

/** Pairs of start and end, to replace what was hidden before. */
export const hide = StateEffect.define<Uint32Array>();

const nothing = Decoration.replace({});

const hidden = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(ranges, transaction) {
    const bounds = transaction.effects.find((effect) => effect.is(hide))?.value as Uint32Array | undefined;
    if (!bounds) return ranges.map(transaction.changes);
    const pairs = Array.from({ length: bounds.length / 2 }, (_, index) => bounds.subarray(2 * index, 2 * index + 2));
    return Decoration.set(pairs.map(([from = 0, to = 0]) => nothing.range(from, to)));
  },
  provide: (field) => EditorView.decorations.from(field),
});

class ReadableName extends WidgetType {
  readonly #name: string;

  constructor(name: string) {
    super();
    this.#name = name;
  }

  override eq(other: ReadableName): boolean {
    return other.#name === this.#name;
  }

  override toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), { className: "t-symbol demangled", textContent: this.#name });
  }

  override ignoreEvent(): boolean {
    return false;
  }
}

/** Hides noise and shows readable names. Neither changes the text. */
export function quiet(host: Host, mirror: Mirror): Extension {
  function rename(view: EditorView): DecorationSet {
    const names = view.visibleRanges.flatMap(({ from, to }) => host.readableNames(from, to));
    return Decoration.set(names.map(([{ from, to }, name]) => Decoration.replace({ widget: new ReadableName(name) }).range(from, to)));
  }

  const renaming = ViewPlugin.define(
    (view) => ({
      decorations: rename(view),
      update(update: ViewUpdate): void {
        const isAsked = update.transactions.some(({ effects }) => effects.some((effect) => effect.is(hide)));
        if (mirror.lags) this.decorations = this.decorations.map(update.changes);
        else if (update.docChanged || update.viewportChanged || isAsked || hasCaughtUp(update)) this.decorations = rename(update.view);
      },
    }),
    { decorations: (plugin) => plugin.decorations },
  );
  return [hidden, renaming];
}
